//! The five post-processors, which Python tells apart by their JSON.

use modelfeed::text::postproc::{self, Template};
use pyo3::prelude::*;

use crate::{
    encoding::Encoding,
    error::{OptionError, RequestError, refuse},
};

/// A post-processor of any kind.
#[pyclass(frozen, module = "modelfeed._native")]
pub(crate) struct PostProcessor(pub postproc::PostProcessor);

#[pymethods]
impl PostProcessor {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        let processor = serde_json::from_str(json);
        processor.map(Self).map_err(refuse::<OptionError>)
    }

    #[staticmethod]
    fn template(single: &str, pair: Option<&str>, tokens: Vec<(String, u32)>) -> PyResult<Self> {
        let template = Template::new(single, pair, tokens).map_err(refuse::<OptionError>)?;
        Ok(Self(template.into()))
    }

    fn to_json(&self) -> String {
        serde_json::to_string(&self.0).expect("the settings are plain data")
    }

    #[getter]
    fn kind(&self) -> String {
        self.0.kind().to_string()
    }

    fn added_tokens(&self, is_pair: bool) -> usize {
        self.0.added_tokens(is_pair)
    }

    fn process(
        &self,
        py: Python,
        first: Encoding,
        second: Option<Encoding>,
        add_special_tokens: bool,
    ) -> PyResult<Encoding> {
        let second = second.map(|encoding| encoding.0);
        py.detach(|| self.0.process(first.0, second, add_special_tokens))
            .map(Encoding)
            .map_err(refuse::<RequestError>)
    }
}

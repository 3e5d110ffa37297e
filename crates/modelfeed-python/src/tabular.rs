//! The yield model's schema.

use std::sync::Arc;

use modelfeed::{
    YieldModel,
    tabular::{self, Encoded, Error, Format, Value},
    vision::bindings::{Effort, Fault},
};
use pyo3::{prelude::*, pybacked::PyBackedBytes, types::PyDict};

use crate::{
    error::{ModelError, RequestError, refuse, refuse_as},
    signals::{reading, run},
    tensors, values,
};

/// About as much work as one record is, in bytes of text.
const RECORD_BYTES: usize = 1000;

/// The arrays by name, and the notices.
type Output<'py> = (Bound<'py, PyDict>, Vec<String>);

/// What the yield model takes.
#[pyclass(frozen, module = "modelfeed._native")]
pub(crate) struct Schema(Arc<tabular::Schema>);

#[pymethods]
impl Schema {
    #[classattr]
    const FILES: [&'static str; 2] = YieldModel::FILES;

    #[classattr]
    const VOCABULARY: [(&'static str, u32); 2] = YieldModel::VOCABULARY;

    /// From the contents of the `FILES`, in their order.
    #[new]
    fn new(
        tokenizer_config: Option<&[u8]>,
        config: Option<&[u8]>,
        normalize: bool,
        max_output_bytes: Option<usize>,
    ) -> PyResult<Self> {
        let schema = |model: YieldModel| match normalize {
            true => model.normalizing_schema(),
            false => Ok(model.schema()),
        };
        let schema = YieldModel::from_configs(tokenizer_config, config)
            .and_then(schema)
            .map_err(refuse::<ModelError>)?;
        Ok(Self(Arc::new(match max_output_bytes {
            Some(bytes) => schema.with_max_output_bytes(bytes),
            None => schema,
        })))
    }

    #[getter]
    fn input_names(&self) -> Vec<&str> {
        self.0.tensor_names().collect()
    }

    fn encode<'py>(&self, py: Python<'py>, records: Vec<Bound<PyAny>>) -> PyResult<Output<'py>> {
        let read = |(record, number)| {
            values::convert(record).map_err(|Fault { at, problem }| {
                let fault = format!("{:.120} {problem}", at.trim_start_matches('.'));
                refuse::<RequestError>(format_args!("record {number}: {}", fault.trim_start()))
            })
        };
        let records: Vec<Value> = reading(|| records.iter().zip(1..).map(read).collect())?;
        let len = records.len().saturating_mul(RECORD_BYTES);
        self.output(py, len, |schema| schema.encode(records))
    }

    fn read_json<'py>(&self, py: Python<'py>, json: PyBackedBytes) -> PyResult<Output<'py>> {
        self.output(py, json.len(), move |schema| {
            schema.read(&*json, Format::Json)
        })
    }
}

impl Schema {
    /// Does `encode`, whose input is `len` bytes long.
    fn output<'py>(
        &self,
        py: Python<'py>,
        len: usize,
        encode: impl FnOnce(&tabular::Schema) -> Result<Encoded, Error> + Send + 'static,
    ) -> PyResult<Output<'py>> {
        let schema = self.0.clone();
        let Encoded { batch, notices, .. } =
            run(py, Effort::of_text(len), move || encode(&schema))?
                .map_err(|error| refuse_as::<RequestError>(error.kind(), error))?;
        let notices = notices.iter().map(ToString::to_string).collect();
        Ok((tensors::into_dict(py, batch)?, notices))
    }
}

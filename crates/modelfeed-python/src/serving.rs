//! What only a server needs: stopping a call, streaming its answer, and a model's facts.

use std::{
    path::PathBuf,
    sync::Mutex,
    time::{Duration, Instant},
};

use modelfeed::{
    text,
    vision::{bindings::Keyword as _, pixel_ops::Size},
};
use pyo3::{prelude::*, sync::MutexExt};
use serde_json::Value;

use crate::{
    error::{RequestError, of_text, of_vision, refuse},
    options::Keyword,
};

/// Stops the calls that are given it as `cancel=`: on demand, or `timeout` seconds from now.
#[pyclass(frozen, module = "modelfeed")]
pub(crate) struct Cancel(pub modelfeed::Cancel);

#[pymethods]
impl Cancel {
    #[new]
    #[pyo3(signature = (timeout = None))]
    fn new(timeout: Option<Bound<PyAny>>) -> PyResult<Self> {
        let cancel = modelfeed::Cancel::new();
        let Some(value) = timeout else {
            return Ok(Self(cancel));
        };
        let name = "timeout";
        let keyword = Keyword { name, value };
        let seconds = keyword.number().filter(|it| !it.is_nan());
        let seconds = seconds.ok_or_else(|| keyword.must_be("a number"))?;
        let left = Duration::try_from_secs_f64(seconds.max(0.0)).ok();
        Ok(Self(
            match left.and_then(|it| Instant::now().checked_add(it)) {
                Some(deadline) => cancel.with_deadline(deadline),
                None => cancel,
            },
        ))
    }

    /// Stops the calls that are under way, and all later ones. Any thread may call it.
    fn cancel(&self) {
        self.0.cancel();
    }
}

/// Gives the text that each generated id adds. `Tokenizer.decode_stream` makes one.
#[pyclass(frozen, module = "modelfeed")]
pub(crate) struct DecodeStream(pub Mutex<text::DecodeStream>);

#[pymethods]
impl DecodeStream {
    /// The text that `id` adds. Part of a character is held back, so it may be empty.
    fn step(&self, py: Python, id: i128) -> PyResult<String> {
        if id < 0 {
            return Err(refuse::<RequestError>(format_args!("id {id} is negative")));
        }
        self.piece(py, |stream| stream.step(id.try_into().unwrap_or(u32::MAX)))
    }

    /// What is still held back when the ids end inside a character, as U+FFFD.
    fn finish(&self, py: Python) -> PyResult<String> {
        self.piece(py, text::DecodeStream::finish)
    }
}

impl DecodeStream {
    fn piece(
        &self,
        py: Python,
        next: impl FnOnce(&mut text::DecodeStream) -> Result<&str, text::Error>,
    ) -> PyResult<String> {
        let mut stream = self.0.lock_py_attached(py).expect("a step does not panic");
        next(&mut stream).map(String::from).map_err(of_text)
    }
}

/// What a model's config files tell.
#[pyclass(frozen, module = "modelfeed._native")]
pub(crate) struct ModelInfo(modelfeed::ModelInfo);

#[pymethods]
impl ModelInfo {
    #[new]
    fn new(py: Python, folder: PathBuf) -> PyResult<Self> {
        let info = py.detach(|| modelfeed::ModelInfo::from_path(folder));
        info.map(Self).map_err(of_vision)
    }

    #[getter]
    fn stop_ids(&self) -> Vec<u32> {
        self.0.stop_ids().into()
    }

    #[getter]
    fn context_length(&self) -> Option<usize> {
        self.0.context_length()
    }

    fn image_tokens(&self, sizes: Vec<(u32, u32)>, settings: Bound<PyAny>) -> PyResult<Vec<u64>> {
        let (name, value) = ("the settings", settings);
        let keyword = Keyword { name, value };
        let Value::Object(settings) = keyword.json()? else {
            return Err(keyword.must_be("a dict"));
        };
        let sizes = Vec::from_iter(sizes.into_iter().map(|(x, y)| Size::new(x, y)));
        let info = self.0.with_settings(&settings).map_err(of_vision)?;
        info.image_tokens(&sizes).map_err(of_vision)
    }
}

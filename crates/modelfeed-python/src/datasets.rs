//! Datasets by index, and what divides them.

use std::{io, num::NonZeroUsize, path::PathBuf};

use modelfeed::dataset::{self, Input, Warning, bindings};
use pyo3::prelude::*;

use crate::{
    chats::Request,
    error::{OptionError, of_dataset, of_row, of_vision, refuse},
    processor::Processor,
    tensors,
};

/// The file, the row, the line and the message of a refused row.
type Refused = (PathBuf, u64, u64, String);

/// The accepted rows of some files.
#[pyclass(frozen, module = "modelfeed._native")]
pub(crate) struct Rows(bindings::Rows);

#[pymethods]
impl Rows {
    #[new]
    fn new(state: &[u8]) -> PyResult<Self> {
        let rows = serde_json::from_slice(state);
        rows.map(Self).map_err(refuse::<OptionError>)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((serde_json::to_vec(&self.0).map_err(refuse::<OptionError>)?,))
    }

    /// With the rows that were skipped, and a warning for each kind of notice.
    #[staticmethod]
    fn index(
        py: Python,
        processor: &Processor,
        paths: Vec<PathBuf>,
        media_beside_files: bool,
        cache: PathBuf,
        skip_bad: bool,
    ) -> PyResult<(Self, Vec<Refused>, Vec<String>)> {
        let (mut refused, mut rows) = (Vec::new(), 0u64);
        let progress = |it: dataset::Progress| {
            let place = |error| (it.file.into(), it.origin.row, it.origin.line, error);
            refused.extend(it.refused.map(|row| place(row.cause.to_string())));
            rows += 1;
            match rows % 64 {
                0 => Python::attach(|py| py.check_signals()).map_err(io::Error::from),
                _ => Ok(()),
            }
        };
        let index = || {
            let mut input = Input::new(paths)?;
            if media_beside_files {
                input = input.with_media_beside_files();
            }
            bindings::Rows::index(&processor.0, &input, &cache, skip_bad, progress)
        };
        let (index, report) = py.detach(index).map_err(of_dataset)?;
        let warnings = report.warnings.iter().map(Warning::to_string).collect();
        Ok((Self(index), refused, warnings))
    }

    fn lengths(&self) -> Vec<u64> {
        self.0.lengths().collect()
    }

    /// What a refusal calls a row.
    fn place(&self, index: usize) -> PyResult<String> {
        let (file, origin) = self.0.origin(index).map_err(of_dataset)?;
        Ok(format!("{}: {origin}", file.display()))
    }

    fn request(&self, py: Python, index: usize) -> PyResult<Request> {
        let request = py.detach(|| self.0.get(index));
        request.map(Request).map_err(of_dataset)
    }
}

/// A folder that `dataset encode` has written.
#[pyclass(frozen, module = "modelfeed._native")]
pub(crate) struct Shards(dataset::Dataset);

#[pymethods]
impl Shards {
    #[new]
    fn new(py: Python, folder: PathBuf) -> PyResult<Self> {
        let dataset = py.detach(|| dataset::Dataset::open(folder));
        dataset.map(Self).map_err(of_dataset)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn lengths(&self, py: Python) -> PyResult<Vec<usize>> {
        py.detach(|| self.0.lengths()).map_err(of_dataset)
    }

    fn get<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Bound<'py, pyo3::types::PyDict>> {
        tensors::into_dict(py, py.detach(|| self.0.get(index)).map_err(of_dataset)?)
    }
}

/// The batches of one epoch, for all ranks in turn.
#[pyfunction]
pub(crate) fn packed_batches(
    py: Python,
    lengths: Vec<u64>,
    budget: u64,
    ranks: NonZeroUsize,
    seed: u64,
    epoch: u64,
) -> PyResult<Vec<Vec<usize>>> {
    py.detach(|| bindings::packed_batches(&lengths, budget, ranks, (seed, epoch)))
        .map_err(of_vision)
}

/// The row, the line and the text of each row in a file of JSON.
#[pyfunction]
pub(crate) fn split_rows(
    py: Python,
    path: PathBuf,
    bytes: &[u8],
) -> PyResult<Vec<(u64, u64, Vec<u8>)>> {
    let rows = py.detach(|| bindings::split_rows(&path, bytes.into()));
    let rows = rows.map_err(of_dataset)?.into_iter();
    Ok(rows.map(|(at, text)| (at.row, at.line, text)).collect())
}

/// The request for such a text.
#[pyfunction]
pub(crate) fn read_row(text: &[u8], line: u64) -> PyResult<Request> {
    let request = bindings::request_from_text(text.into(), line);
    request.map(Request).map_err(of_row)
}

//! Datasets by index, and what divides them.

use std::{num::NonZeroUsize, path::PathBuf, sync::Arc};

use modelfeed::{
    dataset::{self, Input, Warning, bindings},
    vision::bindings::{Effort, Interrupt},
};
use pyo3::prelude::*;

use crate::{
    chats::Request,
    error::{OptionError, of_dataset, of_row, of_vision, refuse},
    processor::Processor,
    signals::{run, run_until},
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
        let index = move |processor: &modelfeed::Processor| {
            let (mut input, mut refused) = (Input::new(paths)?, Vec::new());
            if media_beside_files {
                input = input.with_media_beside_files();
            }
            let progress = |it: dataset::Progress| {
                let place = |error| (it.file.into(), it.origin.row, it.origin.line, error);
                refused.extend(it.refused.map(|row| place(row.cause.to_string())));
                Ok(())
            };
            let (rows, report) =
                bindings::Rows::index(processor, &input, &cache, skip_bad, progress)?;
            Ok((rows, refused, report))
        };
        let (indexed, _) = processor.run(py, Effort::UNBOUNDED, index)?;
        let (index, refused, report) = indexed.map_err(of_dataset)?;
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
pub(crate) struct Shards(Arc<dataset::Dataset>);

#[pymethods]
impl Shards {
    #[new]
    fn new(py: Python, folder: PathBuf) -> PyResult<Self> {
        let dataset = run(py, Effort::UNBOUNDED, || dataset::Dataset::open(folder))?;
        Ok(Self(dataset.map_err(of_dataset)?.into()))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn lengths(&self, py: Python) -> PyResult<Vec<usize>> {
        let dataset = self.0.clone();
        run(py, Effort::UNBOUNDED, move || dataset.lengths())?.map_err(of_dataset)
    }

    fn verify(&self, py: Python) -> PyResult<bool> {
        let (dataset, interrupt) = (self.0.clone(), Interrupt::default());
        let watched = interrupt.clone();
        let verify = move || {
            let mut shards = dataset.verify_shards().take_while(|_| !watched.is_raised());
            shards.try_fold(true, |all, shard| Ok(all & shard?))
        };
        run_until(py, Effort::UNBOUNDED, &interrupt, verify)?.map_err(of_dataset)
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
    let pack = move || bindings::packed_batches(&lengths, budget, ranks, (seed, epoch));
    run(py, Effort::UNBOUNDED, pack)?.map_err(of_vision)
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

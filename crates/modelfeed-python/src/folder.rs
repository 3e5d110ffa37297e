//! A model's files, read once so that a pickle can carry them.

use std::{collections::BTreeMap, path::PathBuf};

use modelfeed::{
    Processor, Tokenizer,
    vision::{Error, Folder},
};
use pyo3::prelude::*;

use crate::error::{ModelError, refuse_as};

/// The texts of a model's files by name.
pub(crate) type Files = BTreeMap<String, String>;

/// The folder of a model given as a path or a Hub id.
#[pyfunction]
pub(crate) fn locate(py: Python, model: PathBuf, revision: Option<&str>) -> PyResult<PathBuf> {
    py.detach(|| modelfeed::locate(model, revision))
        .map_err(|error| refuse_as::<ModelError>(error.kind(), error))
}

/// The names of the files that a tokenizer can be made from, and the same for a processor.
#[pyfunction]
pub(crate) fn file_names() -> (Vec<&'static str>, Vec<&'static str>) {
    (Tokenizer::FILES.into(), Processor::files().collect())
}

/// The files of `folder` that a processor is made from.
#[pyfunction]
pub(crate) fn processor_files(py: Python, folder: PathBuf) -> PyResult<Files> {
    read(py, folder, Processor::files_of)
}

/// The files of `folder` that a tokenizer is made from.
#[pyfunction]
pub(crate) fn tokenizer_files(py: Python, folder: PathBuf) -> PyResult<Files> {
    read(py, folder, |_| {
        Ok(Tokenizer::FILES.iter().map(ToString::to_string).collect())
    })
}

fn read(
    py: Python,
    folder: PathBuf,
    names: fn(&Folder) -> Result<Vec<String>, Error>,
) -> PyResult<Files> {
    let read = || -> Result<Files, Error> {
        let (folder, mut files) = (Folder::open(folder)?, Files::new());
        for name in names(&folder)? {
            files.extend(folder.text(&name)?.map(|text| (name, text.into_owned())));
        }
        Ok(files)
    };
    py.detach(read)
        .map_err(|error| refuse_as::<ModelError>(error.kind(), error))
}

//! A model's files, read once so that a pickle can carry them.

use std::{collections::BTreeMap, path::PathBuf};

use modelfeed::text::{Error, Folder};
use pyo3::prelude::*;

use crate::error::{ModelError, refuse};

/// The texts of a model's files by name.
pub(crate) type Files = BTreeMap<String, String>;

/// The folder of a model given as a path or a Hub id.
#[pyfunction]
pub(crate) fn locate(py: Python, model: PathBuf, revision: Option<&str>) -> PyResult<PathBuf> {
    py.detach(|| modelfeed::locate(model, revision))
        .map_err(refuse::<ModelError>)
}

/// Those of the files `names` that `folder` has.
#[pyfunction]
pub(crate) fn read_texts(py: Python, folder: PathBuf, names: Vec<String>) -> PyResult<Files> {
    let read = || -> Result<Files, Error> {
        let (folder, mut files) = (Folder::open(folder)?, Files::new());
        for name in names {
            files.extend(folder.text(&name)?.map(|text| (name, text.into_owned())));
        }
        Ok(files)
    };
    py.detach(read).map_err(refuse::<ModelError>)
}

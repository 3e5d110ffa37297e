//! A model's files, read once so that a pickle can carry them.

use std::{collections::BTreeMap, path::PathBuf};

use modelfeed::{
    LocateOptions, Processor, Token, Tokenizer,
    vision::{
        Error, Folder,
        bindings::{Effort, Interrupt},
    },
};
use pyo3::prelude::*;

use crate::{
    error::{ModelError, OptionError, refuse, refuse_as},
    signals::run_until,
};

/// The texts of a model's files by name.
pub(crate) type Files = BTreeMap<String, String>;

/// The folder of a model given as a path or a Hub id.
#[pyfunction]
#[pyo3(signature = (
    model, *, revision = None, subfolder = None, token = None, cache_dir = None, local_files_only = None
))]
pub(crate) fn locate(
    py: Python,
    model: PathBuf,
    revision: Option<String>,
    subfolder: Option<PathBuf>,
    token: Option<GivenToken>,
    cache_dir: Option<PathBuf>,
    local_files_only: Option<bool>,
) -> PyResult<PathBuf> {
    let (mut options, interrupt) = (LocateOptions::default(), Interrupt::default());
    (options.revision, options.subfolder) = (revision, subfolder);
    (options.cache_dir, options.local_files_only) = (cache_dir, local_files_only == Some(true));
    options.cancel = Some(interrupt.to_cancel());
    options.token = match token {
        None => Token::Saved,
        Some(GivenToken::Flag(true)) => Token::Required,
        Some(GivenToken::Flag(false)) => Token::Anonymous,
        Some(GivenToken::Text(token)) => Token::Given(token),
    };
    let locate = move || modelfeed::locate_with(model, &options);
    run_until(py, Effort::UNBOUNDED, &interrupt, locate)?.map_err(|error| match error {
        modelfeed::Error::Option { .. } => refuse::<OptionError>(error),
        _ => refuse_as::<ModelError>(error.kind(), error),
    })
}

#[derive(FromPyObject)]
pub(crate) enum GivenToken {
    #[pyo3(annotation = "bool")]
    Flag(bool),
    #[pyo3(annotation = "str")]
    Text(String),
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

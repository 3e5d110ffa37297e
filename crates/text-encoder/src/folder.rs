//! The small text files of a model, on disk or in memory.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

/// A model folder: named text files, read from disk on demand or carried in memory.
#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
    carried: Option<BTreeMap<String, String>>,
}

impl Folder {
    /// The folder at `path`, which must exist.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        match fs::read_dir(&path) {
            Ok(_) => Ok(Self {
                path,
                carried: None,
            }),
            Err(cause) => Err(Error::Read { path, cause }),
        }
    }

    /// A folder of the given names and texts. `label` stands for its path in messages.
    pub fn in_memory(label: impl Into<PathBuf>, files: BTreeMap<String, String>) -> Self {
        Self {
            path: label.into(),
            carried: Some(files),
        }
    }

    /// Where the folder is, or its label.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The text of a file without its byte-order mark, or `None` if there is no such file.
    pub fn text(&self, name: &str) -> Result<Option<Cow<'_, str>>> {
        if let Some(files) = &self.carried {
            return Ok(files
                .get(name)
                .map(|text| text.trim_start_matches('\u{feff}').into()));
        }
        let path = self.path.join(name);
        match fs::read_to_string(&path) {
            Ok(text) => Ok(Some(
                text.strip_prefix('\u{feff}')
                    .map(String::from)
                    .unwrap_or(text)
                    .into(),
            )),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Error::Read { path, cause }),
        }
    }

    /// A JSON file, parsed, or `None` if there is no such file.
    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let parse =
            |text: Cow<'_, str>| serde_json::from_str(&text).map_err(|e| self.malformed(name, e));
        self.text(name)?.map(parse).transpose()
    }

    pub(crate) fn malformed(&self, name: &str, reason: impl ToString) -> Error {
        Error::Malformed {
            path: self.path.join(name),
            reason: reason.to_string(),
        }
    }
}

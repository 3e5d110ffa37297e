//! The small text files of a model, on disk or in memory.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::{Path, PathBuf},
};

use encoding_core::config_file;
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
        match config_file::read(&path) {
            Ok(text) => Ok(text.map(Cow::Owned)),
            Err(why) if why.kind() == io::ErrorKind::InvalidData => Err(self.malformed(name, why)),
            Err(cause) => Err(Error::Read { path, cause }),
        }
    }

    /// A JSON file, parsed, or `None` if there is no such file.
    ///
    /// The `Infinity` and `NaN` that Python writes into some configs are read as `null`.
    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let parse =
            |text: Cow<'_, str>| config_file::parse(&text).map_err(|why| self.malformed(name, why));
        self.text(name)?.map(parse).transpose()
    }

    /// The files in `subfolder`, sorted, by the names that [`Self::text`] takes.
    pub fn files_in(&self, subfolder: &str) -> Result<Vec<String>> {
        let prefix = format!("{subfolder}/");
        if let Some(files) = &self.carried {
            let inside = files.keys().filter(|name| name.starts_with(&prefix));
            return Ok(inside.cloned().collect());
        }
        let path = self.path.join(subfolder);
        let name = |entry: fs::DirEntry| format!("{prefix}{}", entry.file_name().display());
        let list = || fs::read_dir(&path)?.map(|entry| entry.map(name)).collect();
        match list() {
            Ok::<BTreeSet<_>, io::Error>(names) => Ok(Vec::from_iter(names)),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            Err(cause) => Err(Error::Read { path, cause }),
        }
    }

    pub(crate) fn malformed(&self, name: &str, reason: impl ToString) -> Error {
        Error::Malformed {
            path: self.path.join(name),
            reason: reason.to_string(),
        }
    }
}

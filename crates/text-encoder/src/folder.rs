//! The small text files of a model, on disk or in memory.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::{Captures, Regex};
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
        let bytes = match fs::read(&path) {
            Ok(bytes) => bytes,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(cause) => return Err(Error::Read { path, cause }),
        };
        let text = String::from_utf8(bytes).map_err(|error| {
            let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let lines = || before.rsplit(|&byte| byte == b'\n');
            let (line, column) = (lines().count(), lines().next().map_or(0, <[u8]>::len) + 1);
            self.malformed(name, format!("not UTF-8 at line {line} column {column}"))
        })?;
        let unmarked = text.strip_prefix('\u{feff}').map(String::from);
        Ok(Some(unmarked.unwrap_or(text).into()))
    }

    /// A JSON file, parsed, or `None` if there is no such file.
    ///
    /// The `Infinity` and `NaN` that Python writes into some configs are read as `null`.
    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        static NOT_FINITE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"("(?:\\.|[^"\\])*")|-?Infinity|NaN"#).expect("a valid pattern")
        });
        let parse = |text: Cow<'_, str>| {
            serde_json::from_str(&text).or_else(|_| {
                let finite = NOT_FINITE.replace_all(&text, |found: &Captures| {
                    found.get(1).map_or("null", |text| text.as_str()).to_owned()
                });
                serde_json::from_str(&finite).map_err(|error| self.malformed(name, error))
            })
        };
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

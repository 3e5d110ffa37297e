//! `index.json`.

use std::{fmt::Display, fs, io, path::Path};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{checksum::Checksum, shard_name};
use crate::dataset::{
    error::{Error, Result},
    provenance::Provenance,
};

const FORMAT: &str = "modelfeed-dataset";
const VERSION: u64 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Index {
    format: String,
    version: u64,
    pub rows: usize,
    pub shards: Vec<Listed>,
    /// The names of the input's files, unless it was one file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    pub made_from: Provenance,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Listed {
    pub file: String,
    pub rows: usize,
    /// Release 0.1.0 wrote none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub crc32: Option<Checksum>,
}

impl Listed {
    /// A link whose target is away, as on a disk that is not mounted, is not missing.
    pub fn is_missing_from(&self, folder: &Path) -> bool {
        let found = folder.join(&self.file).symlink_metadata();
        found.is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
    }
}

impl Index {
    pub fn new(made_from: Provenance) -> Self {
        Self {
            format: FORMAT.into(),
            version: VERSION,
            rows: 0,
            shards: Vec::new(),
            files: Vec::new(),
            made_from,
        }
    }

    /// `None` if the file is other JSON of the same name.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let bytes = fs::read(path).map_err(Error::reading(path))?;
        let json: Value = serde_json::from_slice(&bytes).map_err(|error| match bytes.len() {
            0 => damaged(path, "it is empty"),
            length if error.is_eof() => {
                damaged(path, format!("it is cut short after {length} bytes"))
            }
            _ => damaged(path, format!("it is not valid JSON: {error}")),
        })?;
        if json["format"] != FORMAT {
            return Ok(None);
        }
        if let Some(found) = json["version"].as_u64().filter(|&found| found != VERSION) {
            return Err(Error::Version {
                path: path.into(),
                found,
                known: VERSION,
            });
        }
        let index = Self::deserialize(json).map_err(|error| damaged(path, error))?;
        let mut shards = index.shards.iter().enumerate();
        let rows = shards.try_fold(0usize, |rows, (number, shard)| {
            rows.checked_add(shard.rows)
                .filter(|_| shard.file == shard_name(number))
        });
        match rows == Some(index.rows) {
            true => Ok(Some(index)),
            false => Err(damaged(path, "its shards do not add up to its rows")),
        }
    }

    pub fn next_shard(&self) -> String {
        shard_name(self.shards.len())
    }

    pub fn add_shard(&mut self, rows: usize, crc32: Option<Checksum>) {
        self.shards.push(Listed {
            file: self.next_shard(),
            rows,
            crc32,
        });
        self.rows += rows;
    }
}

fn damaged(path: &Path, problem: impl Display) -> Error {
    let remedy = "restore it from a copy, or delete the folder and encode the dataset again";
    Error::damaged(path, format!("{problem}; {remedy}"))
}

//! `index.json`.

use std::{fs, path::Path};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::shard_name;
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

    /// `None` if the file is something else of the same name.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let bytes = fs::read(path).map_err(Error::reading(path))?;
        let json: Value = serde_json::from_slice(&bytes).unwrap_or_default();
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
        let index = Self::deserialize(json).map_err(|error| Error::damaged(path, error))?;
        let mut shards = index.shards.iter().enumerate();
        let rows = shards.try_fold(0usize, |rows, (number, shard)| {
            rows.checked_add(shard.rows)
                .filter(|_| shard.file == shard_name(number))
        });
        match rows == Some(index.rows) {
            true => Ok(Some(index)),
            false => Err(Error::damaged(path, "its shards do not add up to its rows")),
        }
    }

    pub fn next_shard(&self) -> String {
        shard_name(self.shards.len())
    }

    pub fn add_shard(&mut self, rows: usize) {
        self.shards.push(Listed {
            file: self.next_shard(),
            rows,
        });
        self.rows += rows;
    }
}

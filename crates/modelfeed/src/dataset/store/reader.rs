//! A finished dataset, read by row.

use std::path::{Path, PathBuf};

use encoding_core::Batch;

use super::{
    INDEX, UNFINISHED,
    index::{Index, Listed},
    shard::Shard,
};
use crate::dataset::{
    Origin,
    error::{Error, Result},
};

/// A folder that an [`Encoder`](crate::dataset::Encoder) has finished.
///
/// Reading a row touches only that row's bytes. No file stays open between calls, so a dataset can
/// be shared between threads and across a `fork`.
#[derive(Clone, Debug)]
pub struct Dataset {
    folder: PathBuf,
    /// Each shard, after the index of its first row.
    shards: Vec<(usize, Listed)>,
    rows: usize,
}

impl Dataset {
    /// Reads the folder's index, and checks that every shard is there.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref().to_owned();
        if folder.join(UNFINISHED).exists() {
            return Err(Error::Unfinished { folder });
        }
        let path = folder.join(INDEX);
        let index = Index::read(&path)?
            .ok_or_else(|| Error::damaged(&path, "it is not the index of a dataset"))?;
        let (mut shards, mut rows) = (Vec::new(), 0);
        for shard in index.shards {
            let path = folder.join(&shard.file);
            path.metadata().map_err(Error::reading(&path))?;
            let first = rows;
            rows += shard.rows;
            shards.push((first, shard));
        }
        Ok(Self {
            folder,
            shards,
            rows,
        })
    }

    /// The number of rows stored.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// The tensors of a row, counted from 0: what the processor gives for that request alone.
    pub fn get(&self, index: usize) -> Result<Batch> {
        let (shard, row) = self.find(index)?;
        shard.tensors(row)
    }

    /// Where a row stood in the input.
    pub fn origin(&self, index: usize) -> Result<Origin> {
        let (shard, row) = self.find(index)?;
        Ok(shard.stamp(row)?.origin)
    }

    fn find(&self, index: usize) -> Result<(Shard, usize)> {
        if index >= self.rows {
            return Err(Error::OutOfRange {
                index,
                rows: self.rows,
            });
        }
        let begun = self.shards.partition_point(|&(first, _)| first <= index);
        let (first, listed) = &self.shards[begun - 1];
        Ok((Shard::open_listed(&self.folder, listed)?, index - first))
    }
}

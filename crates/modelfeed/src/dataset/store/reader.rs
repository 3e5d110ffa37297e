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
    files: Vec<String>,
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
            files: index.files,
        })
    }

    /// Reads every shard whole, and compares it with its checksum. Reading a row does not.
    ///
    /// The result is `false` if a shard has no checksum, as those of release 0.1.0 have none. Only
    /// its header and its length are then checked.
    ///
    /// # Errors
    /// [`Error::Damaged`] names the first shard that is not as it was written.
    pub fn verify(&self) -> Result<bool> {
        (self.verify_shards()).try_fold(true, |all, has_checksum| Ok(all & has_checksum?))
    }

    /// As [`Self::verify`], one shard for each step, so that the caller can stop between shards or
    /// go on after a damaged one.
    pub fn verify_shards(&self) -> impl ExactSizeIterator<Item = Result<bool>> + Send {
        self.shards.iter().map(|(_, listed)| {
            Shard::open_verified(&self.folder, listed).map(|_| listed.crc32.is_some())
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

    /// The number of tokens of each row, without padding. It reads no pixel.
    pub fn lengths(&self) -> Result<Vec<usize>> {
        let mut lengths = Vec::new();
        for (_, listed) in &self.shards {
            let shard = Shard::open_listed(&self.folder, listed)?;
            for row in 0..listed.rows {
                lengths.push(shard.tokens(row)?);
            }
        }
        Ok(lengths)
    }

    /// The name of the file that a row is from, unless the input was one file.
    pub fn file(&self, index: usize) -> Result<Option<&str>> {
        let (shard, row) = self.find(index)?;
        Ok(self.files.get(shard.stamp(row)?.file).map(String::as_str))
    }

    /// Where a row stood in its file.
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

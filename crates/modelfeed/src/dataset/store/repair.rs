//! Writes again the shards that a finished folder has lost, and changes nothing else in it.

use std::collections::VecDeque;

use encoding_core::Batch;

use super::{folder::Folder, index::Listed, shard_writer::ShardWriter};
use crate::dataset::{
    Change,
    error::{Error, Result},
};

pub(super) struct Repair {
    lost: VecDeque<Listed>,
    /// The rows so far of the first of them.
    shard: Option<ShardWriter>,
    /// The last shard that was written, which is blamed for a row too many.
    last: String,
}

impl Repair {
    pub fn new(folder: &Folder, shards: &[Listed]) -> Result<Self> {
        let lost = shards.iter().filter(|it| it.is_missing_from(folder.path()));
        if let Some(unknown) = lost.clone().find(|it| it.crc32.is_none()) {
            let problem = "it is missing, and has no checksum that a new one could be held to; \
                restore it from a copy, or delete the folder and encode the dataset again";
            return Err(Error::damaged(&folder.path().join(&unknown.file), problem));
        }
        Ok(Self {
            lost: lost.cloned().collect(),
            shard: None,
            last: String::new(),
        })
    }

    /// Takes the rows that no shard holds, in order. A shard gets its name only if it has the
    /// checksum of the lost one.
    pub fn push(&mut self, folder: &Folder, row: &Batch) -> Result<()> {
        let failed = Error::writing(folder.path());
        let Some(lost) = self.lost.front() else {
            return Err(changed(folder, &self.last));
        };
        let mut shard = match self.shard.take() {
            Some(shard) if shard.has_room_for(row, u64::MAX) => shard,
            Some(_) => return Err(changed(folder, &lost.file)),
            None => ShardWriter::new(folder).map_err(&failed)?,
        };
        shard.push(row).map_err(&failed)?;
        if shard.rows() < lost.rows {
            self.shard = Some(shard);
            return Ok(());
        }
        let (file, checksum) = shard.finish(folder).map_err(&failed)?;
        if lost.crc32 != Some(checksum) {
            return Err(changed(folder, &lost.file));
        }
        folder.commit(file, &lost.file).map_err(&failed)?;
        self.last = lost.file.clone();
        self.lost.pop_front();
        Ok(())
    }

    pub fn finish(&self, folder: &Folder) -> Result<()> {
        (self.lost.front()).map_or(Ok(()), |lost| Err(changed(folder, &lost.file)))
    }
}

fn changed(folder: &Folder, shard: &str) -> Error {
    Error::Changed {
        folder: folder.path().into(),
        change: Change::Shard(shard.into()),
    }
}

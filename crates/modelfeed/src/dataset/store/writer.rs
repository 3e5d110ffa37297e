//! Adds rows to a folder, in such an order that it can be cut short at any point.

use std::{
    fs,
    io::{self, BufWriter, Write},
    path::Path,
};

use encoding_core::Batch;
use tempfile::NamedTempFile;

use super::{
    INDEX, REFUSED, Stamp, UNFINISHED, folder::Folder, history::History, index::Index,
    is_shard_name, repair::Repair, shard::Shard, shard_name, shard_writer::ShardWriter,
};
use crate::dataset::{
    RefusedRow,
    error::{Error, Result},
    provenance::Provenance,
};

pub(in crate::dataset) struct Writer {
    index: Index,
    /// All that is left to do, if the folder was finished.
    repair: Option<Repair>,
    shard_bytes: u64,
    shard: Option<ShardWriter>,
    /// Written anew by each run, unless the folder was finished.
    refused: Option<BufWriter<NamedTempFile>>,
    /// Comes last, so that it is dropped after the temporary files in it.
    folder: Folder,
}

impl Writer {
    /// Takes up what the folder has stored, or else starts it as made from `provenance`.
    pub fn open(path: &Path, provenance: Provenance, shard_bytes: u64) -> Result<Self> {
        let folder = Folder::lock(path)?;
        let (index, was_finished) = match earlier_work(&folder)? {
            Some((index, was_finished)) if index.rows > 0 => (index, was_finished),
            _ => (Index::new(provenance), false),
        };
        let repair = was_finished.then(|| Repair::new(&folder, &index.shards));
        let mut writer = Self {
            repair: repair.transpose()?,
            index,
            shard_bytes,
            shard: None,
            refused: None,
            folder,
        };
        writer.write(|writer| {
            if writer.index.rows == 0 {
                writer.save_index()?;
            }
            writer.refused = Some(BufWriter::new(writer.folder.temporary()?));
            Ok(())
        })?;
        Ok(writer)
    }

    pub fn provenance(&self) -> &Provenance {
        &self.index.made_from
    }

    pub fn was_finished(&self) -> bool {
        self.repair.is_some()
    }

    pub fn history(&self) -> History {
        History::new(
            self.folder.path().into(),
            self.index.shards.clone(),
            self.was_finished(),
        )
    }

    pub fn push(&mut self, stamp: Stamp, tensors: Batch) -> Result<()> {
        let row = (stamp.attach_to(tensors)).map_err(Error::writing(self.folder.path()))?;
        if let Some(repair) = &mut self.repair {
            return repair.push(&self.folder, &row);
        }
        self.write(|writer| {
            if writer
                .shard
                .as_ref()
                .is_some_and(|shard| !shard.has_room_for(&row, writer.shard_bytes))
            {
                writer.close_shard()?;
            }
            let shard = match writer.shard.take() {
                Some(shard) => shard,
                None => ShardWriter::new(&writer.folder)?,
            };
            writer.shard.insert(shard).push(&row)
        })
    }

    pub fn skip(&mut self, row: &RefusedRow) -> Result<()> {
        self.write(|writer| {
            writer
                .refused
                .iter_mut()
                .try_for_each(|list| writeln!(list, "{}", row.to_json()))
        })
    }

    /// The last step is one rename, so a folder is unfinished or finished and never both.
    pub fn finish(mut self, files: Vec<String>) -> Result<()> {
        if let Some(repair) = &self.repair {
            return repair.finish(&self.folder);
        }
        self.index.files = files;
        self.write(|writer| {
            writer.close_shard()?;
            if let Some(list) = writer.refused.take() {
                writer.folder.commit(list.into_inner()?, REFUSED)?;
            }
            writer.save_index()?;
            writer.folder.rename(UNFINISHED, INDEX)
        })
    }

    /// Runs `step`, unless the folder was finished.
    fn write(&mut self, step: impl FnOnce(&mut Self) -> io::Result<()>) -> Result<()> {
        match self.was_finished() {
            true => Ok(()),
            false => step(self).map_err(Error::writing(self.folder.path())),
        }
    }

    fn close_shard(&mut self) -> io::Result<()> {
        let Some(shard) = self.shard.take() else {
            return Ok(());
        };
        let (name, rows) = (self.index.next_shard(), shard.rows());
        let (file, checksum) = shard.finish(&self.folder)?;
        // The index goes first, so that a kill leaves no shard without its checksum.
        self.index.add_shard(rows, Some(checksum));
        self.save_index()?;
        self.folder.commit(file, &name)
    }

    fn save_index(&self) -> io::Result<()> {
        let mut file = self.folder.temporary()?;
        file.write_all((serde_json::to_string_pretty(&self.index)? + "\n").as_bytes())?;
        self.folder.commit(file, UNFINISHED)
    }
}

impl Drop for Writer {
    /// A run that stored nothing leaves nothing.
    fn drop(&mut self) {
        let folder = self.folder.path();
        if !folder.join(shard_name(0)).exists() {
            _ = fs::remove_file(folder.join(UNFINISHED));
        }
    }
}

/// The index of what is in the folder, and whether that is finished. `None` if it is empty.
fn earlier_work(folder: &Folder) -> Result<Option<(Index, bool)>> {
    let (names, path) = (folder.names()?, folder.path());
    let Some(first) = names.first() else {
        return Ok(None);
    };
    let occupied = |name: &str| Error::Occupied {
        folder: path.into(),
        name: name.into(),
    };
    let has = |name: &str| {
        names
            .binary_search_by(|known| known.as_str().cmp(name))
            .is_ok()
    };
    let name = [INDEX, UNFINISHED]
        .into_iter()
        .find(|name| has(name))
        .ok_or_else(|| occupied(first))?;
    let found = match Index::read(&path.join(name)) {
        // With no shard beside it, the file is more likely someone else's than a damaged index.
        Err(Error::Damaged { .. }) if !names.iter().any(|it| is_shard_name(it)) => None,
        read => read?,
    };
    let found = found.ok_or_else(|| occupied(name))?;
    if name == INDEX {
        return Ok(Some((found, true)));
    }
    // The shards after a gap will be written again.
    let mut index = Index::new(found.made_from);
    for shard in found.shards.iter().take_while(|shard| has(&shard.file)) {
        index.add_shard(shard.rows, shard.crc32);
    }
    // Release 0.1.0 listed its shards only at the end of a run.
    while found.shards.is_empty() && has(&index.next_shard()) {
        index.add_shard(Shard::open(path.join(index.next_shard()))?.rows()?, None);
    }
    if index.rows == 0 {
        // This run starts afresh, perhaps on another job, and must not take them for its own.
        let is_ours = |name: &&String| *name == REFUSED || is_shard_name(name);
        for name in names.iter().filter(is_ours) {
            fs::remove_file(path.join(name)).map_err(Error::writing(path))?;
        }
    }
    Ok(Some((index, false)))
}

//! What earlier runs did with each row of the input.

use std::{collections::VecDeque, path::PathBuf, vec};

use super::{Stamp, index::Listed, shard::Shard};
use crate::dataset::{error::Result, input::Record};

pub(in crate::dataset) enum Past {
    Stored(Stamp),
    Skipped,
    NotReached,
}

/// Goes through the shards alongside the input, holding the stamps of one at a time.
pub(in crate::dataset) struct History {
    folder: PathBuf,
    is_finished: bool,
    shards: vec::IntoIter<Listed>,
    stamps: VecDeque<Stamp>,
}

impl History {
    pub(super) fn new(folder: PathBuf, shards: Vec<Listed>, is_finished: bool) -> Self {
        Self {
            folder,
            is_finished,
            shards: shards.into_iter(),
            stamps: VecDeque::new(),
        }
    }

    /// Whether every stored row has had its turn.
    pub fn is_over(&self) -> bool {
        self.stamps.is_empty() && self.shards.len() == 0
    }

    /// To be called for every row, in order.
    pub fn of(&mut self, record: &Record) -> Result<Past> {
        let place = (record.file.number, record.origin.row);
        if self.stamps.is_empty()
            && let Some(listed) = self.shards.next()
        {
            let shard = Shard::open_listed(&self.folder, &listed)?;
            self.stamps = (0..listed.rows)
                .map(|row| shard.stamp(row))
                .collect::<Result<_>>()?;
        }
        Ok(match self.stamps.pop_front() {
            Some(later) if (later.file, later.origin.row) > place => {
                self.stamps.push_front(later);
                Past::Skipped
            }
            Some(stamp) => Past::Stored(stamp),
            None if self.is_finished => Past::Skipped,
            None => Past::NotReached,
        })
    }
}

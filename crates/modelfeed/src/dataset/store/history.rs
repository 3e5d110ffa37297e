//! What earlier runs did with each row of the input.

use std::{collections::VecDeque, path::PathBuf, vec};

use super::{Stamp, index::Listed, shard::Shard};
use crate::dataset::{error::Result, input::Record};

pub(in crate::dataset) enum Past {
    Stored(Stamp),
    Skipped,
    /// No run got so far, or the shard that would hold the row is lost.
    NotReached,
}

/// Goes through the shards alongside the input, verifying each and holding its stamps in turn.
pub(in crate::dataset) struct History {
    folder: PathBuf,
    is_finished: bool,
    shards: vec::IntoIter<Listed>,
    stamps: VecDeque<Stamp>,
    /// Whether a shard is missing between the last stored row and the next.
    is_in_gap: bool,
}

impl History {
    pub(super) fn new(folder: PathBuf, shards: Vec<Listed>, is_finished: bool) -> Self {
        Self {
            folder,
            is_finished,
            shards: shards.into_iter(),
            stamps: VecDeque::new(),
            is_in_gap: false,
        }
    }

    /// Whether every stored row has had its turn.
    pub fn is_over(&self) -> bool {
        self.stamps.is_empty() && self.shards.len() == 0
    }

    /// To be called for every row, in order.
    pub fn of(&mut self, record: &Record) -> Result<Past> {
        let place = (record.file.number, record.origin.row);
        while self.stamps.is_empty()
            && let Some(listed) = self.shards.next()
        {
            if self.is_finished && listed.is_missing_from(&self.folder) {
                self.is_in_gap = true;
                continue;
            }
            let shard = Shard::open_verified(&self.folder, &listed)?;
            self.stamps = (0..listed.rows)
                .map(|row| shard.stamp(row))
                .collect::<Result<_>>()?;
        }
        let is_due = |next: &Stamp| (next.file, next.origin.row) <= place;
        if self.stamps.front().is_some_and(is_due)
            && let Some(stamp) = self.stamps.pop_front()
        {
            self.is_in_gap = false;
            return Ok(Past::Stored(stamp));
        }
        let was_passed = self.is_finished || !self.stamps.is_empty();
        Ok(match was_passed && !self.is_in_gap {
            true => Past::Skipped,
            false => Past::NotReached,
        })
    }
}

//! What the files of one request may still cost.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use crate::{
    Cancel,
    error::{Error, Result},
};

/// The bytes and the time that are left. Its clones draw on the same, from any thread.
#[derive(Clone, Debug)]
pub struct Allowance {
    limit: u64,
    taken: Arc<AtomicU64>,
    cancel: Cancel,
}

impl Allowance {
    pub(super) fn new(limit: u64, cancel: &Cancel) -> Self {
        Self {
            limit,
            taken: Arc::default(),
            cancel: cancel.clone(),
        }
    }

    /// One that never ends.
    pub fn unlimited() -> Self {
        Self::new(u64::MAX, &Cancel::new())
    }

    /// Counts `bytes` more. It fails if the sum is over the limit, or the call is to stop.
    pub fn take(&self, bytes: u64) -> io::Result<()> {
        let more = |taken: u64| Some(taken.saturating_add(bytes));
        let _never_refused = self.taken.fetch_update(Relaxed, Relaxed, more);
        self.check().map_err(io::Error::other)
    }

    /// The same for a whole file, unless it is over its own limit, whose refusal says more.
    pub fn take_file(&self, bytes: u64, max_bytes: u64) -> io::Result<()> {
        self.take(if bytes > max_bytes { 0 } else { bytes })
    }

    /// Fails as [`Self::take`] does.
    pub fn check(&self) -> Result<()> {
        self.cancel.check()?;
        match self.taken.load(Relaxed) {
            found if found > self.limit => Err(Error::Limit {
                name: "max_media_bytes",
                unit: "or more bytes of image and video files",
                found,
                limit: self.limit,
            }),
            _ => Ok(()),
        }
    }
}

//! What the files of one request may still cost.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use crate::{
    Cancel, Limits,
    error::{Error, Result},
};

/// The bytes and the time that are left. Its clones draw on the same, from any thread.
#[derive(Clone, Debug)]
pub struct Allowance {
    all: Tally,
    downloads: Tally,
    cancel: Cancel,
}

#[derive(Clone, Debug)]
struct Tally {
    unit: &'static str,
    limit: u64,
    taken: Arc<AtomicU64>,
}

impl Allowance {
    pub(super) fn new(limits: &Limits, cancel: &Cancel) -> Self {
        let tally = |unit, usual| Tally {
            unit,
            limit: limits.max_media_bytes.unwrap_or(usual),
            taken: Arc::default(),
        };
        Self {
            all: tally(
                "or more bytes of image and video files",
                Limits::USUAL_MEDIA_BYTES,
            ),
            downloads: tally("or more bytes of downloads", Limits::USUAL_DOWNLOAD_BYTES),
            cancel: cancel.clone(),
        }
    }

    /// One that never ends.
    pub fn unlimited() -> Self {
        let limits = Limits {
            max_media_bytes: Some(u64::MAX),
            ..Limits::default()
        };
        Self::new(&limits, &Cancel::new())
    }

    /// Counts `bytes` more that a media source brings into memory.
    pub fn add_download(&self, bytes: u64) {
        self.all.add(bytes);
        self.downloads.add(bytes);
    }

    /// Counts any other file, unless it is over its own limit, whose refusal says more.
    pub(super) fn add_file(&self, bytes: u64, max_bytes: u64) {
        self.all.add(if bytes > max_bytes { 0 } else { bytes });
    }

    /// Fails if a sum is over its limit, or the call is to stop.
    pub fn proceed(&self) -> io::Result<()> {
        self.check().map_err(io::Error::other)
    }

    pub(super) fn check(&self) -> Result<()> {
        self.cancel.check()?;
        self.all.check()?;
        self.downloads.check()
    }
}

impl Tally {
    fn add(&self, bytes: u64) {
        let more = |taken: u64| Some(taken.saturating_add(bytes));
        let _never_refused = self.taken.fetch_update(Relaxed, Relaxed, more);
    }

    fn check(&self) -> Result<()> {
        match self.taken.load(Relaxed) {
            found if found > self.limit => Err(Error::Limit {
                name: "max_media_bytes",
                unit: self.unit,
                found,
                limit: self.limit,
            }),
            _ => Ok(()),
        }
    }
}

//! A `timeout()`, which counts the wait for a dirty scheduler too.

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

use rustler::Term;

use crate::argument::FromTerm;

static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

rustler::atoms!(infinity);

/// The start of a call, in microseconds.
#[rustler::nif]
fn now() -> u64 {
    EPOCH.elapsed().as_micros() as u64
}

pub(crate) struct Timeout(Duration);

impl Timeout {
    /// The deadline of a call that began at `start`, unless it never comes.
    pub fn after(self, start: u64) -> Option<Instant> {
        EPOCH.checked_add(Duration::from_micros(start).checked_add(self.0)?)
    }
}

impl FromTerm<'_> for Timeout {
    fn expected() -> String {
        "a number of milliseconds or :infinity".into()
    }

    fn from_term(term: Term) -> Option<Self> {
        match infinity() == term {
            true => Some(Self(Duration::MAX)),
            false => u64::from_term(term).map(Duration::from_millis).map(Self),
        }
    }
}

//! Stopping a call from outside.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Instant,
};

use crate::{
    error::{Error, Result},
    interrupt::Interrupt,
};

/// Stops the calls of a processor that is [given it](crate::Processor::with_cancel), on demand or
/// at a deadline. Its clones stand for the same calls.
///
/// A call stops while it waits for a download or for FFmpeg, between items, and between the strips
/// of an image. It then fails with [`Error::Cancelled`] or [`Error::Deadline`].
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    is_cancelled: Arc<AtomicBool>,
    deadline: Option<Instant>,
    interrupt: Option<Interrupt>,
}

impl Cancel {
    /// One with no deadline.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same, which also stops calls at `deadline`.
    #[must_use]
    pub fn with_deadline(self, deadline: Instant) -> Self {
        let deadline = Some(deadline);
        Self { deadline, ..self }
    }

    /// Stops the calls that are under way, and all later ones. Any thread may call it.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    pub(crate) fn or(self, interrupt: &Interrupt) -> Self {
        let interrupt = Some(interrupt.clone());
        Self { interrupt, ..self }
    }

    /// Fails if calls are to stop.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        let is_interrupted = self.interrupt.as_ref().is_some_and(Interrupt::is_raised);
        if self.is_cancelled.load(Relaxed) || is_interrupted {
            Err(Error::Cancelled)
        } else if self.deadline.is_some_and(|it| it <= Instant::now()) {
            Err(Error::Deadline)
        } else {
            Ok(())
        }
    }

    /// Runs `work` unless it is too late. A step that is stopped fails in its own way, and only
    /// here is the cause known.
    pub(crate) fn guard<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check()?;
        work().or_else(|error| self.check().and(Err(error)))
    }
}

impl video_frames::Watch for Cancel {
    fn must_stop(&self) -> bool {
        self.check().is_err()
    }
}

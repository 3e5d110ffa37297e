//! Waiting in ways that a cancellation ends.

use std::{
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use vlm_processors::{Cancel, Error, video_frames::Watch};

use super::Fault;
use crate::web::{self, BETWEEN_LOOKS};

pub(super) struct Waiter(pub Cancel);

impl Waiter {
    /// Fails if the call is to stop.
    pub fn proceed(&self) -> Result<(), Fault> {
        if !self.0.must_stop() {
            return Ok(());
        }
        // Only a cancellation stops a call whose deadline is far off.
        let tomorrow = Instant::now() + Duration::from_secs(86_400);
        let is_cancelled = self.0.clone().with_deadline(tomorrow).must_stop();
        Err(Fault::Stopped(match is_cancelled {
            true => Error::Cancelled,
            false => Error::Deadline,
        }))
    }

    pub fn until(&self, mut is_over: impl FnMut() -> bool) -> Result<(), Fault> {
        while !is_over() {
            self.proceed()?;
            thread::sleep(BETWEEN_LOOKS);
        }
        Ok(())
    }

    pub fn sleep(&self, time: Duration) -> Result<(), Fault> {
        let start = Instant::now();
        self.until(|| start.elapsed() >= time)
    }

    /// Does `work` on a thread that can be left behind, so it must not touch the cache.
    pub fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Fault> {
        self.proceed()?;
        let (sender, result) = mpsc::channel();
        thread::Builder::new()
            .spawn(move || sender.send(work()))
            .map_err(|cause| Fault::failed(format!("no thread could be started: {cause}")))?;
        web::receive(&result, || self.proceed())?
            .ok_or_else(|| Fault::failed("its thread ended without an answer"))
    }
}

//! Waiting in ways that a cancellation ends.

use std::{
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use vlm_processors::Cancel;

use super::Fault;
use crate::web::{self, BETWEEN_LOOKS};

pub(super) struct Waiter(pub Cancel);

impl Waiter {
    /// Fails if the call is to stop.
    pub fn proceed(&self) -> Result<(), Fault> {
        self.0.check().map_err(Fault::Stopped)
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

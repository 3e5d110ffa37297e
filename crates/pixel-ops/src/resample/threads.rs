//! Scoped threads. There is no pool, so nothing is left to break when a process forks.

use std::sync::{Mutex, PoisonError};
use std::{panic, thread};

use crate::Error;

/// Runs `work` on every job, on as many threads as there are jobs, the caller's among them.
pub(super) fn run_all<J: Send>(
    jobs: Vec<J>,
    work: impl Fn(J) -> Result<(), Error> + Sync,
) -> Result<(), Error> {
    let helpers = jobs.len().saturating_sub(1);
    let queue = Mutex::new(jobs);
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).pop();
    let drain = || std::iter::from_fn(next).try_for_each(&work);
    thread::scope(|scope| {
        // If the system refuses a thread, the others take its job.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, drain).ok();
        let helpers: Vec<_> = (0..helpers).map_while(spawn).collect();
        drain()?;
        helpers.into_iter().try_for_each(|helper| {
            helper
                .join()
                .unwrap_or_else(|why| panic::resume_unwind(why))
        })
    })
}

//! A stream of rows through threads, with the results in the order of the rows.

use std::{
    num::NonZeroUsize,
    sync::{Mutex, mpsc},
    thread,
};

use super::error::{Error, Result};
use crate::Processor;

/// Hands `take` the result of `work` for each job, in order, until it fails.
///
/// `take` runs on the caller's thread while `threads` others work, and they get at most two jobs
/// each ahead of it. With one thread, the caller's does everything.
pub(super) fn for_each<J, T: Send>(
    jobs: impl Iterator<Item = J> + Send,
    threads: NonZeroUsize,
    work: impl Fn(J) -> T + Sync,
    mut take: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let workers = if threads.get() > 1 { threads.get() } else { 0 };
    let jobs = Mutex::new(jobs.fuse());
    let (queue, slots) = mpsc::sync_channel(2 * workers);
    // Taking a job and queueing the slot for its result under one lock is what keeps the order.
    let serve = |queue: mpsc::SyncSender<mpsc::Receiver<T>>| -> Option<()> {
        loop {
            let (result, slot) = mpsc::sync_channel(1);
            let job = {
                let mut jobs = jobs.lock().ok()?;
                let job = jobs.next()?;
                queue.send(slot).ok()?;
                job
            };
            result.send(work(job)).ok()?;
        }
    };
    thread::scope(|scope| {
        for queue in vec![queue; workers] {
            // If the system has no thread to spare, those there are do the work.
            _ = thread::Builder::new().spawn_scoped(scope, || serve(queue));
        }
        // A slot stays empty only if its worker panicked, and then so does the scope.
        let mut results = slots.into_iter().map_while(|slot| slot.recv().ok());
        results.try_for_each(&mut take)
    })?;
    let unserved = jobs.into_inner().expect("no worker has panicked");
    unserved.map(work).try_for_each(take)
}

/// The processor for one worker: the threads go to different rows, not to one row's pictures.
pub(super) fn single_threaded(processor: &Processor) -> Result<Processor> {
    let mut options = processor.options().clone();
    options.threads = Some(NonZeroUsize::MIN);
    processor.with_options(options).map_err(Error::Processor)
}

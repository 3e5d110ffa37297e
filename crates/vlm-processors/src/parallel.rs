//! Work spread over threads that end with the call, so that nothing is lost across a `fork`.

use std::{
    num::NonZeroUsize,
    panic,
    sync::{Mutex, PoisonError},
    thread,
};

/// Maps `jobs` on up to `threads` threads, the caller's among them.
///
/// The results are in the order of the jobs, and the error is that of the first job to fail in
/// that order, however many threads there are.
pub(crate) fn try_map<J, T, E>(
    jobs: impl ExactSizeIterator<Item = J> + Send,
    threads: NonZeroUsize,
    work: impl Fn(J) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E>
where
    T: Send,
    E: Send,
{
    let helpers = threads.get().min(jobs.len()).saturating_sub(1);
    if helpers == 0 {
        return jobs.map(work).collect();
    }
    let queue = Mutex::new(Some(jobs.enumerate()));
    let queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let drain = || {
        let next = || queue().as_mut()?.next();
        let run = |(index, job)| (index, work(job).inspect_err(|_| *queue() = None));
        std::iter::from_fn(next).map(run).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        // If the system has no thread to spare, those there are do the work.
        let spawned: Vec<_> = (0..helpers)
            .flat_map(|_| thread::Builder::new().spawn_scoped(scope, drain))
            .collect();
        let mut results = drain();
        for helper in spawned {
            results.extend(
                helper
                    .join()
                    .unwrap_or_else(|panic| panic::resume_unwind(panic)),
            );
        }
        results
    });
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

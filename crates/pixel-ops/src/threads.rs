//! Jobs spread over threads that end with the call. There is no pool for a `fork` to break.
//!
//! Threads take jobs from one queue. Each job comes with the slot for its result, so the results
//! are in the order of the jobs whichever thread is faster.

use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError, mpsc};
use std::{iter, panic, thread};

/// The threads that a call may have however few cores there are, since some may wait on a disk or
/// a network.
const ALWAYS_USABLE: NonZeroUsize = NonZeroUsize::new(64).unwrap();

/// The threads that are used when `threads` are asked for: at most 64, or one for each core if
/// that is more.
pub fn usable(threads: NonZeroUsize) -> NonZeroUsize {
    if threads <= ALWAYS_USABLE {
        return threads;
    }
    let cores = thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    cores.clamp(ALWAYS_USABLE, threads)
}

/// Maps `jobs` on up to `threads` threads, the caller's among them.
///
/// The results are in the order of the jobs, and the error is that of the first job to fail in
/// that order, however many threads there are. No job is started once one has failed.
pub fn try_map<J, T, E>(
    jobs: impl ExactSizeIterator<Item = J> + Send,
    threads: NonZeroUsize,
    work: impl Fn(J) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E>
where
    T: Send,
    E: Send,
{
    let helpers = usable(threads).get().min(jobs.len()).saturating_sub(1);
    if helpers == 0 {
        return jobs.map(work).collect();
    }
    let mut slots: Vec<_> = iter::repeat_with(|| None).take(jobs.len()).collect();
    let queue = Queue::new(jobs.zip(&mut slots));
    let serve = || queue.serve(|(job, slot)| slot.insert(work(job)).is_ok());
    with_helpers(helpers, serve, |_| serve());
    drop(queue);
    // A slot stays empty only after one that holds an error.
    slots.into_iter().flatten().collect()
}

/// Hands `take` the result of `work` for each job, in order, until it fails.
///
/// `take` runs on the caller's thread while up to `threads` others work, and they get about two
/// jobs each ahead of it, so memory does not grow with the jobs. With one thread, the caller's
/// does everything.
pub fn try_stream<J, T: Send, E>(
    jobs: impl Iterator<Item = J> + Send,
    threads: NonZeroUsize,
    work: impl Fn(J) -> T + Sync,
    mut take: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    let mut jobs = jobs.fuse();
    if let helpers @ 2.. = usable(threads).get() {
        let (line, slots) = mpsc::sync_channel(2 * helpers);
        // The queue owns `line`, so `slots` ends when the queue closes.
        let queue = Queue::new(jobs.by_ref().map_while(move |job| {
            let (result, slot) = mpsc::sync_channel(1);
            line.send(slot).ok().map(|()| (job, result))
        }));
        let serve = || queue.serve(|(job, result)| result.send(work(job)).is_ok());
        // A slot stays empty only if its helper panicked, and then so does this call.
        let results = slots.into_iter().map_while(|slot| slot.recv().ok());
        with_helpers(helpers, serve, |started| match started {
            0 => Ok(()),
            // The helpers stop once `results` is dropped.
            _ => results.into_iter().try_for_each(&mut take),
        })?;
    }
    // Jobs are left only if there was no helper.
    jobs.map(work).try_for_each(take)
}

/// Runs `lead` while up to `count` other threads run `help`, and passes a panic of theirs on.
///
/// `lead` is told how many there are, which is fewer if the system has no thread to spare.
fn with_helpers<R>(count: usize, help: impl Fn() + Sync, lead: impl FnOnce(usize) -> R) -> R {
    thread::scope(|scope| {
        let start = |_| thread::Builder::new().spawn_scoped(scope, &help).ok();
        let helpers: Vec<_> = (0..count).map_while(start).collect();
        let outcome = lead(helpers.len());
        for helper in helpers {
            if let Err(panic) = helper.join() {
                panic::resume_unwind(panic);
            }
        }
        outcome
    })
}

/// The jobs that no thread has taken, or none once it is closed.
struct Queue<I>(Mutex<Option<I>>);

impl<I: Iterator> Queue<I> {
    fn new(jobs: I) -> Self {
        Self(Mutex::new(Some(jobs)))
    }

    /// Works on job after job while that succeeds. The first thread to stop closes the queue.
    fn serve(&self, succeeds: impl FnMut(I::Item) -> bool) {
        let _even_in_a_panic = CloseOnDrop(self);
        iter::from_fn(|| self.0.lock().ok()?.as_mut()?.next()).all(succeeds);
    }
}

struct CloseOnDrop<'a, I>(&'a Queue<I>);

impl<I> Drop for CloseOnDrop<'_, I> {
    fn drop(&mut self) {
        let Queue(jobs) = self.0;
        *jobs.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

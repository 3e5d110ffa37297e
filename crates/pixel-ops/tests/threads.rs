//! Results come in order, and threads and jobs in flight are bounded, for any thread count.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::panic::catch_unwind;
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use pixel_ops::threads::{try_map, try_stream, usable};

fn counts() -> [NonZeroUsize; 4] {
    [1, 2, 5, usize::MAX].map(|count| NonZeroUsize::new(count).unwrap())
}

/// Lets later jobs overtake some earlier ones.
fn unevenly(job: usize) -> usize {
    if job.is_multiple_of(7) {
        thread::sleep(Duration::from_millis(2));
    }
    job
}

#[test]
fn results_are_in_the_order_of_the_jobs() {
    for threads in counts() {
        for jobs in [0, 1, 100] {
            let expected = Vec::from_iter(0..jobs);
            let mapped = try_map(0..jobs, threads, |job| Ok::<_, ()>(unevenly(job)));
            assert_eq!(mapped.unwrap(), expected);

            let mut streamed = Vec::new();
            let take = |result| {
                streamed.push(result);
                Ok::<_, ()>(())
            };
            try_stream(0..jobs, threads, unevenly, take).unwrap();
            assert_eq!(streamed, expected);
        }
    }
}

#[test]
fn the_first_failure_in_order_is_the_error_and_ends_the_work() {
    for threads in counts() {
        let started = AtomicUsize::new(0);
        let work = |job| {
            started.fetch_add(1, SeqCst);
            match unevenly(job) {
                ..14 => Ok(()),
                job => Err(job),
            }
        };
        assert_eq!(try_map(0..1000, threads, work), Err(14));
        assert!(started.load(SeqCst) <= 14 + usable(threads).get());
        assert_eq!(try_stream(0.., threads, work, |result| result), Err(14));
    }
}

#[test]
fn the_callers_thread_is_one_of_those_that_map() {
    let (threads, all_at_once) = (NonZeroUsize::new(3).unwrap(), Barrier::new(3));
    let ids = try_map(0..3, threads, |_| {
        all_at_once.wait();
        Ok::<_, ()>(thread::current().id())
    });
    assert!(ids.unwrap().contains(&thread::current().id()));
}

#[test]
fn threads_are_bounded() {
    let most = thread::available_parallelism().unwrap().get().max(64);
    let ids = try_map(0..4 * most, NonZeroUsize::MAX, |_| {
        thread::sleep(Duration::from_millis(20));
        Ok::<_, ()>(thread::current().id())
    });
    assert!(HashSet::<_>::from_iter(ids.unwrap()).len() <= most);
}

#[test]
fn a_stream_reads_only_a_few_jobs_ahead() {
    for threads in counts() {
        let read = AtomicUsize::new(0);
        let jobs = (0..1000).inspect(|_| _ = read.fetch_add(1, SeqCst));
        let take = |_| {
            thread::sleep(Duration::from_millis(50));
            Err(read.load(SeqCst))
        };
        let ahead = try_stream(jobs, threads, |job| job, take).unwrap_err();
        assert!(ahead <= 2 * usable(threads).get() + 2, "{ahead}");
    }
}

#[test]
fn a_panic_anywhere_reaches_the_caller() {
    fn fragile(job: usize) -> Result<usize, ()> {
        match job {
            20 => std::panic::resume_unwind(Box::new(job)),
            _ => Ok(job),
        }
    }
    let runs: [fn(NonZeroUsize) -> Result<(), ()>; 4] = [
        |threads| try_map(0..99, threads, fragile).map(drop),
        |threads| try_stream((0..).map(fragile), threads, drop, Ok),
        |threads| try_stream(0.., threads, fragile, |result| result.map(drop)),
        |threads| try_stream(0.., threads, |job| job, |job| fragile(job).map(drop)),
    ];
    for run in runs {
        for threads in counts() {
            let panic = catch_unwind(|| run(threads)).unwrap_err();
            assert_eq!(panic.downcast_ref(), Some(&20_usize));
        }
    }
}

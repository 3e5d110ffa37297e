//! Ctrl-C, and other signals whose handlers raise.
//!
//! Python runs a handler only on its main thread, and only when that asks. So the caller must keep
//! asking while Rust works, and must not mistake a `KeyboardInterrupt` for a fault of the input.
//! An ordinary `Exception` that a handler raises inside Python code cannot be told from one.

use std::{
    cell::RefCell,
    panic,
    sync::mpsc::{self, Receiver, RecvTimeoutError::Timeout},
    thread,
    time::Duration,
};

use modelfeed::vision::bindings::{Effort, Interrupt};
use pyo3::{exceptions::PyException, prelude::*};

/// How long a signal may go unnoticed.
const POLL: Duration = Duration::from_millis(50);
/// How long interrupted work has to end FFmpeg and remove its partial files. A step that cannot be
/// stopped, such as loading a vocabulary, then finishes in the background.
const GRACE: Duration = Duration::from_millis(400);
/// That of a main thread on Linux, which a deeply nested template needs.
const STACK_BYTES: usize = 8 << 20;

/// Runs `work` without the GIL, and fails if a signal handler raises meanwhile.
///
/// Long work gets a thread of its own, and should obey `interrupt`. Short work is not worth one.
pub(crate) fn run_until<T: Send + 'static>(
    py: Python,
    effort: Effort,
    interrupt: &Interrupt,
    work: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    let outcome = py.detach(|| match effort.is_long() {
        true => watch(interrupt, work),
        false => Ok(work()),
    })?;
    // Ctrl-C in a terminal stops FFmpeg too, and the outcome then blames the video.
    py.check_signals().map(|()| outcome)
}

/// As [`run_until`], for work that cannot be stopped.
pub(crate) fn run<T: Send + 'static>(
    py: Python,
    effort: Effort,
    work: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    run_until(py, effort, &Interrupt::default(), work)
}

fn watch<T, W>(interrupt: &Interrupt, work: W) -> PyResult<T>
where
    T: Send + 'static,
    W: FnOnce() -> T + Send + 'static,
{
    // Nothing is sent on `alive`: the wait for it ends when the worker drops it.
    let ((jobs, job), (alive, end)) = (mpsc::channel::<W>(), mpsc::channel::<()>());
    let serve = move || {
        let _alive = alive;
        job.recv().expect("a worker is sent its job")()
    };
    let Ok(worker) = thread::Builder::new().stack_size(STACK_BYTES).spawn(serve) else {
        return Ok(work());
    };
    jobs.send(work).expect("a worker waits for its job");
    while end.recv_timeout(POLL) == Err(Timeout) {
        if let Err(raised) = Python::attach(|py| py.check_signals()) {
            stop(interrupt.clone(), end);
            return Err(raised);
        }
    }
    Ok(worker.join().unwrap_or_else(|it| panic::resume_unwind(it)))
}

/// Raises `interrupt` until the work has ended, so that its plan can then be used again.
fn stop(interrupt: Interrupt, end: Receiver<()>) {
    interrupt.set(true);
    if end.recv_timeout(GRACE) != Err(Timeout) {
        return interrupt.set(false);
    }
    _ = thread::Builder::new().spawn(move || {
        _ = end.recv();
        interrupt.set(false);
    });
}

thread_local!(static SET_ASIDE: RefCell<Option<PyErr>> = const { RefCell::new(None) });

/// Takes an exception that is about to be reported as a fault of a value. If it is no such fault,
/// but a `KeyboardInterrupt` or a `SystemExit`, [`reading`] raises it instead.
pub(crate) fn set_aside(error: PyErr) {
    if !Python::attach(|py| error.is_instance_of::<PyException>(py)) {
        SET_ASIDE.set(Some(error));
    }
}

/// Runs the signal handlers from code that cannot return what they raise, which is set aside.
pub(crate) fn is_interrupted(py: Python) -> bool {
    let raised = py.check_signals().map_err(|it| SET_ASIDE.set(Some(it)));
    raised.is_err()
}

/// What has been set aside, or else `refusal`.
pub(crate) fn unless_interrupted(refusal: PyErr) -> PyErr {
    SET_ASIDE.take().unwrap_or(refusal)
}

/// Runs `read`, which converts Python's values, and raises what that has [`set_aside`].
pub(crate) fn reading<T>(read: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    let outcome = read();
    SET_ASIDE.take().map_or(outcome, Err)
}

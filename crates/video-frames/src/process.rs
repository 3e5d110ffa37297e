//! A program whose output is read by threads, so that the caller can wait with a time limit.

use std::{
    io,
    path::PathBuf,
    process::{Child, ChildStderr, ChildStdout, Command, ExitStatus, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender},
    thread,
    time::{Duration, Instant},
};

use crate::{Error, Options, error::Result, log::Log};

/// A running program, and the items that are made of its output. Dropping it ends the program.
#[derive(Debug)]
pub(crate) struct Process<T> {
    program: PathBuf,
    running: Running,
    items: Receiver<T>,
    times: Receiver<i64>,
    log: Receiver<Log>,
    options: Options,
    /// Only waiting counts, so a slow caller does not use it up.
    pub time_left: Duration,
}

impl<T: Send + 'static> Process<T> {
    /// `read` runs on a thread of its own, and gets no further than one item ahead.
    pub fn start(
        command: Command,
        options: &Options,
        time_left: Duration,
        read: impl FnOnce(ChildStdout, SyncSender<T>) + Send + 'static,
    ) -> Result<Self> {
        let program = PathBuf::from(command.get_program());
        let ((item_sender, items), (log_sender, log)) = (mpsc::sync_channel(0), mpsc::channel());
        let (time_sender, times) = mpsc::channel();
        // Sending fails only once nobody is listening.
        let listen =
            move |stderr| _ = log_sender.send(Log::read(stderr, |it| _ = time_sender.send(it)));
        let started = spawn(command, listen).and_then(|mut running| {
            let stdout = running.child.stdout.take().expect("it is piped");
            thread::Builder::new().spawn(move || read(stdout, item_sender))?;
            Ok(running)
        });
        match started {
            Ok(running) => Ok(Self {
                program,
                running,
                items,
                times,
                log,
                options: options.clone(),
                time_left,
            }),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                Err(Error::NotInstalled { program })
            }
            Err(cause) => Err(Error::Program { program, cause }),
        }
    }

    /// The next item, or none at the end of the output.
    pub fn next(&mut self) -> Result<Option<T>> {
        wait(&self.items, &mut self.time_left, &self.options)
    }

    /// The time of the next frame, which `ffmpeg` announces before it writes that.
    pub fn next_time(&mut self) -> Result<Option<i64>> {
        wait(&self.times, &mut self.time_left, &self.options)
    }

    /// Waits for the program to end, and tells what it found wrong.
    pub fn finish(&mut self) -> Result<()> {
        let log = wait(&self.log, &mut self.time_left, &self.options)?.unwrap_or_default();
        let status = self.exit_status()?;
        if let Some(complaint) = log.unknown_option() {
            let why = format!("{complaint} FFmpeg 5.1 or later is needed");
            return Err(self.failed(io::Error::other(why)));
        } else if is_stopped(status) {
            let why = format!("it was stopped ({status})");
            return Err(self.failed(io::Error::new(io::ErrorKind::Interrupted, why)));
        }
        match log.fault(&self.options.limits) {
            Some(fault) => Err(fault),
            None if status.success() => Ok(()),
            None => Err(log.failure(format!("{} ended with {status}", self.program.display()))),
        }
    }

    /// Its pipes are closed by now, so this takes a moment.
    fn exit_status(&mut self) -> Result<ExitStatus> {
        const PAUSE: Duration = Duration::from_micros(200);
        loop {
            if let Some(status) = self
                .running
                .child
                .try_wait()
                .map_err(|cause| self.failed(cause))?
            {
                return Ok(status);
            }
            let left = self.time_left.checked_sub(PAUSE);
            self.time_left = left.ok_or_else(|| self.options.limits.too_slow())?;
            thread::sleep(PAUSE);
        }
    }

    fn failed(&self, cause: io::Error) -> Error {
        let program = self.program.clone();
        Error::Program { program, cause }
    }
}

fn wait<T>(from: &Receiver<T>, time_left: &mut Duration, options: &Options) -> Result<Option<T>> {
    const BETWEEN_LOOKS: Duration = Duration::from_millis(20);
    while !options.watch.as_ref().is_some_and(|it| it.must_stop()) {
        let start = Instant::now();
        let received = from.recv_timeout(BETWEEN_LOOKS.min(*time_left));
        *time_left = time_left.saturating_sub(start.elapsed());
        match received {
            Ok(item) => return Ok(Some(item)),
            Err(RecvTimeoutError::Disconnected) => return Ok(None),
            Err(_) if time_left.is_zero() => return Err(options.limits.too_slow()),
            Err(_) => {}
        }
    }
    Err(Error::Stopped)
}

#[derive(Debug)]
struct Running {
    child: Child,
    /// Keeps the thread that started the child alive.
    _tie: mpsc::Sender<()>,
}

impl Drop for Running {
    fn drop(&mut self) {
        // Either fails only if the child is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Starts the program from the thread that reads its messages. Linux ties a child to the thread
/// that started it, and this one lasts until the child is reaped.
fn spawn(
    mut command: Command,
    listen: impl FnOnce(ChildStderr) + Send + 'static,
) -> io::Result<Running> {
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    #[cfg(target_os = "linux")]
    crate::linux::die_with_parent(&mut command);
    let (sender, started) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let (_tie, reaped) = mpsc::channel();
        let mut running = command.spawn().map(|child| Running { child, _tie });
        let stderr = running.as_mut().ok().and_then(|it| it.child.stderr.take());
        let _ = sender.send(running);
        if let Some(stderr) = stderr {
            listen(stderr);
        }
        let _ = reaped.recv();
    })?;
    started.recv().map_err(io::Error::other)?
}

/// Whether it was interrupted, terminated or killed, which is no fault of the video's. FFmpeg
/// catches the first two, and then ends with 255.
fn is_stopped(status: ExitStatus) -> bool {
    #[cfg(unix)]
    if let Some(1 | 2 | 9 | 15) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return true;
    }
    status.code() == Some(255)
}

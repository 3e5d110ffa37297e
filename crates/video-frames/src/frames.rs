//! The chosen frames, out of one run of `ffmpeg` after another.

use std::{
    collections::VecDeque,
    fmt,
    io::Read,
    num::NonZeroUsize,
    process::{ChildStdout, Command},
    sync::mpsc::SyncSender,
    time::Duration,
};

use crate::{Error, Video, command, error::Result, input::Input, pass::Pass, process::Process};

/// FFmpeg's decoders gain nothing from more, and each thread holds frames.
const MAX_THREADS: usize = 16;

/// One frame.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// Its number in the video, from 0.
    pub index: usize,
    /// Its upright pixels, row after row, with a byte for each of red, green and blue.
    pub rgb: Vec<u8>,
}

impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Frame({}, {} bytes)", self.index, self.rgb.len())
    }
}

/// The frames of [`Video::frames`]. It ends after an error, and dropping it ends the decoding.
///
/// As in torchcodec, a packet that gives no image stands for the next one that does.
#[derive(Debug)]
pub struct Frames<'a> {
    video: &'a Video,
    input: Input,
    threads: usize,
    /// The frames to come, rising.
    wanted: VecDeque<usize>,
    may_seek: bool,
    current: Option<Decoding>,
    /// A decoded frame that stands for the next one too, and its time.
    held: Option<(i64, Vec<u8>)>,
    time_left: Duration,
}

#[derive(Debug)]
struct Decoding {
    process: Process<Vec<u8>>,
    /// The last frame that it is for.
    last: usize,
    /// Whether it started with a seek, and has given no frame yet.
    has_only_sought: bool,
}

impl<'a> Frames<'a> {
    pub(crate) fn new(video: &'a Video, input: Input, wanted: Vec<usize>) -> Self {
        Self {
            video,
            input,
            threads: 0,
            wanted: wanted.into(),
            may_seek: true,
            current: None,
            held: None,
            time_left: video.options.limits.time(),
        }
    }

    /// Sets the number of FFmpeg's decoding threads, of which at most 16 are used. By default it
    /// chooses by the cores.
    #[must_use]
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        let threads = threads.get().min(MAX_THREADS);
        Self { threads, ..self }
    }

    /// The first of the wanted frames, which is at `index`.
    fn frame(&mut self, index: usize) -> Result<Frame> {
        let stream = &self.video.stream;
        let (time, rgb) = loop {
            match self.held.take() {
                Some(held) if held.0 >= stream.time(index) => break held,
                _ => self.held = self.decode(index)?,
            }
        };
        self.wanted.pop_front();
        if self
            .wanted
            .front()
            .is_some_and(|&next| stream.time(next) <= time)
        {
            self.held = Some((time, rgb.clone()));
        }
        self.current.take_if(|decoding| decoding.last <= index);
        Ok(Frame { index, rgb })
    }

    /// The next frame out of FFmpeg on the way to `index`, or none if that has to start again.
    fn decode(&mut self, index: usize) -> Result<Option<(i64, Vec<u8>)>> {
        let mut decoding = self.current.take().map_or_else(|| self.start(), Ok)?;
        let decoded = decoding.next();
        self.time_left = decoding.process.time_left;
        let time = self.video.stream.time(index);
        let has_missed = match &decoded {
            Ok((found, _)) => *found > time,
            Err(error) => matches!(error, Error::Damaged(_)),
        };
        // Some streams, such as those with intra refresh, give no image at once after a seek.
        if decoding.has_only_sought && has_missed {
            self.may_seek = false;
            return Ok(None);
        }
        let decoded = decoded?;
        decoding.has_only_sought = false;
        self.current = Some(decoding);
        Ok(Some(decoded))
    }

    fn start(&self) -> Result<Decoding> {
        let Video {
            stream, options, ..
        } = self.video;
        let pass = Pass::first(stream, self.wanted.iter().copied(), self.may_seek);
        let len = 3 * stream.area();
        let read = move |stdout, sender| read_frames(stdout, len, &sender);
        Ok(Decoding {
            process: Process::start(self.command(&pass)?, options, self.time_left, read)?,
            last: pass.last(),
            has_only_sought: pass.seek.is_some(),
        })
    }

    fn command(&self, pass: &Pass) -> Result<Command> {
        let Video {
            stream, options, ..
        } = self.video;
        let mut before = format!(
            "-nostdin -nostats -xerror -copyts -noautorotate -filter_threads 1 -threads {}",
            self.threads
        );
        if let Some(microseconds) = pass.seek_target(stream) {
            before += &format!(" -noaccurate_seek -seek_timestamp 1 -ss {microseconds}us");
        }
        if !stream.is_timed {
            // Each decoded frame gets its number for a time.
            before += " -r 1";
        }
        if stream.is_cropped {
            before += " -apply_cropping codec";
        }
        let before = Vec::from_iter(before.split(' ').map(String::from));
        let mut command =
            command::reading(options.ffmpeg(), &before, &self.input, &options.limits)?;
        command
            .args(["-map", &format!("0:{}", stream.index)])
            .args(["-vf", &pass.filters(stream), "-fps_mode", "passthrough"])
            .args(["-threads", "1", "-pix_fmt", "rgb24", "-avioflags", "direct"])
            .args(["-f", "rawvideo", "pipe:1"]);
        Ok(command)
    }
}

impl Decoding {
    /// The next frame, with its time.
    fn next(&mut self) -> Result<(i64, Vec<u8>)> {
        if let Some(rgb) = self.process.next()?
            && let Some(time) = self.process.next_time()?
        {
            return Ok((time, rgb));
        }
        self.process.finish()?;
        Err(Error::Damaged(
            "not all of its frames can be decoded".into(),
        ))
    }
}

/// Sends each whole frame of `len` bytes, while anyone listens.
fn read_frames(mut stdout: ChildStdout, len: u64, sender: &SyncSender<Vec<u8>>) {
    #[cfg(target_os = "linux")]
    crate::linux::widen(&stdout);
    loop {
        let mut rgb = Vec::with_capacity(len as usize);
        let read = stdout.by_ref().take(len).read_to_end(&mut rgb);
        if read.ok() != Some(len as usize) || sender.send(rgb).is_err() {
            return;
        }
    }
}

impl Iterator for Frames<'_> {
    type Item = Result<Frame>;

    fn next(&mut self) -> Option<Self::Item> {
        let index = *self.wanted.front()?;
        Some(self.frame(index).inspect_err(|_| self.wanted.clear()))
    }
}

//! The chosen frames, out of one run of `ffmpeg` after another.

use std::{
    fmt,
    io::Read,
    num::NonZeroUsize,
    process::{ChildStdout, Command},
    sync::mpsc::SyncSender,
    time::Duration,
    vec,
};

use crate::{
    Error, Video, command,
    error::Result,
    input::Input,
    passes::{self, Pass},
    process::Process,
};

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
/// Frames are told apart by their order. If one cannot be decoded, those after it come under the
/// wrong numbers before the error does, so trust them only once the iterator has ended well.
#[derive(Debug)]
pub struct Frames<'a> {
    video: &'a Video,
    input: Input,
    threads: usize,
    passes: vec::IntoIter<Pass>,
    current: Option<Decoding>,
    time_left: Duration,
}

#[derive(Debug)]
struct Decoding {
    process: Process<Vec<u8>>,
    /// The frames to come, the next one last.
    indices: Vec<usize>,
    /// A frame that the next one is the same as.
    repeated: Option<Vec<u8>>,
    /// Whether it started with a seek, and has given no frame yet.
    has_only_sought: bool,
}

impl<'a> Frames<'a> {
    pub(crate) fn new(video: &'a Video, input: Input, wanted: &[usize]) -> Self {
        Self {
            video,
            input,
            threads: 0,
            passes: passes::divide(&video.stream, wanted, &video.stream.key_times).into_iter(),
            current: None,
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

    fn advance(&mut self) -> Result<Option<Frame>> {
        let decoding = self.current.take().map(Ok);
        let decoding = decoding.or_else(|| self.passes.next().map(|pass| self.start(&pass)));
        let Some(mut decoding) = decoding.transpose()? else {
            return Ok(None);
        };
        let frame = decoding.next(self.video)?;
        if frame.is_some() && !decoding.indices.is_empty() {
            self.current = Some(decoding);
            return Ok(frame);
        }
        let finished = decoding.process.finish();
        self.time_left = decoding.process.time_left;
        match (frame, finished) {
            (None, Ok(()) | Err(Error::Damaged(_))) if decoding.has_only_sought => {
                self.stop_seeking(decoding.indices);
                self.advance()
            }
            (_, Err(error)) => Err(error),
            (None, Ok(())) => Err(Error::Damaged(
                "not all of its frames can be decoded".into(),
            )),
            (frame, Ok(())) => Ok(frame),
        }
    }

    /// Some streams, such as those with intra refresh, give no picture at once after a key frame.
    fn stop_seeking(&mut self, missed: Vec<usize>) {
        let later = self.passes.by_ref().flat_map(|pass| pass.indices());
        let wanted = Vec::from_iter(missed.into_iter().rev().chain(later));
        self.passes = passes::divide(&self.video.stream, &wanted, &[]).into_iter();
    }

    fn start(&self, pass: &Pass) -> Result<Decoding> {
        let mut indices = Vec::from_iter(pass.indices());
        let count = indices
            .chunk_by(|&a, &b| self.video.shows_the_same(a, b))
            .count();
        indices.reverse();
        let (limits, len) = (&self.video.options.limits, 3 * self.video.stream.area());
        let read = move |stdout, sender| read_frames(stdout, len, &sender);
        Ok(Decoding {
            process: Process::start(self.command(pass, count)?, limits, self.time_left, read)?,
            indices,
            repeated: None,
            has_only_sought: pass.seek.is_some(),
        })
    }

    fn command(&self, pass: &Pass, count: usize) -> Result<Command> {
        let Video {
            stream, options, ..
        } = self.video;
        let mut before = format!(
            "-nostdin -nostats -xerror -copyts -noautorotate -filter_threads 1 -threads {}",
            self.threads
        );
        if let Some(key) = pass.seek {
            // Rounded up, so that the key frame at or before it is the one meant.
            let microseconds = (stream.seconds(key) * 1e6).ceil();
            before += &format!(" -noaccurate_seek -seek_timestamp 1 -ss {microseconds}us");
        }
        if stream.is_cropped {
            before += " -apply_cropping codec";
        }
        let before = Vec::from_iter(before.split(' ').map(String::from));
        let mut command =
            command::reading(options.ffmpeg(), &before, &self.input, &options.limits)?;
        command
            .args(["-map", &format!("0:{}", stream.index)])
            .args(["-vf", &pass.filters(stream)])
            .args(["-fps_mode", "passthrough", "-frames:v", &count.to_string()])
            .args(["-threads", "1", "-pix_fmt", "rgb24", "-avioflags", "direct"])
            .args(["-f", "rawvideo", "pipe:1"]);
        Ok(command)
    }
}

impl Decoding {
    /// `None` if the output has ended too early.
    fn next(&mut self, video: &Video) -> Result<Option<Frame>> {
        let decoded = self.repeated.take().map(Ok);
        let Some(rgb) = decoded
            .or_else(|| self.process.next().transpose())
            .transpose()?
        else {
            return Ok(None);
        };
        let index = self
            .indices
            .pop()
            .expect("a pass is dropped with its last frame");
        let is_repeated = (self.indices.last()).is_some_and(|&it| video.shows_the_same(index, it));
        self.repeated = is_repeated.then(|| rgb.clone());
        self.has_only_sought = false;
        Ok(Some(Frame { index, rgb }))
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
        let advanced = self.advance();
        if advanced.is_err() {
            self.passes = Vec::new().into_iter();
        }
        advanced.transpose()
    }
}

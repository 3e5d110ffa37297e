use crate::{
    Error, Frames, Options, Source,
    error::Result,
    input::Stamp,
    probe::{Stream, probe},
};

/// A video whose packets have been counted. It holds no open file and no process.
#[derive(Debug)]
pub struct Video {
    source: Source,
    stamp: Stamp,
    pub(crate) stream: Stream,
    pub(crate) options: Options,
}

impl Video {
    /// Reads through the packets, which also finds a file that has been cut short.
    pub fn open(source: impl Into<Source>, options: &Options) -> Result<Self> {
        let (source, limits) = (source.into(), &options.limits);
        let stamp = source.stamp()?;
        match stamp.len {
            0 => Err(Error::Empty),
            len if len > limits.max_video_bytes => Err(limits.too_many_bytes()),
            _ => Ok(Self {
                stream: probe(&source.open()?, options)?,
                source,
                stamp,
                options: options.clone(),
            }),
        }
    }

    /// The number of frames, which is at least 1.
    pub fn frame_count(&self) -> usize {
        self.stream.times.len()
    }

    /// The seconds from the start of the first frame to the end of the last.
    pub fn duration(&self) -> f64 {
        self.stream.duration
    }

    /// The average number of frames in a second.
    pub fn fps(&self) -> f64 {
        self.frame_count() as f64 / self.duration()
    }

    /// The width of an upright frame.
    pub fn width(&self) -> u32 {
        self.upright()[0]
    }

    /// The height of an upright frame.
    pub fn height(&self) -> u32 {
        self.upright()[1]
    }

    /// Decodes the frames with these numbers, each once, in the order in which they are shown.
    pub fn frames(&self, indices: impl IntoIterator<Item = usize>) -> Result<Frames<'_>> {
        let (mut wanted, count) = (Vec::from_iter(indices), self.frame_count());
        wanted.sort_unstable();
        wanted.dedup();
        match wanted.last() {
            Some(&index) if index >= count => Err(Error::NoSuchFrame { index, count }),
            _ if self.source.stamp()? != self.stamp => Err(Error::Changed),
            _ => Ok(Frames::new(self, self.source.open()?, wanted)),
        }
    }

    fn upright(&self) -> [u32; 2] {
        match (self.stream.turns % 2, self.stream.width, self.stream.height) {
            (0, width, height) => [width, height],
            (_, width, height) => [height, width],
        }
    }
}

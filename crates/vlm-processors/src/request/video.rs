//! A video of a request, as a caller hands it in.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Length, shortened, variant};
use crate::{ImageSource, PixelRange, Sampling};

/// A video in a message.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VideoPart {
    /// Where it is.
    pub source: VideoSource,
    /// Its own `fps` or `num_frames`, which replace the processor's.
    pub sampling: Sampling,
    /// Its own bounds on a frame, which replace the processor's. For Qwen2-VL and Qwen2.5-VL.
    pub pixels: PixelRange,
    /// What is known of [`VideoSource::Frames`]. A file has its own.
    pub metadata: VideoMetadata,
    /// The keys that it came with which other libraries obey, and this one does not.
    pub(crate) unread: Vec<&'static str>,
}

impl VideoPart {
    /// The video at `source`, with no settings of its own.
    pub fn new(source: impl Into<VideoSource>) -> Self {
        Self {
            source: source.into(),
            sampling: Sampling::default(),
            pixels: PixelRange::default(),
            metadata: VideoMetadata::default(),
            unread: Vec::new(),
        }
    }
}

/// Where a video is.
#[derive(Clone)]
#[non_exhaustive]
pub enum VideoSource {
    /// A path or URL out of a request. Only the processor's [`MediaSource`](crate::MediaSource)
    /// may open it.
    Named(String),
    /// A file that the caller vouches for.
    File(PathBuf),
    /// The bytes of an MP4, WebM or other file.
    Encoded(Arc<[u8]>),
    /// Images of one size, which need no FFmpeg. As in transformers, pixels in memory are a whole
    /// video, which is sampled, and image files are frames that have been chosen already.
    Frames(Arc<[ImageSource]>),
    /// Nowhere, which is enough to render the prompt.
    Absent,
}

impl fmt::Debug for VideoSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => variant(f, "Named", shortened(name)),
            Self::File(path) => variant(f, "File", path),
            Self::Encoded(bytes) => variant(f, "Encoded", Length(bytes.len())),
            Self::Frames(all) => variant(f, "Frames", format_args!("{} frames", all.len())),
            Self::Absent => f.write_str("Absent"),
        }
    }
}

/// The video that frames are from, with the names of transformers' `VideoMetadata`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct VideoMetadata {
    /// Its frame rate. By default 24.
    pub fps: Option<f64>,
    /// Its length in seconds.
    pub duration: Option<f64>,
    /// The number of its frames, if only some are given.
    pub total_num_frames: Option<usize>,
    /// The number in it of each frame that is given. Those are then not sampled again.
    pub frames_indices: Option<Vec<usize>>,
}

impl From<PathBuf> for VideoSource {
    fn from(path: PathBuf) -> Self {
        Self::File(path)
    }
}

impl From<&Path> for VideoSource {
    fn from(path: &Path) -> Self {
        Self::File(path.into())
    }
}

impl From<Vec<u8>> for VideoSource {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Encoded(bytes.into())
    }
}

impl<T: Into<ImageSource>> FromIterator<T> for VideoSource {
    fn from_iter<I: IntoIterator<Item = T>>(frames: I) -> Self {
        Self::Frames(frames.into_iter().map(Into::into).collect())
    }
}

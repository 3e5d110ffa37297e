use encoding_core::ErrorKind;

use super::ImageError;
use crate::geometry::Size;

/// Why a video cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum VideoError {
    /// Its file cannot be read or decoded, or is over a limit.
    #[cfg(feature = "processor")]
    #[error("{0}")]
    File(#[from] video_frames::Error),
    /// What could be wrong with an image too: it cannot be found, or the model takes no frame of
    /// its size.
    #[error("{0}")]
    Image(#[from] ImageError),
    /// One of the images that it is given as cannot be used.
    #[error("{name}: {cause}")]
    Frame {
        /// That image's path or URL, else its number.
        name: String,
        /// Why not.
        #[source]
        cause: Box<ImageError>,
    },
    /// The request gives no video, or an empty list of frames.
    #[error("no video is given (path, url, video or base64)")]
    NoFrames,
    /// The images that it is given as differ in size.
    #[error("{name} is {size} but the first frame is {first}")]
    UnequalFrames {
        /// The first one that differs.
        name: String,
        /// Its size.
        size: Size,
        /// That of the first frame.
        first: Size,
    },
    /// Its metadata does not suit its frames.
    #[error("its video_metadata {0}")]
    Metadata(String),
    /// It is shorter than `num_frames`, and the model takes no frame twice.
    #[error("num_frames is {asked} but it has {count} frames")]
    TooFewFrames {
        /// `num_frames`.
        asked: u32,
        /// The frames that it has.
        count: usize,
    },
    /// More frames would be taken than `max_video_frames`.
    #[error(
        "{count} frames are over the limit of {limit}; take fewer with fps or num_frames, or raise max_video_frames"
    )]
    TooManyFrames {
        /// The frames that would be taken.
        count: usize,
        /// The limit in force.
        limit: u64,
    },
}

impl VideoError {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        #[cfg(feature = "processor")]
        use video_frames::Error::{Limit, NotInstalled, Program, TemporaryFile};
        match self {
            #[cfg(feature = "processor")]
            Self::File(cause) => match cause {
                Limit { name, .. } => ErrorKind::Limit(name),
                NotInstalled { .. } | Program { .. } | TemporaryFile(_) => ErrorKind::System,
                _ => ErrorKind::Media,
            },
            Self::Image(cause) => cause.kind(),
            Self::Frame { cause, .. } => cause.kind(),
            Self::UnequalFrames { .. } | Self::TooFewFrames { .. } => ErrorKind::Media,
            Self::NoFrames | Self::Metadata(_) => ErrorKind::Request,
            Self::TooManyFrames { .. } => ErrorKind::Limit("max_video_frames"),
        }
    }
}

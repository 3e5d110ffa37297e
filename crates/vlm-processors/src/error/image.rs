use std::io;

use encoding_core::ErrorKind;

use crate::geometry::{self, Size};

/// Why an image cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ImageError {
    /// The request names a file or URL, and the processor was given no source for those.
    #[error("a request may name files and URLs only if the processor has a media source")]
    NoMediaSource,
    /// It could not be read or fetched.
    #[error("{0}")]
    Read(#[from] io::Error),
    /// It is damaged, of an unknown format, or over a limit.
    #[error("{0}")]
    Pixels(#[from] pixel_ops::Error),
    /// The model takes no image of its size.
    #[error("{0}")]
    Geometry(#[from] geometry::Error),
    /// On its way to the model's size it would be larger than any image may be.
    #[error(
        "it would pass through a size of {size}, over the limit of {limit} pixels; raise max_image_pixels"
    )]
    TooLargeOnTheWay {
        /// That size.
        size: Size,
        /// The limit in force.
        limit: u64,
    },
    /// The request gives no image, or only its size.
    #[error("no image is given (path, url, image or base64)")]
    NoPixels,
    /// The file changed between planning and filling.
    #[error("it was {planned} when planned and is {found} now")]
    Changed {
        /// The size in the plan.
        planned: Size,
        /// The size decoded.
        found: Size,
    },
    /// The file changed after its [`Key`](crate::Key) was taken.
    #[error("it has changed since its key was taken")]
    Rewritten,
    /// It is in memory with floating-point samples.
    #[cfg(feature = "image")]
    #[error("its samples are floats; convert it to 8 or 16 bits")]
    FloatSamples,
}

impl ImageError {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        use {io::ErrorKind as Io, pixel_ops::Error as Pixels};
        match self {
            Self::Read(cause) => match cause.kind() {
                Io::FileTooLarge => ErrorKind::Limit("max_image_bytes"),
                Io::OutOfMemory => ErrorKind::System,
                Io::TimedOut
                | Io::ConnectionRefused
                | Io::ConnectionReset
                | Io::ConnectionAborted
                | Io::NotConnected
                | Io::HostUnreachable
                | Io::NetworkUnreachable
                | Io::NetworkDown => ErrorKind::Network,
                _ => ErrorKind::Media,
            },
            Self::Pixels(Pixels::Limit { field, .. }) => ErrorKind::Limit(field),
            Self::Pixels(Pixels::OutOfMemory { .. }) => ErrorKind::System,
            // A plan makes the views and the buffers.
            Self::Pixels(Pixels::OutputLength { .. } | Pixels::Layout { .. }) => {
                ErrorKind::Internal
            }
            Self::TooLargeOnTheWay { .. } => ErrorKind::Limit("max_image_pixels"),
            Self::NoPixels => ErrorKind::Request,
            #[cfg(feature = "image")]
            Self::FloatSamples => ErrorKind::Media,
            Self::NoMediaSource
            | Self::Pixels(_)
            | Self::Geometry(_)
            | Self::Changed { .. }
            | Self::Rewritten => ErrorKind::Media,
        }
    }
}

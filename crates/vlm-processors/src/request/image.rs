//! An image of a request, as a caller hands it in.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

use pixel_ops::{Image, Size};

use super::{Length, shortened, variant};
use crate::PixelRange;

/// An image in a message.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ImagePart {
    /// Where it is.
    pub source: ImageSource,
    /// Its own bounds, which replace the processor's.
    pub pixels: PixelRange,
    /// Whether it came with OpenAI's `detail: "low"`.
    pub(crate) is_low_detail: bool,
    /// The `path` that came with its bytes.
    pub(crate) former_path: Option<String>,
}

impl ImagePart {
    /// The image at `source`, with no bounds of its own.
    pub fn new(source: impl Into<ImageSource>) -> Self {
        Self {
            source: source.into(),
            pixels: PixelRange::default(),
            is_low_detail: false,
            former_path: None,
        }
    }
}

/// Where an image is.
#[derive(Clone)]
#[non_exhaustive]
pub enum ImageSource {
    /// A path or URL out of a request. Only the processor's [`MediaSource`](crate::MediaSource)
    /// may open it.
    Named(String),
    /// A file that the caller vouches for.
    File(PathBuf),
    /// The bytes of a JPEG, PNG or other file.
    Encoded(Arc<[u8]>),
    /// Upright pixels.
    Decoded(Arc<Image<'static>>),
    /// The upright size alone, which is enough for a plan.
    Size(Size),
    /// Nowhere, which is enough to render the prompt.
    Absent,
    /// Upright pixels of the `image` crate, taken as a PNG file of them would be.
    #[cfg(feature = "image")]
    Dynamic(Arc<::image::DynamicImage>),
}

impl ImageSource {
    /// Its path or URL, if it has one.
    pub(super) fn name(&self) -> Option<String> {
        match self {
            Self::Named(name) => Some(shortened(name)),
            Self::File(path) => Some(path.display().to_string()),
            _ => None,
        }
    }

    /// Whether it is pixels, or stands for them, and is not a file.
    pub(super) fn is_in_memory(&self) -> bool {
        !matches!(self, Self::Named(_) | Self::File(_) | Self::Encoded(_))
    }
}

impl fmt::Debug for ImageSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => variant(f, "Named", shortened(name)),
            Self::File(path) => variant(f, "File", path),
            Self::Encoded(bytes) => variant(f, "Encoded", Length(bytes.len())),
            Self::Decoded(image) => variant(f, "Decoded", image),
            Self::Size(size) => variant(f, "Size", size),
            Self::Absent => f.write_str("Absent"),
            #[cfg(feature = "image")]
            Self::Dynamic(it) => {
                variant(f, "Dynamic", format_args!("{}x{}", it.width(), it.height()))
            }
        }
    }
}

impl From<PathBuf> for ImageSource {
    fn from(path: PathBuf) -> Self {
        Self::File(path)
    }
}

impl From<&Path> for ImageSource {
    fn from(path: &Path) -> Self {
        Self::File(path.into())
    }
}

impl From<Vec<u8>> for ImageSource {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Encoded(bytes.into())
    }
}

impl From<&[u8]> for ImageSource {
    fn from(bytes: &[u8]) -> Self {
        Self::Encoded(bytes.into())
    }
}

impl From<Image<'static>> for ImageSource {
    fn from(image: Image<'static>) -> Self {
        Self::Decoded(image.into())
    }
}

impl From<Size> for ImageSource {
    fn from(size: Size) -> Self {
        Self::Size(size)
    }
}

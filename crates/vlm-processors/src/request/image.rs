//! An image of a request: where it is, then its size, then its pixels.

use std::{
    borrow::Cow,
    fs::{self, File},
    io::{self, BufReader, Read},
    path::{Path, PathBuf},
    sync::Arc,
};

use pixel_ops::{Image, Size, Source};

use super::{Media, MediaSource, shortened};
use crate::{
    Options, PixelRange,
    error::{Error, ImageError, Result},
};

/// A picture in a message.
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
    /// The picture at `source`, with no bounds of its own.
    pub fn new(source: impl Into<ImageSource>) -> Self {
        Self {
            source: source.into(),
            pixels: PixelRange::default(),
            is_low_detail: false,
            former_path: None,
        }
    }
}

/// Where a picture is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ImageSource {
    /// A path or URL out of a request. Only the processor's [`MediaSource`] may open it.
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

/// An image that has been found and measured. A file stays on disk until its pixels are wanted.
#[derive(Clone, Debug)]
pub(crate) struct Picture {
    pub name: String,
    pub size: Size,
    pub pixels: PixelRange,
    source: ImageSource,
}

impl Picture {
    pub fn open(
        part: &ImagePart,
        index: usize,
        media: Option<&dyn MediaSource>,
        options: &Options,
    ) -> Result<Self> {
        let name = (part.source.name()).unwrap_or_else(|| format!("image [{index}]"));
        Self::named(name.clone(), part, media, options)
            .map_err(|cause| Error::Image { name, cause })
    }

    pub(super) fn named(
        name: String,
        part: &ImagePart,
        media: Option<&dyn MediaSource>,
        options: &Options,
    ) -> Result<Self, ImageError> {
        let (source, size) = locate(&part.source, media, &options.limits.image)?;
        Ok(Self {
            name,
            size,
            pixels: part.pixels,
            source,
        })
    }

    pub(super) fn is_in_memory(&self) -> bool {
        self.source.is_in_memory()
    }

    /// Brings a file into memory, and decodes nothing yet.
    pub fn read<'a>(&'a self, options: &'a Options) -> Result<Contents<'a>, ImageError> {
        let data = match &self.source {
            ImageSource::Decoded(image) => Data::Decoded(image.view()),
            #[cfg(feature = "image")]
            ImageSource::Dynamic(it) => Data::Decoded(super::dynamic::pixels(it, options.alpha)?),
            ImageSource::Encoded(bytes) => Data::Encoded(Cow::Borrowed(bytes)),
            ImageSource::File(path) => {
                // One byte over the limit is enough for the decoder to refuse a file that grew.
                let most = options.limits.image.max_image_bytes.saturating_add(1);
                let mut file = open_regular(path)?.take(most);
                let mut bytes = Vec::new();
                bytes
                    .try_reserve(file.get_ref().metadata()?.len().min(most) as usize)
                    .map_err(io::Error::from)?;
                file.read_to_end(&mut bytes)?;
                Data::Encoded(bytes.into())
            }
            _ => return Err(ImageError::NoPixels),
        };
        Ok(Contents {
            data,
            planned: self.size,
            options,
        })
    }

    pub fn refuse(&self, cause: impl Into<ImageError>) -> Error {
        Error::Image {
            name: self.name.clone(),
            cause: cause.into(),
        }
    }
}

/// An image in memory, which its [`Source`] borrows.
pub(crate) struct Contents<'a> {
    data: Data<'a>,
    planned: Size,
    options: &'a Options,
}

enum Data<'a> {
    Encoded(Cow<'a, [u8]>),
    Decoded(Image<'a>),
}

impl<'a> Contents<'a> {
    pub(super) fn decoded(image: Image<'a>, options: &'a Options) -> Self {
        Self {
            planned: image.size(),
            data: Data::Decoded(image),
            options,
        }
    }

    pub fn open(&self) -> Result<Source<'_>, ImageError> {
        let Options { alpha, limits, .. } = self.options;
        let source = match &self.data {
            Data::Encoded(bytes) => Source::open(bytes, *alpha, &limits.image)?,
            Data::Decoded(image) => Source::from(image),
        };
        match (self.planned, source.size()) {
            (planned, found) if found == planned => Ok(source),
            (planned, found) => Err(ImageError::Changed { planned, found }),
        }
    }
}

fn locate(
    source: &ImageSource,
    media: Option<&dyn MediaSource>,
    limits: &pixel_ops::Limits,
) -> Result<(ImageSource, Size), ImageError> {
    let size = match source {
        ImageSource::Named(name) => {
            let found = match media
                .ok_or(ImageError::NoMediaSource)?
                .resolve(name, limits.max_image_bytes)?
            {
                Media::File(path) => path.into(),
                Media::Bytes(bytes) => bytes.into(),
            };
            return locate(&found, None, limits);
        }
        ImageSource::File(path) => {
            pixel_ops::probe_reader(BufReader::new(open_regular(path)?), limits)?.size
        }
        ImageSource::Encoded(bytes) => pixel_ops::probe(bytes, limits)?.size,
        ImageSource::Decoded(image) => image.size(),
        #[cfg(feature = "image")]
        ImageSource::Dynamic(image) => super::dynamic::size(image)?,
        ImageSource::Size(size) => *size,
        ImageSource::Absent => return Err(ImageError::NoPixels),
    };
    limits.check_pixels(size)?;
    Ok((source.clone(), size))
}

/// Opening a pipe or a device could wait for ever, and neither can be read twice.
fn open_regular(path: &Path) -> io::Result<File> {
    if fs::metadata(path)?.is_file() {
        File::open(path)
    } else {
        Err(io::Error::other("not a regular file"))
    }
}

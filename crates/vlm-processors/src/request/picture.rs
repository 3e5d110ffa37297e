//! An image that has been found: its size, then its digest or its pixels.

use std::{
    borrow::Cow,
    fs::{self, File},
    io::{self, BufReader, Read},
    path::Path,
};

use blake3::Hash;
use pixel_ops::{Alpha, Image, Size, Source};
use video_frames::Watch;

use super::{
    digest::{Digest, tagged},
    gather::Gathered,
};
use crate::{
    ImagePart, ImageSource, Options, PixelRange, Processor,
    error::{Error, ImageError, Result},
};

/// An image that has been found and measured. A file stays on disk until its pixels are wanted.
#[derive(Clone, Debug)]
pub(crate) struct Picture {
    pub name: String,
    pub size: Size,
    pub pixels: PixelRange,
    source: ImageSource,
    alpha: Alpha,
    digest: Digest,
}

impl Picture {
    pub fn open(
        part: &ImagePart,
        index: usize,
        gathered: &Gathered,
        options: &Options,
    ) -> Result<Self> {
        let name = (part.source.name()).unwrap_or_else(|| format!("image [{index}]"));
        Self::named(name.clone(), part, gathered, options)
            .map_err(|cause| Error::Image { name, cause })
    }

    pub(super) fn named(
        name: String,
        part: &ImagePart,
        gathered: &Gathered,
        options: &Options,
    ) -> Result<Self, ImageError> {
        let (source, size) = locate(&part.source, gathered, &options.limits.image)?;
        Ok(Self {
            name,
            size,
            pixels: part.pixels,
            source,
            alpha: options.alpha,
            digest: Digest::default(),
        })
    }

    pub(super) fn is_in_memory(&self) -> bool {
        self.source.is_in_memory()
    }

    /// A hash of all that decides its pixels, or `None` for a bare size.
    pub fn digest(&self) -> Result<Option<Hash>, ImageError> {
        let of_file = |hash| tagged(&format!("file, alpha {}", self.alpha), hash);
        let of_pixels = |image: &Image| tagged("pixels", self.digest.of_bytes(image.as_bytes()));
        Ok(Some(match &self.source {
            ImageSource::File(path) => of_file(self.digest.of_file(path)?),
            ImageSource::Encoded(bytes) => of_file(self.digest.of_bytes(bytes)),
            ImageSource::Decoded(image) => of_pixels(image),
            #[cfg(feature = "image")]
            ImageSource::Dynamic(it) => of_pixels(&super::dynamic::pixels(it, self.alpha)?),
            _ => return Ok(None),
        }))
    }

    /// Brings a file into memory, and decodes nothing yet.
    pub fn read<'a>(&'a self, processor: &'a Processor) -> Result<Contents<'a>, ImageError> {
        let limits = &processor.options().limits.image;
        let data = match &self.source {
            ImageSource::Decoded(image) => Data::Decoded(image.view()),
            #[cfg(feature = "image")]
            ImageSource::Dynamic(it) => Data::Decoded(super::dynamic::pixels(it, self.alpha)?),
            ImageSource::Encoded(bytes) => Data::Encoded(Cow::Borrowed(bytes), self.alpha),
            ImageSource::File(path) => {
                // One byte over the limit is enough for the decoder to refuse a file that grew.
                let most = limits.max_image_bytes.saturating_add(1);
                let mut file = open_regular(path)?.take(most);
                let mut bytes = Vec::new();
                bytes
                    .try_reserve(file.get_ref().metadata()?.len().min(most) as usize)
                    .map_err(io::Error::from)?;
                file.read_to_end(&mut bytes)?;
                if self.digest.disagrees_with(&bytes) {
                    return Err(ImageError::Rewritten);
                }
                Data::Encoded(bytes.into(), self.alpha)
            }
            _ => return Err(ImageError::NoPixels),
        };
        Ok(Contents {
            data,
            planned: self.size,
            processor,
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
    processor: &'a Processor,
}

enum Data<'a> {
    Encoded(Cow<'a, [u8]>, Alpha),
    Decoded(Image<'a>),
}

impl<'a> Contents<'a> {
    pub(super) fn decoded(image: Image<'a>, processor: &'a Processor) -> Self {
        Self {
            planned: image.size(),
            data: Data::Decoded(image),
            processor,
        }
    }

    pub fn open(&self) -> Result<Source<'_>, ImageError> {
        let (limits, cancel) = (&self.processor.options().limits, &self.processor.cancel);
        let source = match &self.data {
            Data::Encoded(bytes, alpha) => Source::open(bytes, *alpha, &limits.image)?,
            Data::Decoded(image) => Source::from(image),
        };
        match (self.planned, source.size()) {
            (planned, found) if found == planned => Ok(source.watched(|| cancel.must_stop())),
            (planned, found) => Err(ImageError::Changed { planned, found }),
        }
    }
}

fn locate(
    source: &ImageSource,
    gathered: &Gathered,
    limits: &pixel_ops::Limits,
) -> Result<(ImageSource, Size), ImageError> {
    let size = match source {
        ImageSource::Named(name) => {
            let found = gathered.get(name.as_str());
            return locate(found.ok_or(ImageError::NoMediaSource)?, gathered, limits);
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
pub(super) fn open_regular(path: &Path) -> io::Result<File> {
    if fs::metadata(path)?.is_file() {
        File::open(path)
    } else {
        Err(io::Error::other("not a regular file"))
    }
}

//! An image that has been found: its size, then its digest or its pixels.

use std::{
    borrow::Cow,
    io::{self, BufReader, Read},
    sync::{Arc, OnceLock},
};

use blake3::Hash;
use pixel_ops::{Alpha, Image, Size, Source};
use video_frames::Watch;

use super::{
    found::{Found, open_regular, tagged},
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
    origin: Origin,
    alpha: Alpha,
}

#[derive(Clone, Debug)]
enum Origin {
    File(Found),
    /// Pixels with their hash, once that is taken; or a bare size.
    Memory(ImageSource, Arc<OnceLock<Hash>>),
}

impl Picture {
    pub(super) fn open(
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
        let (origin, size) = locate(&part.source, gathered, &options.limits.image)?;
        Ok(Self {
            name,
            size,
            pixels: part.pixels,
            origin,
            alpha: options.alpha,
        })
    }

    pub(super) fn is_in_memory(&self) -> bool {
        matches!(self.origin, Origin::Memory(..))
    }

    /// A hash of all that decides its pixels, or `None` for a bare size.
    pub fn digest(&self) -> Result<Option<Hash>, ImageError> {
        let hash = match &self.origin {
            Origin::File(file) => {
                return Ok(Some(tagged(
                    &format!("file, alpha {}", self.alpha),
                    file.hash()?,
                )));
            }
            Origin::Memory(ImageSource::Size(_), _) => return Ok(None),
            Origin::Memory(source, hash) => match hash.get() {
                Some(known) => known,
                None => {
                    let image = self.pixels_of(source)?;
                    hash.get_or_init(|| blake3::hash(image.as_bytes()))
                }
            },
        };
        Ok(Some(tagged("pixels", *hash)))
    }

    fn pixels_of<'a>(&self, source: &'a ImageSource) -> Result<Image<'a>, ImageError> {
        match source {
            ImageSource::Decoded(image) => Ok(image.view()),
            #[cfg(feature = "image")]
            ImageSource::Dynamic(image) => super::dynamic::pixels(image, self.alpha),
            _ => Err(ImageError::NoPixels),
        }
    }

    /// Brings a file into memory, and decodes nothing yet.
    pub fn read<'a>(&'a self, processor: &'a Processor) -> Result<Contents<'a>, ImageError> {
        let max_bytes = processor.options().limits.image.max_image_bytes;
        let data = match &self.origin {
            Origin::File(file) => Data::Encoded(whole(file, max_bytes)?, self.alpha),
            Origin::Memory(source, _) => Data::Decoded(self.pixels_of(source)?),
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
) -> Result<(Origin, Size), ImageError> {
    let in_file = |file: Found| {
        let header = match file.bytes() {
            Ok(bytes) => pixel_ops::probe(bytes, limits)?,
            Err(path) => pixel_ops::probe_reader(BufReader::new(open_regular(path)?), limits)?,
        };
        Ok((Origin::File(file), header.size))
    };
    let size = match source {
        ImageSource::Named(name) => {
            let file = gathered.get(name.as_str());
            return in_file(file.ok_or(ImageError::NoMediaSource)?.clone());
        }
        ImageSource::File(path) => return in_file(Found::on_disk(path)),
        ImageSource::Encoded(bytes) => return in_file(Found::given(bytes)),
        ImageSource::Decoded(image) => image.size(),
        #[cfg(feature = "image")]
        ImageSource::Dynamic(image) => super::dynamic::size(image)?,
        ImageSource::Size(size) => *size,
        ImageSource::Absent => return Err(ImageError::NoPixels),
    };
    limits.check_pixels(size)?;
    Ok((Origin::Memory(source.clone(), Arc::default()), size))
}

fn whole(found: &Found, max_bytes: u64) -> Result<Cow<'_, [u8]>, ImageError> {
    let path = match found.bytes() {
        Ok(bytes) => return Ok(bytes.into()),
        Err(path) => path,
    };
    // One byte over the limit is enough for the decoder to refuse a file that grew.
    let most = max_bytes.saturating_add(1);
    let (mut file, mut bytes) = (open_regular(path)?.take(most), Vec::new());
    bytes
        .try_reserve(file.get_ref().metadata()?.len().min(most) as usize)
        .map_err(io::Error::from)?;
    file.read_to_end(&mut bytes)?;
    match found.is_hashed_unlike(&bytes) {
        true => Err(ImageError::Rewritten),
        false => Ok(bytes.into()),
    }
}

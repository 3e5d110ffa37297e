//! The first page of a TIFF, a strip or a tile at a time.

mod jpeg;
mod samples;

use std::borrow::Cow;
use std::io::{Cursor, Read, Seek};

use tiff::TiffError;
use tiff::decoder::Decoder;
use tiff::tags::Tag;

use self::jpeg::JpegChunks;
use self::samples::SampleChunks;
use super::{Fault, Orientation, Stored, metadata};
use crate::buffer::copied;
use crate::{Alpha, Limits, Size, zeroed};

const XMP: Tag = Tag::Unknown(700);
const JPEG_COMPRESSION: u16 = 7;

/// The values of `Tag::PhotometricInterpretation`.
mod photometric {
    pub const WHITE_IS_ZERO: u16 = 0;
    pub const BLACK_IS_ZERO: u16 = 1;
    pub const RGB: u16 = 2;
    pub const PALETTE: u16 = 3;
    pub const CMYK: u16 = 5;
    pub const YCBCR: u16 = 6;
}

type Page<'a> = Decoder<Cursor<Cow<'a, [u8]>>>;

pub(super) fn header(reader: impl Read + Seek, limits: &Limits) -> Result<Stored, Fault> {
    let mut page = Decoder::new(reader)?;
    let (width, height) = page.dimensions()?;
    // A tile may be larger than its picture.
    let (tile_width, tile_height) = page.chunk_dimensions();
    if page.image_ifd().find_entry(Tag::TileWidth).is_some() {
        limits.check_pixels(Size::new(tile_width, tile_height))?;
    }
    let mut code = page.find_tag_unsigned(Tag::Orientation).ok().flatten();
    if let (None, Some(entry)) = (code, page.image_ifd().find_entry(XMP)) {
        limits.check_metadata(entry.count())?;
        let mut xmp = zeroed(entry.count() as usize)?;
        code = page
            .image_ifd()
            .find_tag_bytes(XMP, &mut xmp, 0)
            .ok()
            .and_then(|_| metadata::xmp_code(&xmp));
    }
    Ok(Stored {
        size: Size::new(width, height),
        orientation: Orientation::from_code(code.unwrap_or(1)),
    })
}

pub(super) fn pixels(
    bytes: &[u8],
    size: Size,
    alpha: Alpha,
    limits: &Limits,
) -> Result<Vec<u8>, Fault> {
    let (mut page, photometric) = open(bytes)?;
    if page.find_tag_unsigned(Tag::Compression)? == Some(JPEG_COMPRESSION) {
        let chunks = JpegChunks::new(&mut page, bytes, photometric, limits)?;
        assemble(&mut page, size, |_, index, rows| chunks.read(index, rows))
    } else {
        let mut chunks = SampleChunks::new(&mut page, size, photometric, alpha)?;
        assemble(&mut page, size, |page, index, rows| {
            chunks.read(page, index, rows)
        })
    }
}

/// The decoder, made to read what it otherwise would not, and the photometric interpretation.
fn open(bytes: &[u8]) -> Result<(Page<'_>, u16), Fault> {
    // The decoder makes room for as many values as a tag claims, up to `decoding_buffer_size`.
    // The pixels go to our own buffers, and a strip may be as long as the file.
    let mut limits = tiff::decoder::Limits::default();
    limits.intermediate_buffer_size = usize::MAX;
    let open =
        |bytes| Ok::<_, Fault>(Decoder::new(Cursor::new(bytes))?.with_limits(limits.clone()));
    let mut page = open(Cow::Borrowed(bytes))?;
    let photometric = page.get_tag_unsigned(Tag::PhotometricInterpretation)?;
    // It refuses palettes, but reads their indices when they are called grey.
    if photometric == photometric::PALETTE {
        let tag = metadata::find_tag(bytes, Tag::PhotometricInterpretation.to_u16());
        let mut changed = copied(bytes)?;
        changed[tag
            .ok_or(Fault::unsupported("a palette in a BigTIFF"))?
            .low_byte] = photometric::BLACK_IS_ZERO as u8;
        page = open(Cow::Owned(changed))?;
    }
    Ok((page, photometric))
}

/// Has `read` fill the RGB rows of each strip or tile, given its number.
fn assemble(
    page: &mut Page,
    size: Size,
    mut read: impl FnMut(
        &mut Page,
        u32,
        &mut dyn ExactSizeIterator<Item = &mut [u8]>,
    ) -> Result<(), Fault>,
) -> Result<Vec<u8>, Fault> {
    let (chunk_width, chunk_height) = page.chunk_dimensions();
    let (stride, chunk_stride) = (
        3 * size.width as usize,
        3 * chunk_width.min(size.width) as usize,
    );
    let mut rgb = zeroed(size.values(3)?)?;
    let mut index = 0;
    for band in rgb.chunks_mut(stride * chunk_height.min(size.height) as usize) {
        for left in (0..stride).step_by(chunk_stride) {
            let columns = left..stride.min(left + chunk_stride);
            read(
                page,
                index,
                &mut band
                    .chunks_exact_mut(stride)
                    .map(|row| &mut row[columns.clone()]),
            )?;
            index += 1;
        }
    }
    Ok(rgb)
}

impl From<TiffError> for Fault {
    fn from(error: TiffError) -> Self {
        match error {
            TiffError::IoError(error) => error.into(),
            TiffError::UnsupportedError(feature) => Self::unsupported(feature),
            _ => Self::damaged(error),
        }
    }
}

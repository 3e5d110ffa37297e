//! The first page of a TIFF, a strip or a tile at a time.
//!
//! [`Page::read`] is the only reader of tags, and both probing and decoding start with it. So what
//! is left for decoding to reject is damage inside the strips or tiles.

mod chunks;
mod compression;
mod directory;
mod fax;
mod jpeg;
mod layout;
mod samples;

use std::io::{Cursor, Read, Seek};

use self::chunks::Chunks;
use self::compression::Compression;
use self::directory::{Directory, Tag};
use self::jpeg::Streams;
use self::layout::Layout;
use self::samples::Samples;
use super::{Fault, Orientation, Stored, metadata};
use crate::{Alpha, Limits, Size, zeroed};

const UNCOMPRESSED: u32 = 1;
const GROUP_3: u32 = 3;
const JPEG: u32 = 7;

/// The parts of the image's RGB rows that one strip or tile covers.
type Rows<'a, 'b> = &'a mut dyn ExactSizeIterator<Item = &'b mut [u8]>;

/// A page whose tags describe something that can be decoded.
struct Page {
    size: Size,
    layout: Layout,
    coding: Coding,
    chunks: Chunks,
}

enum Coding {
    Samples(Samples),
    Jpeg(Streams),
}

impl Page {
    fn read(
        tags: &mut Directory<impl Read + Seek>,
        alpha: Alpha,
        limits: &Limits,
    ) -> Result<Self, Fault> {
        let size = Size::new(tags.side(Tag::ImageWidth)?, tags.side(Tag::ImageLength)?);
        limits.check_pixels(size)?;
        let layout = Layout::read(tags)?;
        let code = tags.number(Tag::Compression)?.unwrap_or(UNCOMPRESSED);
        let coding = match code {
            JPEG => Coding::Jpeg(Streams::read(tags, &layout)?),
            _ => {
                let t4_options = match code {
                    GROUP_3 => tags.number(Tag::T4Options)?.unwrap_or(0),
                    _ => 0,
                };
                let compression = Compression::new(code, t4_options)?;
                Coding::Samples(Samples::read(tags, compression, &layout, alpha)?)
            }
        };
        let chunks = Chunks::read(tags, size, &layout, code != UNCOMPRESSED, limits)?;
        if let Coding::Jpeg(streams) = &coding {
            streams.check_first(tags, size, &chunks, limits)?;
        }
        Ok(Self {
            size,
            layout,
            coding,
            chunks,
        })
    }
}

pub(super) fn header(reader: impl Read + Seek, limits: &Limits) -> Result<Stored, Fault> {
    let mut tags = Directory::read(reader)?;
    let size = Page::read(&mut tags, Alpha::Drop, limits)?.size;
    let mut code = tags.number(Tag::Orientation).ok().flatten();
    if code.is_none() {
        limits.check_metadata(tags.count(Tag::Xmp))?;
        code = metadata::xmp_code(&tags.bytes(Tag::Xmp).unwrap_or_default());
    }
    Ok(Stored {
        size,
        orientation: Orientation::from_code(code.unwrap_or(1)),
    })
}

pub(super) fn pixels(
    bytes: &[u8],
    size: Size,
    alpha: Alpha,
    limits: &Limits,
) -> Result<Vec<u8>, Fault> {
    let page = Page::read(&mut Directory::read(Cursor::new(bytes))?, alpha, limits)?;
    match page.coding {
        Coding::Samples(samples) => samples.pixels(bytes, size, &page.layout, &page.chunks),
        Coding::Jpeg(streams) => streams.pixels(bytes, size, &page.chunks, limits),
    }
}

/// Has `read` fill the RGB rows of each strip or tile, given its number.
fn assemble(
    size: Size,
    chunk: Size,
    mut read: impl FnMut(usize, Rows) -> Result<(), Fault>,
) -> Result<Vec<u8>, Fault> {
    let stride = 3 * size.width as usize;
    let chunk_stride = 3 * chunk.width.min(size.width) as usize;
    let mut rgb = zeroed(size.values(3)?)?;
    let mut index = 0;
    for band in rgb.chunks_mut(stride * chunk.height.min(size.height) as usize) {
        for left in (0..stride).step_by(chunk_stride) {
            let columns = left..stride.min(left + chunk_stride);
            let rows = band.chunks_exact_mut(stride);
            read(index, &mut rows.map(|row| &mut row[columns.clone()]))?;
            index += 1;
        }
    }
    Ok(rgb)
}

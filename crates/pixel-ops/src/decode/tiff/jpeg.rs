//! Strips and tiles that are JPEG streams, which go to the decoder that matches Pillow's.

use std::io::Cursor;

use tiff::decoder::ChunkType;
use tiff::tags::Tag;

use super::{Page, photometric};
use crate::decode::{Fault, jpeg};
use crate::{Limits, Size};

pub(super) struct JpegChunks<'a> {
    file: &'a [u8],
    offsets: Vec<u64>,
    lengths: Vec<u64>,
    /// What each stream lacks: the shared tables, and a word on its colour space.
    preamble: Vec<u8>,
    /// The most that a stream may hold.
    chunk: Size,
    limits: &'a Limits,
}

impl<'a> JpegChunks<'a> {
    pub fn new(
        page: &mut Page,
        file: &'a [u8],
        photometric: u16,
        limits: &'a Limits,
    ) -> Result<Self, Fault> {
        let samples = page
            .find_tag_unsigned::<u16>(Tag::SamplesPerPixel)?
            .unwrap_or(1);
        let planar = page.find_tag_unsigned::<u16>(Tag::PlanarConfiguration)? == Some(2);
        let transform = match (photometric, samples) {
            (photometric::BLACK_IS_ZERO, 1) => 0,
            (photometric::RGB, 3) if !planar => 0,
            (photometric::YCBCR, 3) if !planar => 1,
            _ => {
                return Err(Fault::unsupported(
                    "JPEG compression of other than grey, RGB or YCbCr",
                ));
            }
        };
        let mut preamble = b"\xff\xd8\xff\xee\0\x0eAdobe\0\x64\0\0\0\0".to_vec();
        preamble.push(transform);
        if let Some(entry) = page.image_ifd().find_entry(Tag::JPEGTables) {
            // Every stream parses them again. All the tables that JPEG allows take under 4 KiB.
            if entry.count() > 1 << 12 {
                return Err(Fault::damaged(format_args!(
                    "its JPEG tables take {} bytes",
                    entry.count()
                )));
            }
            if let [0xff, 0xd8, tables @ .., 0xff, 0xd9] = &*page.get_tag_u8_vec(Tag::JPEGTables)? {
                preamble.extend(tables);
            }
        }
        let (offsets, lengths) = match page.get_chunk_type() {
            ChunkType::Strip => (Tag::StripOffsets, Tag::StripByteCounts),
            ChunkType::Tile => (Tag::TileOffsets, Tag::TileByteCounts),
        };
        let (offsets, lengths) = (
            page.get_tag_u64_vec(offsets)?,
            page.get_tag_u64_vec(lengths)?,
        );
        // Streams that overlap could make the work grow with the square of the file.
        if lengths
            .iter()
            .fold(0_u64, |sum, &len| sum.saturating_add(len))
            > file.len() as u64
        {
            return Err(Fault::Truncated);
        }
        let (width, height) = page.chunk_dimensions();
        Ok(Self {
            file,
            offsets,
            lengths,
            preamble,
            chunk: Size::new(width, height),
            limits,
        })
    }

    pub fn read(
        &self,
        index: u32,
        rows: &mut dyn ExactSizeIterator<Item = &mut [u8]>,
    ) -> Result<(), Fault> {
        let stream = [
            &self.preamble,
            self.data(index as usize).ok_or(Fault::Truncated)?,
        ]
        .concat();
        let size = jpeg::header(Cursor::new(&stream), self.limits)?.size;
        self.limits.check_pixels(size)?;
        if size.width != self.chunk.width
            || !(rows.len() as u32..=self.chunk.height).contains(&size.height)
        {
            return Err(Fault::damaged(format_args!(
                "a piece of {} holds a JPEG of {size}",
                self.chunk
            )));
        }
        let pixels = jpeg::rgb(&stream, size, self.limits)?;
        for (row, pixels) in rows.zip(pixels.chunks_exact(3 * size.width as usize)) {
            row.copy_from_slice(&pixels[..row.len()]);
        }
        Ok(())
    }

    /// A stream without its start marker.
    fn data(&self, index: usize) -> Option<&[u8]> {
        let start = usize::try_from(*self.offsets.get(index)?).ok()?;
        self.file
            .get(start..)?
            .get(2..*self.lengths.get(index)? as usize)
    }
}

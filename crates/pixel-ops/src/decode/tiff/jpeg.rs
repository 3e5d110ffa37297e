//! Strips and tiles that are JPEG streams, which go to the decoder that matches Pillow's.

use std::io::{Cursor, Read, Seek};

use super::chunks::Chunks;
use super::directory::{Directory, Tag};
use super::layout::{Layout, Space};
use super::{Rows, assemble};
use crate::decode::{Fault, jpeg};
use crate::{Limits, Size};

/// How much of a stream is read to find its headers.
const HEADERS_LEN: usize = 1 << 13;

pub(super) struct Streams {
    /// What each stream lacks: the shared tables, and a word on its colour space.
    preamble: Vec<u8>,
}

impl Streams {
    pub fn read(tags: &mut Directory<impl Read + Seek>, layout: &Layout) -> Result<Self, Fault> {
        let transform = match (layout.space, layout.samples, layout.bits, layout.is_planar) {
            (Space::BlackIsZero, 1, 8, _) | (Space::Rgb, 3, 8, false) => 0,
            (Space::YCbCr, 3, 8, false) => 1,
            _ => {
                let feature = format_args!("JPEG compression of {layout}");
                return Err(Fault::unsupported(feature));
            }
        };
        let mut preamble = b"\xff\xd8\xff\xee\0\x0eAdobe\0\x64\0\0\0\0".to_vec();
        preamble.push(transform);
        // Every stream parses them again. All the tables that JPEG allows take under 4 KiB.
        if tags.count(Tag::JpegTables) > 1 << 12 {
            return Err(Tag::JpegTables.invalid());
        }
        if let [0xff, 0xd8, tables @ .., 0xff, 0xd9] = &*tags.bytes(Tag::JpegTables)? {
            preamble.extend(tables);
        }
        Ok(Self { preamble })
    }

    /// Checks the headers of the first stream, which are part of what describes the image.
    pub fn check_first(
        &self,
        tags: &mut Directory<impl Read + Seek>,
        size: Size,
        chunks: &Chunks,
        limits: &Limits,
    ) -> Result<(), Fault> {
        let range = chunks.range(0, 0);
        let start = tags.read_at(range.start as u64, range.len().min(HEADERS_LEN) as u64)?;
        match self.open(&start, size.height.min(chunks.size.height), chunks, limits) {
            Err(Fault::Truncated) if start.len() < range.len() => Ok(()),
            outcome => outcome.map(drop),
        }
    }

    pub fn pixels(
        &self,
        file: &[u8],
        size: Size,
        chunks: &Chunks,
        limits: &Limits,
    ) -> Result<Vec<u8>, Fault> {
        assemble(size, chunks.size, |index, rows: Rows| {
            let data = &file[chunks.range(0, index)];
            let (stream, size) = self.open(data, rows.len() as u32, chunks, limits)?;
            let pixels = jpeg::rgb(&stream, size, limits)?;
            for (row, pixels) in rows.zip(pixels.chunks_exact(3 * size.width as usize)) {
                row.copy_from_slice(&pixels[..row.len()]);
            }
            Ok(())
        })
    }

    /// A chunk of which this many `rows` are wanted, as a whole JPEG file, and its size.
    fn open(
        &self,
        data: &[u8],
        rows: u32,
        chunks: &Chunks,
        limits: &Limits,
    ) -> Result<(Vec<u8>, Size), Fault> {
        let stream = [&self.preamble, data.get(2..).ok_or(Fault::Truncated)?].concat();
        let size = jpeg::header(Cursor::new(&stream), limits)?.size;
        // The last strip may be coded at the height of the others.
        if size.width != chunks.size.width || !(rows..=chunks.size.height).contains(&size.height) {
            return Err(Fault::damaged(format_args!(
                "a piece of {} holds a JPEG of {size}",
                chunks.size
            )));
        }
        Ok((stream, size))
    }
}

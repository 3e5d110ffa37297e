//! The tags of the first page of a TIFF or BigTIFF.

use std::collections::BTreeMap;
use std::io::{Read, Seek, SeekFrom};

use crate::buffer::with_room;
use crate::decode::{Fault, read_array, read_vec};

/// The tags that bear on the pixels, by their names in the specification.
#[derive(Clone, Copy, Debug)]
pub(super) enum Tag {
    ImageWidth = 256,
    ImageLength = 257,
    BitsPerSample = 258,
    Compression = 259,
    PhotometricInterpretation = 262,
    FillOrder = 266,
    StripOffsets = 273,
    Orientation = 274,
    SamplesPerPixel = 277,
    RowsPerStrip = 278,
    StripByteCounts = 279,
    PlanarConfiguration = 284,
    T4Options = 292,
    Predictor = 317,
    ColorMap = 320,
    TileWidth = 322,
    TileLength = 323,
    TileOffsets = 324,
    TileByteCounts = 325,
    ExtraSamples = 338,
    SampleFormat = 339,
    JpegTables = 347,
    Xmp = 700,
}

impl Tag {
    pub fn missing(self) -> Fault {
        Fault::damaged(format_args!("it has no {self:?} tag"))
    }

    pub fn invalid(self) -> Fault {
        Fault::damaged(format_args!("its {self:?} tag is invalid"))
    }
}

#[derive(Clone, Copy)]
struct Entry {
    kind: u16,
    count: u64,
    /// The values if they fit, and otherwise their offset.
    field: [u8; 8],
}

pub(super) struct Directory<R> {
    reader: R,
    pub file_len: u64,
    pub big_endian: bool,
    /// The bytes of an offset or a count: 4, or 8 in a BigTIFF.
    word: usize,
    entries: BTreeMap<u16, Entry>,
}

impl<R: Read + Seek> Directory<R> {
    pub fn read(mut reader: R) -> Result<Self, Fault> {
        let file_len = reader.seek(SeekFrom::End(0))?;
        reader.rewind()?;
        let signature = read_array::<4>(&mut reader)?;
        let is_big = signature.contains(&43);
        let mut this = Self {
            reader,
            file_len,
            big_endian: signature[0] == b'M',
            word: if is_big { 8 } else { 4 },
            entries: BTreeMap::new(),
        };
        if is_big && (this.next(2)?, this.next(2)?) != (8, 0) {
            return Err(Fault::damaged("its offsets do not have 8 bytes"));
        }
        let start = this.next(this.word)?;
        this.go_to(start)?;
        for _ in 0..this.next(if is_big { 8 } else { 2 })? {
            let (id, kind) = (this.next(2)? as u16, this.next(2)? as u16);
            let (count, mut field) = (this.next(this.word)?, [0; 8]);
            this.reader.read_exact(&mut field[..this.word])?;
            if count > 0 {
                this.entries.insert(id, Entry { kind, count, field });
            }
        }
        Ok(this)
    }

    /// The number of values that a tag claims to have, which is 0 if it is absent.
    pub fn count(&self, tag: Tag) -> u64 {
        self.entries.get(&(tag as u16)).map_or(0, |it| it.count)
    }

    /// The first value of a tag.
    pub fn number(&mut self, tag: Tag) -> Result<Option<u32>, Fault> {
        let first = self.numbers(tag, 1)?.pop().map(u32::try_from);
        first.transpose().map_err(|_| tag.invalid())
    }

    /// A width or a height, which is never 0.
    pub fn side(&mut self, tag: Tag) -> Result<u32, Fault> {
        match self.number(tag)? {
            None => Err(tag.missing()),
            Some(0) => Err(tag.invalid()),
            Some(side) => Ok(side),
        }
    }

    /// Whether a tag that is 1 by default, and otherwise 2, is 2.
    pub fn is_two(&mut self, tag: Tag) -> Result<bool, Fault> {
        match self.number(tag)? {
            None | Some(1) => Ok(false),
            Some(2) => Ok(true),
            Some(_) => Err(tag.invalid()),
        }
    }

    /// Up to `most` values of a tag.
    pub fn numbers(&mut self, tag: Tag, most: u64) -> Result<Vec<u64>, Fault> {
        let (bytes, width) = self.values(tag, most)?;
        let mut numbers = with_room(bytes.len() / width)?;
        numbers.extend(bytes.chunks_exact(width).map(|it| self.join(it)));
        Ok(numbers)
    }

    /// The value of a tag that holds text or bytes.
    pub fn bytes(&mut self, tag: Tag) -> Result<Vec<u8>, Fault> {
        match self.values(tag, u64::MAX)? {
            (bytes, 1) => Ok(bytes),
            _ => Err(tag.invalid()),
        }
    }

    /// The bytes of up to `most` values, and the width of each.
    fn values(&mut self, tag: Tag, most: u64) -> Result<(Vec<u8>, usize), Fault> {
        let Some(&Entry { kind, count, field }) = self.entries.get(&(tag as u16)) else {
            return Ok((Vec::new(), 1));
        };
        // Signed types and those of directories count too, since some writers use them for sizes.
        let width = match kind {
            1 | 2 | 6 | 7 => 1,
            3 | 8 => 2,
            4 | 9 | 13 => 4,
            16..=18 => 8,
            _ => return Err(tag.invalid()),
        };
        let whole = count.saturating_mul(width as u64);
        let wanted = count.min(most).saturating_mul(width as u64);
        if whole > self.file_len {
            return Err(tag.invalid());
        } else if whole <= self.word as u64 {
            return Ok((field[..wanted as usize].to_vec(), width));
        }
        let offset = self.join(&field[..self.word]);
        Ok((self.read_at(offset, wanted)?, width))
    }

    pub fn read_at(&mut self, offset: u64, len: u64) -> Result<Vec<u8>, Fault> {
        self.go_to(offset)?;
        Ok(read_vec(&mut self.reader, len)?)
    }

    fn go_to(&mut self, offset: u64) -> Result<(), Fault> {
        // A file, unlike a slice, would fail to seek far past its end, with another error.
        let offset = offset.min(self.file_len);
        Ok(self.reader.seek(SeekFrom::Start(offset)).map(drop)?)
    }

    /// Reads a number of `len` bytes.
    fn next(&mut self, len: usize) -> Result<u64, Fault> {
        let bytes = &mut [0; 8][..len];
        self.reader.read_exact(bytes)?;
        Ok(self.join(bytes))
    }

    fn join(&self, bytes: &[u8]) -> u64 {
        let push = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        match self.big_endian {
            true => bytes.iter().fold(0, push),
            false => bytes.iter().rfold(0, push),
        }
    }
}

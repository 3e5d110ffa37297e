//! A walk over the chunks of a PNG for its size and its orientation, which may follow the pixels.

use std::borrow::Cow;
use std::io::{BufRead, Seek};

use fdeflate::{BoundedDecompressionError, decompress_to_vec_bounded};

use crate::decode::{Fault, Stored, metadata, read_array, read_vec};
use crate::{Limits, Size};

struct Walk<'a> {
    limits: &'a Limits,
    size: Option<Size>,
    past_pixels: bool,
    metadata_bytes: u64,
    exif: Option<Vec<u8>>,
    /// EXIF as ImageMagick writes it, in a text chunk.
    hex_exif: Option<Vec<u8>>,
    xmp: Option<Vec<u8>>,
}

pub(super) fn walk(mut reader: impl BufRead + Seek, limits: &Limits) -> Result<Stored, Fault> {
    let mut walk = Walk {
        limits,
        size: None,
        past_pixels: false,
        metadata_bytes: 0,
        exif: None,
        hex_exif: None,
        xmp: None,
    };
    reader.seek_relative(8)?;
    match walk.run(&mut reader) {
        // Whether every pixel is there is for the decoder to say.
        Err(Fault::Truncated) if walk.past_pixels => {}
        outcome => outcome?,
    }
    let size = walk
        .size
        .filter(|_| walk.past_pixels)
        .ok_or(Fault::damaged("it has no header or no pixel data"))?;
    let exif = walk.exif.or(walk.hex_exif);
    Ok(Stored {
        size,
        orientation: metadata::orientation(exif.as_deref(), walk.xmp.as_deref()),
    })
}

impl Walk<'_> {
    fn run(&mut self, reader: &mut (impl BufRead + Seek)) -> Result<(), Fault> {
        loop {
            let len = u32::from_be_bytes(read_array(reader)?);
            let kind = read_array(reader)?;
            match &kind {
                b"IEND" => return Ok(()),
                // The second frame of an animation.
                b"fcTL" if self.past_pixels => return Ok(()),
                b"IHDR" | b"PLTE" | b"tRNS" if !self.past_pixels => {
                    let body = self.read_body(reader, kind, len)?;
                    if &kind == b"IHDR" {
                        self.read_size(&body)?;
                    }
                }
                b"eXIf" | b"iCCP" | b"tEXt" | b"zTXt" | b"iTXt" => {
                    self.count(len.into())?;
                    let body = self.read_body(reader, kind, len)?;
                    match &kind {
                        b"eXIf" => self.exif = Some(body),
                        _ => self.read_text(kind, &body)?,
                    }
                }
                _ => {
                    self.past_pixels |= &kind == b"IDAT";
                    reader.seek_relative(i64::from(len) + 4)?;
                }
            }
        }
    }

    /// Like Pillow, this minds a wrong checksum only before the pixels.
    fn read_body(
        &self,
        reader: &mut impl BufRead,
        kind: [u8; 4],
        len: u32,
    ) -> Result<Vec<u8>, Fault> {
        let body = read_vec(reader, len.into())?;
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(&kind);
        checksum.update(&body);
        if read_array(reader)? != checksum.finalize().to_be_bytes() && !self.past_pixels {
            return Err(Fault::damaged(format_args!(
                "its {} chunk fails its checksum",
                kind.escape_ascii()
            )));
        }
        Ok(body)
    }

    fn read_size(&mut self, mut body: &[u8]) -> Result<(), Fault> {
        let mut side = || read_array(&mut body).map(u32::from_be_bytes);
        let size = self.size.insert(Size::new(side()?, side()?));
        Ok(self.limits.check_pixels(*size)?)
    }

    /// Takes in a chunk that is a keyword and a text. One that is malformed is passed over.
    fn read_text(&mut self, kind: [u8; 4], body: &[u8]) -> Result<(), Fault> {
        let mut parts = body.splitn(2, |&byte| byte == 0);
        let keyword = parts.next().unwrap_or_default();
        let (compressed, text) = match (&kind, parts.next().unwrap_or_default()) {
            (b"tEXt", text) => (false, text),
            (b"zTXt" | b"iCCP", [_method, text @ ..]) => (true, text),
            (b"iTXt", [flag, _method, rest @ ..]) => {
                // A language and a translated keyword come first.
                (
                    *flag != 0,
                    rest.splitn(3, |&byte| byte == 0).nth(2).unwrap_or_default(),
                )
            }
            _ => return Ok(()),
        };
        let text = if compressed {
            Cow::Owned(self.inflate(text)?)
        } else {
            Cow::Borrowed(text)
        };
        match keyword {
            b"exif" => self.exif = Some(text.into_owned()),
            b"Raw profile type exif" => self.hex_exif = Some(from_hex_profile(&text)),
            b"XML:com.adobe.xmp" => self.xmp = Some(text.into_owned()),
            _ => {}
        }
        Ok(())
    }

    /// A broken stream gives nothing, but what it inflated to before it broke is counted.
    fn inflate(&mut self, compressed: &[u8]) -> Result<Vec<u8>, Fault> {
        const GREATEST_RATIO: u64 = 1032;
        let room = self
            .limits
            .metadata_room()
            .saturating_sub(self.metadata_bytes as usize);
        let (text, spent) = match decompress_to_vec_bounded(compressed, room) {
            Ok(text) => {
                let spent = text.len() as u64;
                (text, spent)
            }
            Err(BoundedDecompressionError::OutputTooLarge { .. }) => {
                return Err(self.limits.too_much_metadata(0).into());
            }
            Err(_) => (
                Vec::new(),
                (compressed.len() as u64 * GREATEST_RATIO).min(room as u64),
            ),
        };
        self.count(spent)?;
        Ok(text)
    }

    fn count(&mut self, bytes: u64) -> Result<(), Fault> {
        self.metadata_bytes += bytes;
        Ok(self.limits.check_metadata(self.metadata_bytes)?)
    }
}

/// The bytes in a text of three lines of heading and then hexadecimal digits.
fn from_hex_profile(text: &[u8]) -> Vec<u8> {
    let digits = text
        .splitn(4, |&byte| byte == b'\n')
        .nth(3)
        .unwrap_or_default();
    let mut digits = digits
        .iter()
        .filter_map(|&digit| char::from(digit).to_digit(16));
    std::iter::from_fn(|| Some((digits.next()? << 4 | digits.next()?) as u8)).collect()
}

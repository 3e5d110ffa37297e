//! JPEG: the markers are read here, and the pixels by `exact-jpeg` or libjpeg-turbo.

#[cfg(not(feature = "turbojpeg"))]
mod exact;
#[cfg(feature = "turbojpeg")]
mod original;

use std::io::{BufRead, Cursor, Seek};

#[cfg(not(feature = "turbojpeg"))]
use self::exact as decoder;
#[cfg(feature = "turbojpeg")]
use self::original as decoder;
use super::colour::Colour;
use super::metadata::{self, EXIF_PREFIX};
use super::{Fault, Pixels, Stored, read_array, read_vec};
use crate::{Alpha, Error, Limits, Size};

const START_OF_SCAN: u8 = 0xda;
const END_OF_IMAGE: u8 = 0xd9;
const APP1: u8 = 0xe1;
const XMP_PREFIX: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";

/// What precedes the first scan.
struct Frame {
    stored: Stored,
    components: u8,
    progressive: bool,
}

pub(super) fn header(mut reader: impl BufRead + Seek, limits: &Limits) -> Result<Stored, Fault> {
    let (Frame { stored, .. }, scan_header_len) = read_frame(&mut reader, limits)?;
    limits.check_pixels(stored.size)?;
    let head_len = reader.stream_position()? + u64::from(scan_header_len);
    // Segments that nobody reads may be of any size, and are not worth holding for this check.
    if limits.check_metadata(head_len).is_ok() {
        reader.rewind()?;
        exact_jpeg::check_headers(&read_vec(&mut reader, head_len)?)?;
    }
    Ok(stored)
}

pub(super) fn pixels<'a>(
    bytes: &'a [u8],
    size: Size,
    limits: &Limits,
) -> Result<Pixels<'a>, Fault> {
    check_scans(bytes, limits)?;
    decoder::pixels(bytes, size, limits)
}

/// [`pixels`] all at once, for a JPEG inside another format.
pub(super) fn rgb(bytes: &[u8], size: Size, limits: &Limits) -> Result<Vec<u8>, Fault> {
    check_scans(bytes, limits)?;
    decoder::rgb(bytes, size, limits)
}

/// Makes decoded `samples` what the returned colour takes them for.
fn interpret(samples: &mut [u8], channels: usize) -> Colour {
    if channels < 4 {
        return Colour::Channels(channels, Alpha::Drop);
    }
    // Like Pillow, take every four-component JPEG to be inverted, as Adobe writes them.
    samples.iter_mut().for_each(|ink| *ink = !*ink);
    Colour::Cmyk
}

/// Reads up to the body of the first scan's header, whose length comes with the frame.
fn read_frame(reader: &mut (impl BufRead + Seek), limits: &Limits) -> Result<(Frame, u16), Fault> {
    let (mut frame, mut exif, mut xmp) = (None, None::<Vec<u8>>, None);
    let mut metadata_bytes = 0;
    loop {
        match next_segment(reader)?.ok_or(Fault::Truncated)? {
            (START_OF_SCAN, len) => {
                let mut frame: Frame =
                    frame.ok_or(Fault::damaged("a scan comes before its size"))?;
                frame.stored.orientation = metadata::orientation(exif.as_deref(), xmp.as_deref());
                return Ok((frame, len));
            }
            (marker @ (0xc0..=0xc3 | 0xc5..=0xc7 | 0xc9..=0xcb | 0xcd..=0xcf), len) => {
                frame = Some(parse_frame(marker, &read_vec(reader, len.into())?)?);
            }
            (APP1, len) => {
                metadata_bytes += u64::from(len);
                limits.check_metadata(metadata_bytes)?;
                let body = read_vec(reader, len.into())?;
                if let Some(part) = body.strip_prefix(EXIF_PREFIX) {
                    exif.get_or_insert_default().extend_from_slice(part);
                } else if body.starts_with(XMP_PREFIX) {
                    xmp = Some(body);
                }
            }
            (_, len) => reader.seek_relative(len.into())?,
        }
    }
}

fn parse_frame(marker: u8, body: &[u8]) -> Result<Frame, Fault> {
    let &[bits, h1, h0, w1, w0, components, ..] = body else {
        return Err(Fault::damaged("its frame header is too short"));
    };
    if bits != 8 || !matches!(components, 1 | 3 | 4) {
        return Err(Fault::unsupported(format_args!(
            "{components} components of {bits} bits"
        )));
    }
    let size = Size::new(
        u16::from_be_bytes([w1, w0]).into(),
        u16::from_be_bytes([h1, h0]).into(),
    );
    let stored = Stored {
        size,
        orientation: Default::default(),
    };
    Ok(Frame {
        stored,
        components,
        progressive: marker % 4 == 2,
    })
}

/// Refuses too many scans, and too few to start every component.
fn check_scans(bytes: &[u8], limits: &Limits) -> Result<(), Fault> {
    let reader = &mut Cursor::new(bytes);
    let (frame, first_scan) = read_frame(reader, limits)?;
    let (mut scans, mut started) = (0, 0);
    let mut segment = Some((START_OF_SCAN, first_scan));
    while let Some((marker, len)) = segment {
        let body = read_vec(reader, len.into())?;
        if let (START_OF_SCAN, &[components, .., first_coefficient, _, refinement]) =
            (marker, &*body)
        {
            scans += 1;
            if !frame.progressive || (first_coefficient == 0 && refinement < 16) {
                started += u64::from(components);
            }
            // The usual file has this one scan, and its data need not be walked.
            if !frame.progressive && scans == 1 && components == frame.components {
                break;
            }
        }
        segment = next_segment(reader)?;
    }
    limits.check_scans(scans)?;
    match started < frame.components.into() {
        true => Err(Fault::Truncated),
        false => Ok(()),
    }
}

/// The next marker that has a body, and the body's length, or none after the last.
/// Anything between segments, coded data or junk, is passed over.
fn next_segment(reader: &mut impl BufRead) -> Result<Option<(u8, u16)>, Fault> {
    loop {
        reader.skip_until(0xff)?;
        match reader.fill_buf()?.first().copied() {
            None | Some(END_OF_IMAGE) => return Ok(None),
            Some(0x00..=0xbf | 0xd0..=0xd8 | 0xff) => {}
            Some(_) => {
                let [marker, high, low] = read_array(reader)?;
                return Ok(Some((
                    marker,
                    u16::from_be_bytes([high, low]).saturating_sub(2),
                )));
            }
        }
    }
}

impl From<exact_jpeg::Error> for Fault {
    fn from(error: exact_jpeg::Error) -> Self {
        use exact_jpeg::Error::{Damaged, OutOfMemory, Truncated, Unsupported};
        match error {
            Truncated => Self::Truncated,
            Damaged(reason) => Self::damaged(reason),
            Unsupported(feature) => Self::unsupported(feature),
            OutOfMemory { bytes } => Error::OutOfMemory { bytes }.into(),
            // The limits were checked before, so the file reads in two ways.
            _ => Self::damaged(error),
        }
    }
}

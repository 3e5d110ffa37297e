//! Whether a file ends where its container says. FFmpeg is silent on one that is cut between two
//! packets, or within the last frame of a GIF.

use std::io::{self, Read, Seek, SeekFrom};

use crate::{Error, error::Result};

const TAIL: u64 = 1024;
/// Enough for a day of fragments that are each a quarter of a second long.
const MAX_BOXES: usize = 1 << 20;

/// `format` is the name of the demuxer that has read the file.
pub(crate) fn check(format: &str, mut file: impl Read + Seek) -> Result<()> {
    let mut fault = || {
        let len = file.seek(SeekFrom::End(0))?;
        let short = |end: u64| (end > len).then(|| format!("it has {len} of {end} bytes"));
        let mut tail = || bytes(&mut file, len.saturating_sub(TAIL), TAIL);
        Ok(match format.split(',').next() {
            Some("gif") => (!has_trailer(&tail()?)).then(|| "it has no trailer".into()),
            Some("apng") => {
                let has_end = tail()?.windows(4).any(|name| name == b"IEND");
                (!has_end).then(|| "it has no IEND chunk".into())
            }
            Some("mov") => short(end_of_boxes(&mut file, len)?),
            Some("avi") => short(end_of_riff(&mut file)?),
            _ => None,
        })
    };
    fault()
        .map_err(Error::Read)?
        .map_or(Ok(()), |why| Err(Error::Damaged(why)))
}

/// Some writers put padding or text after it.
fn has_trailer(tail: &[u8]) -> bool {
    let trailer = tail.windows(2).rposition(|pair| pair == b"\0;");
    trailer.is_some_and(|at| tail[at..].is_ascii())
}

/// The end of the last top-level box that holds frames or their index. What follows may be junk.
fn end_of_boxes(file: &mut (impl Read + Seek), len: u64) -> io::Result<u64> {
    let (mut at, mut end) = (0, 0);
    for _ in 0..MAX_BOXES {
        let header = bytes(file, at, 16)?;
        let size = match (header.get(..4).map(big_endian), header.get(8..16)) {
            (Some(1), Some(wide)) => big_endian(wide),
            (size, _) => size.unwrap_or(0),
        };
        // A size of 0 means the rest of the file.
        if size < 8 {
            break;
        }
        at = at.saturating_add(size);
        if let Some(b"mdat" | b"moov" | b"moof") = header.get(4..8) {
            end = at;
        }
        if at >= len {
            break;
        }
    }
    Ok(end)
}

/// A large AVI has several RIFF chunks. One that was written to a pipe has no true size.
fn end_of_riff(file: &mut (impl Read + Seek)) -> io::Result<u64> {
    let (mut at, mut end) = (0, 0);
    for _ in 0..MAX_BOXES {
        let size = match bytes(file, at, 8)?[..] {
            [b'R', b'I', b'F', b'F', a, b, c, d] => u32::from_le_bytes([a, b, c, d]),
            _ => 0,
        };
        if size == 0 || size == u32::MAX {
            break;
        }
        // Some writers count the header in.
        end = at + u64::from(size);
        at = (end + 8).next_multiple_of(2);
    }
    Ok(end)
}

/// Fewer than `len` at the end of the file.
fn bytes(file: &mut (impl Read + Seek), at: u64, len: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(at))?;
    file.take(len).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn big_endian(bytes: &[u8]) -> u64 {
    (bytes.iter()).fold(0, |number, &byte| number << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_file_is_whole_only_with_all_of_its_frames() {
        let mp4 = b"\0\0\0\x08free\0\0\0\x01mdat\0\0\0\0\0\0\0\x14abcd";
        for (format, whole, junk) in [
            ("mov,mp4", &mp4[..], &b"junk at the end"[..]),
            ("avi", b"RIFF\x0c\0\0\0AVI ", b"abcdefghjunk"),
            ("gif", b"GIF89a\xff\0;", b"made with care\n"),
            ("apng", b"\x89PNG IEND", b"junk"),
        ] {
            let check = |bytes: &[u8]| check(format, Cursor::new(bytes));
            check(whole).unwrap();
            check(&[whole, junk].concat()).unwrap();
            assert!(
                matches!(check(&whole[..whole.len() - 1]), Err(Error::Damaged(_))),
                "{format}"
            );
        }
    }

    proptest! {
        #[test]
        fn any_header_is_judged_without_a_read_error(
            format in prop::sample::select(&["mov", "avi", "gif", "apng"][..]),
            start in prop::sample::select(vec![&b"RIFF"[..], b"\0\0\0\x01mdat", b"\0\0\0\x08moov", b""]),
            rest in prop::collection::vec(prop::sample::select(&[0, 1, 8, 255_u8][..]), 0..40),
        ) {
            let judged = check(format, Cursor::new([start, &rest].concat()));
            prop_assert!(matches!(judged, Ok(()) | Err(Error::Damaged(_))));
        }
    }
}

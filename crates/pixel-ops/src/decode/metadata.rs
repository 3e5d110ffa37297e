//! Finding the orientation in EXIF and XMP, by the rule of Pillow's `exif_transpose`.

use super::Orientation;

const ORIENTATION_TAG: u16 = 274;

/// What precedes EXIF in a JPEG, and often, against the rules, in other formats.
pub(super) const EXIF_PREFIX: &[u8] = b"Exif\0\0";

/// EXIF decides if it has the tag at all, and otherwise XMP. Unreadable metadata says nothing.
pub(super) fn orientation(exif: Option<&[u8]>, xmp: Option<&[u8]>) -> Orientation {
    let code = exif.and_then(exif_code).or_else(|| xmp.and_then(xmp_code));
    Orientation::from_code(code.unwrap_or(1))
}

pub(super) fn exif_code(mut exif: &[u8]) -> Option<u32> {
    while let Some(rest) = exif.strip_prefix(EXIF_PREFIX) {
        exif = rest;
    }
    find_tag(exif, ORIENTATION_TAG)
}

pub(super) fn xmp_code(xmp: &[u8]) -> Option<u32> {
    let text = String::from_utf8_lossy(xmp);
    text.split("tiff:Orientation").skip(1).find_map(|rest| {
        let value = rest.strip_prefix("=\"").or(rest.strip_prefix('>'))?;
        value.chars().next()?.to_digit(10)
    })
}

/// The whole number that the first directory of `tiff`, the body of EXIF, has for the tag `id`.
fn find_tag(tiff: &[u8], id: u16) -> Option<u32> {
    let big_endian = match tiff.first_chunk()? {
        b"II*\0" => false,
        b"MM\0*" => true,
        _ => return None,
    };
    let number = |at: usize, len: usize| {
        let bytes = tiff.get(at..)?.get(..len)?.iter();
        let push = |number: u32, &byte: &u8| number << 8 | u32::from(byte);
        Some(if big_endian {
            bytes.fold(0, push)
        } else {
            bytes.rfold(0, push)
        })
    };
    let directory = number(4, 4)? as usize;
    let mut entries = (0..number(directory, 2)? as usize).map(|index| directory + 2 + 12 * index);
    let entry = entries.rfind(|&entry| number(entry, 2) == Some(id.into()))?;
    let len = match number(entry + 2, 2)? {
        3 | 8 => 2,
        4 | 9 => 4,
        _ => return None,
    };
    // Pillow takes the first of several values, and passes over a tag whose values are missing.
    let at = match (number(entry + 4, 4)? as usize).checked_mul(len)? {
        0 => return None,
        1..=4 => entry + 8,
        all => {
            let at = number(entry + 8, 4)? as usize;
            tiff.get(at..)?.get(..all).map(|_| at)?
        }
    };
    number(at, len)
}

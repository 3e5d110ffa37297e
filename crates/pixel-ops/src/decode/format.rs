use std::fmt;

use crate::Error;

/// How much of a file is looked at to tell its format. Only SVG needs more than a few bytes.
pub(super) const SIGNATURE_BYTES: u64 = 1024;

/// Those of a still image and of an animation.
const AVIF_BRANDS: &[&[u8; 4]] = &[b"avif", b"avis"];

/// A file format that can be decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// JPEG, of 8 bits a sample.
    Jpeg,
    /// PNG, or the default image of an animated one.
    Png,
    /// WebP, lossy or lossless, or its first frame.
    WebP,
    /// The first frame of a GIF.
    Gif,
    /// A Windows or OS/2 bitmap.
    Bmp,
    /// The first page of a TIFF or BigTIFF.
    Tiff,
    /// AVIF, or the first frame of an animated one.
    #[cfg(feature = "avif")]
    Avif,
}

impl Format {
    /// The format of the file that begins with `start`.
    pub(super) fn detect(start: &[u8]) -> Result<Self, Error> {
        match start {
            [] => Err(Error::EmptyFile),
            [0xff, 0xd8, 0xff, ..] => Ok(Self::Jpeg),
            _ if start.starts_with(b"\x89PNG\r\n\x1a\n") => Ok(Self::Png),
            [
                b'R',
                b'I',
                b'F',
                b'F',
                _,
                _,
                _,
                _,
                b'W',
                b'E',
                b'B',
                b'P',
                ..,
            ] => Ok(Self::WebP),
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Ok(Self::Gif),
            [b'B', b'M', ..] => Ok(Self::Bmp),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Ok(Self::Tiff),
            #[cfg(feature = "avif")]
            _ if has_brand(start, AVIF_BRANDS) => Ok(Self::Avif),
            _ => Err(match other_format(start) {
                Some(name) => Error::UnsupportedFormat { name },
                None => Error::UnknownFormat {
                    start: start[..start.len().min(16)].to_vec(),
                },
            }),
        }
    }
}

/// Whether a file starts with an `ftyp` box that lists any of `wanted`.
fn has_brand(start: &[u8], wanted: &[&[u8; 4]]) -> bool {
    let [len, [b'f', b't', b'y', b'p'], brands @ ..] = start.as_chunks().0 else {
        return false;
    };
    let count = (u32::from_be_bytes(*len) / 4).saturating_sub(2) as usize;
    let mut brands = brands.iter().take(count);
    brands.any(|brand| wanted.contains(&brand))
}

/// The name of a format that people take for an image and that is not decoded.
fn other_format(start: &[u8]) -> Option<&'static str> {
    // AVIF is a kind of HEIF, and lists its brands too.
    if has_brand(start, AVIF_BRANDS) {
        return Some("AVIF without the `avif` feature");
    }
    if has_brand(start, &[b"heic", b"heix", b"hevc", b"mif1", b"msf1"]) {
        return Some("HEIC");
    }
    let text = String::from_utf8_lossy(start).to_ascii_lowercase();
    let markup = text
        .trim_start_matches('\u{feff}')
        .trim_start()
        .starts_with('<');
    match start {
        [b'%', b'P', b'D', b'F', ..] => Some("PDF"),
        [0xff, 0x0a, ..] | [0, 0, 0, 12, b'J', b'X', b'L', b' ', ..] => Some("JPEG XL"),
        [0xff, 0x4f, 0xff, 0x51, ..] | [0, 0, 0, 12, b'j', b'P', b' ', b' ', ..] => {
            Some("JPEG 2000")
        }
        _ if markup && text.contains("<svg") && !text.contains("<html") => Some("SVG"),
        _ => None,
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Jpeg => "JPEG",
            Self::Png => "PNG",
            Self::WebP => "WebP",
            Self::Gif => "GIF",
            Self::Bmp => "BMP",
            Self::Tiff => "TIFF",
            #[cfg(feature = "avif")]
            Self::Avif => "AVIF",
        })
    }
}

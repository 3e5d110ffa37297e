//! What the samples of a pixel are, and what they mean.

use std::fmt;
use std::io::{Read, Seek};

use super::directory::{Directory, Tag};
use crate::Alpha;
use crate::decode::Fault;
use crate::decode::colour::Colour;
use crate::deep_grey::high_byte;

/// Each sample takes memory while it is decoded, whether or not it is used.
const MOST_SAMPLES: u32 = 16;

/// The values of `Tag::ExtraSamples` that are not plain alpha.
const UNSPECIFIED: u64 = 0;
const PREMULTIPLIED: u64 = 1;

/// The values of `Tag::SampleFormat` that are whole numbers.
const UNSIGNED: u64 = 1;
const SIGNED: u64 = 2;

/// The photometric interpretation.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Space {
    WhiteIsZero,
    BlackIsZero,
    Rgb,
    Palette,
    Cmyk,
    YCbCr,
}

pub(super) struct Layout {
    pub space: Space,
    pub bits: u8,
    pub samples: usize,
    /// Whether each sample of a pixel is in strips or tiles of its own.
    pub is_planar: bool,
    /// What the samples after the colours are.
    extra: Vec<u64>,
}

impl Layout {
    pub fn read(tags: &mut Directory<impl Read + Seek>) -> Result<Self, Fault> {
        // Some fax programs leave this tag out.
        let space = match tags.number(Tag::PhotometricInterpretation)?.unwrap_or(0) {
            0 => Space::WhiteIsZero,
            1 => Space::BlackIsZero,
            2 => Space::Rgb,
            3 => Space::Palette,
            5 => Space::Cmyk,
            6 => Space::YCbCr,
            8..=10 => return Err(Fault::unsupported("Lab colour")),
            code => {
                let feature = format_args!("photometric interpretation {code}");
                return Err(Fault::unsupported(feature));
            }
        };
        let samples = match tags.number(Tag::SamplesPerPixel)?.unwrap_or(1) {
            0 => return Err(Tag::SamplesPerPixel.invalid()),
            samples @ ..=MOST_SAMPLES => u64::from(samples),
            samples => return Err(Fault::unsupported(format_args!("{samples} samples"))),
        };
        let depths = tags.numbers(Tag::BitsPerSample, samples)?;
        let bits = depths.first().copied().unwrap_or(1);
        if depths.iter().any(|&depth| depth != bits) {
            return Err(Fault::unsupported("samples of different depths"));
        }
        for format in tags.numbers(Tag::SampleFormat, samples)? {
            // Pillow takes signed bytes of grey for unsigned ones.
            let is_grey_byte = (space, samples, bits) == (Space::BlackIsZero, 1, 8);
            if format != UNSIGNED && !(format == SIGNED && is_grey_byte) {
                return Err(Fault::unsupported("signed or floating-point samples"));
            }
        }
        if !matches!(bits, 1 | 2 | 4 | 8 | 16) {
            return Err(Fault::unsupported(format_args!("samples of {bits} bits")));
        }
        Ok(Self {
            space,
            bits: bits as u8,
            samples: samples as usize,
            is_planar: tags.is_two(Tag::PlanarConfiguration)? && samples > 1,
            extra: tags.numbers(Tag::ExtraSamples, samples)?,
        })
    }

    /// The planes, and the samples that a pixel has in each.
    pub fn planes(&self) -> (usize, usize) {
        match self.is_planar {
            true => (self.samples, 1),
            false => (1, self.samples),
        }
    }

    pub fn is_premultiplied(&self) -> bool {
        self.extra.first() == Some(&PREMULTIPLIED)
    }

    /// What the first samples of a pixel mean, once each is a byte. Any others are not used.
    pub fn colour(
        &self,
        tags: &mut Directory<impl Read + Seek>,
        alpha: Alpha,
    ) -> Result<Colour, Fault> {
        let colours = match self.space {
            Space::WhiteIsZero | Space::BlackIsZero | Space::Palette => 1,
            Space::Rgb | Space::YCbCr => 3,
            Space::Cmyk => 4,
        };
        // One further sample that no tag describes is alpha.
        let has_alpha = match self.samples.checked_sub(colours + self.extra.len()) {
            Some(0) => self.extra.first().is_some_and(|&it| it != UNSPECIFIED),
            Some(1) if self.extra.is_empty() => true,
            _ => return Err(self.unsupported()),
        };
        let channels = colours + usize::from(has_alpha);
        Ok(match (self.space, self.bits, has_alpha) {
            (_, ..8, _) if self.samples > 1 => return Err(self.unsupported()),
            (Space::BlackIsZero, bits, false) => Colour::grey(bits),
            (Space::WhiteIsZero, bits, false) => {
                let step = 255 / ((1 << bits.min(8)) - 1);
                let grey = |level| [!((level * step) as u8); 3];
                Colour::Indexed(Box::new(std::array::from_fn(grey)))
            }
            (Space::BlackIsZero | Space::Rgb, ..) => Colour::Channels(channels, alpha),
            (Space::Palette, ..=8, false) => Colour::Indexed(palette(tags)?),
            (Space::Palette, 8, true) => Colour::IndexedWithAlpha(palette(tags)?, alpha),
            (Space::Cmyk, _, false) => Colour::Cmyk,
            _ => return Err(self.unsupported()),
        })
    }

    fn unsupported(&self) -> Fault {
        Fault::unsupported(self)
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let space = match self.space {
            Space::WhiteIsZero => "inverted grey",
            Space::BlackIsZero => "grey",
            Space::Rgb => "RGB",
            Space::Palette => "a palette",
            Space::Cmyk => "CMYK",
            Space::YCbCr => "YCbCr",
        };
        let planar = if self.is_planar { " in planes" } else { "" };
        write!(
            f,
            "{space} with {} x {} bits{planar}",
            self.samples, self.bits
        )
    }
}

/// The tag has all the reds, then all the greens, then all the blues, of 16 bits each.
fn palette(tags: &mut Directory<impl Read + Seek>) -> Result<Box<[[u8; 3]; 256]>, Fault> {
    let len = match tags.count(Tag::ColorMap) {
        0 => return Err(Tag::ColorMap.missing()),
        count @ 3..=768 => count as usize / 3,
        _ => return Err(Tag::ColorMap.invalid()),
    };
    let map = tags.numbers(Tag::ColorMap, u64::MAX)?;
    let mut table = Box::new([[0; 3]; 256]);
    for (index, colour) in table[..len].iter_mut().enumerate() {
        *colour = [0, 1, 2].map(|channel| high_byte(map[channel * len + index] as u16));
    }
    Ok(table)
}

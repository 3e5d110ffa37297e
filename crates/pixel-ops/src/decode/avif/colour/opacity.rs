//! From the samples of an alpha plane to what they do to the colour.

use super::float::nearest_byte;
use crate::Alpha;

pub(super) struct Opacity {
    pub depth: u32,
    pub full_range: bool,
    /// Whether a sample becomes a byte by losing its low bits, and not by rounding.
    pub truncated: bool,
}

impl Opacity {
    /// Limited range is no longer allowed for alpha, but early encoders wrote it.
    pub fn to_full_range(&self, samples: &[u16], levels: &mut [u16]) {
        if self.full_range {
            return levels.copy_from_slice(samples);
        }
        let (zero, span) = (16 << (self.depth - 8), 219 << (self.depth - 8));
        let top = u32::from(self.top());
        for (level, &sample) in levels.iter_mut().zip(samples) {
            let stretched = (u32::from(sample).saturating_sub(zero) * top + span / 2) / span;
            *level = stretched.min(top) as u16;
        }
    }

    /// Flattens a row, after dividing it by its `levels` if it is still `premultiplied`.
    pub fn apply(&self, levels: &[u16], premultiplied: bool, alpha: Alpha, rgb: &mut [[u8; 3]]) {
        for (pixel, &level) in rgb.iter_mut().zip(levels) {
            let opacity = match self.truncated {
                true => (level >> (self.depth - 8)) as u8,
                false => nearest_byte(f32::from(level) / f32::from(self.top())),
            };
            if premultiplied {
                *pixel = divided(*pixel, opacity);
            }
            *pixel = pixel.map(|sample| alpha.flatten(sample, opacity));
        }
    }

    fn top(&self) -> u16 {
        (1 << self.depth) - 1
    }
}

/// `ARGBUnattenuate` of libyuv as it runs on x86: a product with a reciprocal of 16 bits.
fn divided(pixel: [u8; 3], opacity: u8) -> [u8; 3] {
    let reciprocal = match opacity {
        0 => 0,
        1 => 0xffff,
        255 => 0x100,
        _ => 0x10000 / u32::from(opacity),
    };
    // The product is clamped as a signed number, so the very largest ones come out as 0.
    pixel.map(|sample| (((u32::from(sample) * 257 * reciprocal) >> 16) as i16).clamp(0, 255) as u8)
}

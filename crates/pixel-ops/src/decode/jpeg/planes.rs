//! Finishing a JPEG from its component planes, in libjpeg's arithmetic.
//!
//! The port does this itself for all usual files. It panics or errs on subsampled CMYK, which
//! Pillow can write, and refuses a file whose luma is coarser than its chroma.

use libjpeg_turbo_rs::{ColorSpace, Decoder};

use crate::decode::Fault;
use crate::{Size, zeroed};

/// Whether the file is one of those.
pub(super) fn needed(decoder: &Decoder) -> bool {
    let factors = factors(decoder);
    let finest = finest(&factors);
    match factors[..] {
        [luma, _, _] => luma != finest,
        [_, _, _, _] => factors.iter().any(|&each| each != finest),
        _ => false,
    }
}

/// RGB from three components, and CMYK as stored from four.
pub(super) fn decode(decoder: Decoder, size: Size) -> Result<Vec<u8>, Fault> {
    let (factors, space) = (factors(&decoder), decoder.jpeg_color_space());
    let (most_across, most_down) = finest(&factors);
    let (width, height) = (size.width as usize, size.height as usize);
    let raw = decoder.decode_raw()?;
    let mut pixels = zeroed(size.values(factors.len() as u64)?)?;
    for (channel, &(across, down)) in factors.iter().enumerate() {
        if !most_across.is_multiple_of(across) || !most_down.is_multiple_of(down) {
            return Err(Fault::unsupported("subsampling by a fraction"));
        }
        let step = (most_across / across, most_down / down);
        let plane = Plane {
            samples: &raw.planes[channel],
            stride: raw.plane_widths[channel],
            last: ((width - 1) / step.0, (height - 1) / step.1),
            step,
        };
        for (y, row) in pixels.chunks_exact_mut(width * factors.len()).enumerate() {
            for (x, pixel) in row.chunks_exact_mut(factors.len()).enumerate() {
                pixel[channel] = plane.at(x, y);
            }
        }
    }
    if matches!(space, ColorSpace::YCbCr | ColorSpace::Ycck) {
        for pixel in pixels.chunks_exact_mut(factors.len()) {
            let rgb = to_rgb(pixel[0], pixel[1], pixel[2]);
            let inks = rgb.map(|light| !light);
            pixel[..3].copy_from_slice(if space == ColorSpace::Ycck {
                &inks
            } else {
                &rgb
            });
        }
    }
    Ok(pixels)
}

/// How many blocks each component has across and down a unit of the picture.
fn factors(decoder: &Decoder) -> Vec<(usize, usize)> {
    let components = decoder.header().components.iter();
    components
        .map(|each| {
            (
                each.horizontal_sampling.into(),
                each.vertical_sampling.into(),
            )
        })
        .collect()
}

fn finest(factors: &[(usize, usize)]) -> (usize, usize) {
    factors.iter().fold((1, 1), |most, each| {
        (most.0.max(each.0), most.1.max(each.1))
    })
}

struct Plane<'a> {
    samples: &'a [u8],
    stride: usize,
    /// The last column and row that are not padding.
    last: (usize, usize),
    /// The pixels across and down that one sample covers.
    step: (usize, usize),
}

impl Plane<'_> {
    /// A halved axis takes three parts of the nearest sample and one of the next. Others repeat.
    fn at(&self, x: usize, y: usize) -> u8 {
        let sample = |x: usize, y: usize| usize::from(self.samples[y * self.stride + x]);
        let next = |at: usize, last: usize| match at % 2 {
            0 => (at / 2).saturating_sub(1),
            _ => last.min(at / 2 + 1),
        };
        let blended = |x: usize| 3 * sample(x, y / 2) + sample(x, next(y, self.last.1));
        let (near, far, wide) = (x / 2, next(x, self.last.0), self.last.0 >= 2);
        let value = match self.step {
            (2, 1) if wide => (3 * sample(near, y) + sample(far, y) + 1 + x % 2) / 4,
            (2, 2) if wide => (3 * blended(near) + blended(far) + 8 - x % 2) / 16,
            (1, 2) => (blended(x) + 1 + y % 2) / 4,
            (across, down) => sample(x / across, y / down),
        };
        value as u8
    }
}

/// The JFIF conversion, with factors of 16 fractional bits.
fn to_rgb(luma: u8, blue: u8, red: u8) -> [u8; 3] {
    let (blue, red) = (i32::from(blue) - 128, i32::from(red) - 128);
    [91_881 * red, -22_554 * blue - 46_802 * red, 116_130 * blue]
        .map(|shift| (i32::from(luma) + ((shift + 0x8000) >> 16)).clamp(0, 255) as u8)
}

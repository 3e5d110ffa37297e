//! The conversion of libyuv, in integers with six bits after the point.

use super::matrix::Standard;
use crate::Error;
use crate::buffer::filled;
use crate::decode::avif::planes::{Plane, Planes};

pub(super) struct Fixed {
    /// What the blue difference adds to blue and takes from green, and then what the red
    /// difference takes from green and adds to red.
    chroma_gains: [i16; 4],
    luma_gain: u16,
    luma_bias: i16,
    /// The high bits of a sample that count.
    bits_used: u32,
    /// The low bits that are dropped before anything else.
    bits_dropped: u32,
}

/// Rows that are reused from one row of the image to the next.
pub(super) struct Scratch {
    /// A chroma sample of 8 bits for each pixel, which stays neutral in a grey image.
    chroma: [Vec<u16>; 2],
    sums: Vec<u16>,
}

const NEUTRAL: u16 = 128;

impl Scratch {
    pub fn new(width: usize) -> Result<Self, Error> {
        Ok(Self {
            chroma: [filled(NEUTRAL, width)?, filled(NEUTRAL, width)?],
            sums: filled(0, width.div_ceil(2))?,
        })
    }
}

impl Fixed {
    pub fn new(standard: Standard, full_range: bool, depth: u32, bits_used: u32) -> Self {
        let (chroma_gains, luma_gain) = match (standard, full_range) {
            (Standard::Bt601, true) => ([113, 22, 46, 90], 16320),
            (Standard::Bt601, false) => ([128, 25, 52, 102], 18997),
            (Standard::Bt709, true) => ([119, 12, 30, 101], 16320),
            (Standard::Bt709, false) => ([128, 14, 34, 115], 18997),
            (Standard::Bt2020, true) => ([120, 11, 37, 94], 16320),
            (Standard::Bt2020, false) => ([128, 12, 42, 107], 19003),
        };
        Self {
            chroma_gains,
            luma_gain,
            luma_bias: if full_range { 32 } else { -1160 },
            bits_used,
            bits_dropped: depth - bits_used,
        }
    }

    /// Converts row `y`.
    pub fn convert(&self, planes: &Planes, y: usize, scratch: &mut Scratch, rgb: &mut [[u8; 3]]) {
        for (plane, row) in planes.chroma.iter().flatten().zip(&mut scratch.chroma) {
            self.upsample(plane, y, &mut scratch.sums, row);
        }
        let [blues, reds] = &scratch.chroma;
        let [u_to_blue, u_to_green, v_to_green, v_to_red] = self.chroma_gains;
        let samples = planes.luma.row(y).iter().zip(blues.iter().zip(reds));
        for (pixel, (&luma, (&u, &v))) in rgb.iter_mut().zip(samples) {
            // Repeating its high bits stretches the sample to 16.
            let luma = luma >> self.bits_dropped << (16 - self.bits_used);
            let luma = u32::from(luma | luma >> self.bits_used);
            let luma = ((luma * u32::from(self.luma_gain)) >> 16) as i16 + self.luma_bias;
            let [u, v] = [u, v].map(|sample| sample as i16 - NEUTRAL as i16);
            let byte = |chroma: i16| (luma.saturating_add(chroma) >> 6).clamp(0, 255) as u8;
            *pixel = [
                byte(v_to_red * v),
                byte(-(u_to_green * u + v_to_green * v)),
                byte(u_to_blue * u),
            ];
        }
    }

    /// Gives each pixel of row `y` a chroma sample of 8 bits.
    ///
    /// Along a halved axis the two nearest samples weigh 3 and 1, and the sum is rounded once.
    fn upsample(&self, plane: &Plane, y: usize, sums: &mut [u16], out: &mut [u16]) {
        let (near, far) = (plane.row(y), plane.next_nearest_row(y));
        let (dropped, excess) = (self.bits_dropped, self.bits_used - 8);
        if plane.shifts[0] == 0 {
            for (out, near) in out.iter_mut().zip(near) {
                *out = near >> (dropped + excess);
            }
            return;
        }
        if self.bits_used == 12 {
            // The one routine that libyuv has for 12 bits does not interpolate.
            for (pair, near) in out.chunks_mut(2).zip(near) {
                pair.fill(near >> excess);
            }
            return;
        }
        for (sum, (near, far)) in sums.iter_mut().zip(near.iter().zip(far)) {
            *sum = 3 * (near >> dropped) + (far >> dropped);
        }
        let blend = |near: u16, far: u16| (3 * near + far + 8) >> (4 + excess);
        let pairs = out[1..].as_chunks_mut().0.iter_mut();
        for (pair, (&left, &right)) in pairs.zip(sums.iter().zip(&sums[1..])) {
            *pair = [blend(left, right), blend(right, left)];
        }
        // The last pixel takes its nearest column alone, even where an odd width offers another.
        for x in [0, out.len() - 1] {
            out[x] = blend(sums[x / 2], sums[x / 2]);
        }
    }
}

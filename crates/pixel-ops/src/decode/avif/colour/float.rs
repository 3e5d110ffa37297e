//! The conversion of libavif itself, in single precision. The order of operations is part of it.

use super::matrix::Matrix;
use crate::decode::avif::planes::{Plane, Planes, next_nearest};

pub(super) struct Float {
    pub matrix: Matrix,
    pub depth: u32,
    pub full_range: bool,
    /// Whether the colour is to be divided by the opacity.
    pub divide: bool,
}

/// The sample that stands for 0, and how far from it the one for 1 is.
#[derive(Clone, Copy)]
struct Scale {
    zero: f32,
    span: f32,
}

impl Scale {
    fn level(self, sample: u16) -> f32 {
        (f32::from(sample) - self.zero) / self.span
    }

    /// The level of a chroma plane at each pixel of row `y`.
    fn interpolated(self, plane: &Plane, y: usize) -> impl Fn(usize) -> f32 {
        let (near, far, shift) = (plane.row(y), plane.next_nearest_row(y), plane.shifts[0]);
        move |x| {
            if shift == 0 {
                return self.level(near[x]);
            }
            let (own, next) = (x / 2, next_nearest(x, shift, near.len()));
            self.level(near[own]) * (9.0 / 16.0)
                + self.level(near[next]) * (3.0 / 16.0)
                + self.level(far[own]) * (3.0 / 16.0)
                + self.level(far[next]) * (1.0 / 16.0)
        }
    }
}

impl Float {
    /// Converts row `y`, whose pixels have `opacities` in full range.
    pub fn convert(&self, planes: &Planes, y: usize, opacities: &[u16], rgb: &mut [[u8; 3]]) {
        let (luma_scale, chroma_scale) = self.scales();
        let lumas = planes.luma.row(y);
        let Some(chroma) = &planes.chroma else {
            for ((pixel, &luma), &opacity) in rgb.iter_mut().zip(lumas).zip(opacities) {
                *pixel = [self.byte(luma_scale.level(luma), opacity); 3];
            }
            return;
        };
        let [u_at, v_at] = [0, 1].map(|index| chroma_scale.interpolated(&chroma[index], y));
        for (x, pixel) in rgb.iter_mut().enumerate() {
            let (luma, u, v) = (luma_scale.level(lumas[x]), u_at(x), v_at(x));
            let levels = match self.matrix {
                Matrix::Weights { red, blue } => {
                    let not_green = red * (1.0 - red) * v + blue * (1.0 - blue) * u;
                    [
                        luma + 2.0 * (1.0 - red) * v,
                        luma - 2.0 * not_green / (1.0 - red - blue),
                        luma + 2.0 * (1.0 - blue) * u,
                    ]
                }
                Matrix::Identity => [v, luma, u],
                Matrix::YCgCo => [luma - u + v, luma + u, luma - u - v],
                Matrix::ReversibleYCgCo => {
                    let [cg, co] = [u, v].map(|level| (level * self.top() + 0.5).floor() as i32);
                    let base = i32::from(lumas[x]) - (cg >> 1);
                    let blue = (base - (co >> 1)).clamp(0, 255);
                    [blue + co, base + cg, blue].map(|byte| byte as f32 / 255.0)
                }
            };
            *pixel = levels.map(|level| self.byte(level, opacities[x]));
        }
    }

    /// The largest sample.
    fn top(&self) -> f32 {
        ((1 << self.depth) - 1) as f32
    }

    /// Those of luma and of chroma.
    fn scales(&self) -> (Scale, Scale) {
        let step = (1 << (self.depth - 8)) as f32;
        let (zero, span, chroma_span) = match self.full_range {
            true => (0.0, self.top(), self.top()),
            false => (16.0 * step, 219.0 * step, 224.0 * step),
        };
        let luma = Scale { zero, span };
        let chroma = match self.matrix {
            Matrix::Identity => luma,
            _ => Scale {
                zero: 128.0 * step,
                span: chroma_span,
            },
        };
        (luma, chroma)
    }

    fn byte(&self, level: f32, opacity: u16) -> u8 {
        let level = level.clamp(0.0, 1.0);
        let level = match (self.divide, opacity) {
            (false, _) => level,
            (true, 0) => 0.0,
            (true, _) => (level / (f32::from(opacity) / self.top())).min(1.0),
        };
        nearest_byte(level)
    }
}

/// For a level from 0 to 1.
pub(super) fn nearest_byte(level: f32) -> u8 {
    (0.5 + level * 255.0) as u8
}

//! From luma and chroma to RGB, as libavif converts them for Pillow.
//!
//! libavif hands the common matrices to libyuv, which works in [`fixed`] point, and keeps the rest
//! for its own code in [`float`]s. The two round differently, so the choice is part of the result.

mod fixed;
mod float;
mod matrix;
mod opacity;

use self::fixed::Fixed;
use self::float::Float;
use self::matrix::Matrix;
use self::opacity::Opacity;
use super::planes::Planes;
use super::sequence::{Chroma, Sequence, Signal};
use crate::buffer::filled;
use crate::decode::Fault;
use crate::{Alpha, Error, zeroed};

pub(super) struct Conversion {
    arithmetic: Arithmetic,
    opacity: Option<Opacity>,
    /// Whether the finished bytes are still to be divided by the opacity.
    divide_bytes: bool,
}

enum Arithmetic {
    Fixed(Fixed),
    Float(Float),
}

impl Conversion {
    /// For samples as in `sequence` that mean `signal`, beside opacity that has a signal of its own.
    pub fn new(
        sequence: &Sequence,
        signal: Signal,
        opacity: Option<Signal>,
        premultiplied: bool,
    ) -> Result<Self, Fault> {
        let &Sequence { depth, chroma, .. } = sequence;
        let matrix = Matrix::new(signal, depth, chroma)?;
        let has_opacity = opacity.is_some();

        // libyuv takes over 8 bits only on the way to RGBA, and only in these layouts.
        let bits_used = match (has_opacity, depth, chroma) {
            (true, 10, Chroma::Quarter | Chroma::Half | Chroma::Full) => 10,
            (true, 12, Chroma::Quarter) => 12,
            _ => 8,
        };
        // Pillow asks for plain grey if it can, which libyuv is not used for.
        let standard = matrix::standard(signal, chroma);
        let standard = standard.filter(|_| has_opacity || chroma != Chroma::Absent);
        let fixed = standard.map(|it| Fixed::new(it, signal.full_range, depth, bits_used));
        // Where libyuv also takes the opacity, it drops the low bits. libavif rounds.
        let truncated = fixed.is_some() && chroma != Chroma::Absent && bits_used != 12;

        // Only the most general of libavif's own routines divides before it rounds.
        let has_fast_routine = match matrix {
            Matrix::Weights { .. } => matches!(chroma, Chroma::Absent | Chroma::Full),
            Matrix::Identity => depth == 8 && signal.full_range,
            Matrix::YCgCo | Matrix::ReversibleYCgCo => false,
        };
        let divide_floats = premultiplied && fixed.is_none() && !has_fast_routine;
        Ok(Self {
            arithmetic: match fixed {
                Some(fixed) => Arithmetic::Fixed(fixed),
                None => Arithmetic::Float(Float {
                    matrix,
                    depth,
                    full_range: signal.full_range,
                    divide: divide_floats,
                }),
            },
            opacity: opacity.map(|own| Opacity {
                depth,
                full_range: own.full_range,
                truncated,
            }),
            divide_bytes: premultiplied && !divide_floats,
        })
    }

    pub fn to_rgb(
        &self,
        colour: &Planes,
        opacity: Option<Planes>,
        alpha: Alpha,
    ) -> Result<Vec<u8>, Error> {
        let width = colour.size.width as usize;
        let mut rgb = zeroed(colour.size.values(3)?)?;
        let mut scratch = fixed::Scratch::new(width)?;
        let mut levels = filled(0, width)?;
        for (y, row) in rgb.as_chunks_mut().0.chunks_exact_mut(width).enumerate() {
            let opacity = self.opacity.as_ref().zip(opacity.as_ref());
            if let Some((opacity, planes)) = opacity {
                opacity.to_full_range(planes.luma.row(y), &mut levels);
            }
            match &self.arithmetic {
                Arithmetic::Fixed(fixed) => fixed.convert(colour, y, &mut scratch, row),
                Arithmetic::Float(float) => float.convert(colour, y, &levels, row),
            }
            if let Some((opacity, _)) = opacity {
                opacity.apply(&levels, self.divide_bytes, alpha, row);
            }
        }
        Ok(rgb)
    }
}

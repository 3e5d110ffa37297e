//! What the matrix coefficients of ITU-T H.273 mean to libavif.

use crate::decode::Fault;
use crate::decode::avif::sequence::{Chroma, Signal};

#[derive(Clone, Copy)]
pub(super) enum Matrix {
    /// Luma is a sum of red, green and blue, whose weights add up to 1.
    Weights {
        red: f32,
        blue: f32,
    },
    /// The planes are green, blue and red.
    Identity,
    YCgCo,
    /// YCgCo-Re, which holds 8-bit RGB in 10 bits without loss.
    ReversibleYCgCo,
}

/// The matrices for which libyuv has constants.
#[derive(Clone, Copy)]
pub(super) enum Standard {
    Bt601,
    Bt709,
    Bt2020,
}

/// The code that says to work the weights out from the primaries.
const FROM_PRIMARIES: u32 = 12;

impl Matrix {
    pub fn new(signal: Signal, depth: u32, chroma: Chroma) -> Result<Self, Fault> {
        let weights = |red, blue| Self::Weights { red, blue };
        Ok(match signal.matrix {
            0 if matches!(chroma, Chroma::Absent | Chroma::Full) => Self::Identity,
            1 => weights(0.2126, 0.0722),
            // 2 is unspecified. 15 is IPT-C2, which libavif neither knows nor rejects.
            2 | 5 | 6 | 15 => weights(0.299, 0.114),
            4 => weights(0.30, 0.11),
            7 => weights(0.212, 0.087),
            8 if signal.full_range => Self::YCgCo,
            9 => weights(0.2627, 0.0593),
            FROM_PRIMARIES => Self::from_primaries(signal.primaries),
            16 if signal.full_range && depth == 10 => Self::ReversibleYCgCo,
            code => {
                let circumstance = match code {
                    0 => " with subsampled chroma",
                    8 | 16 if !signal.full_range => " in limited range",
                    16 => " at any depth but 10 bits",
                    _ => "",
                };
                return Err(Fault::unsupported(format_args!(
                    "matrix coefficients {code}{circumstance}"
                )));
            }
        })
    }

    /// Equations 32 and 33 of H.273, in their order of operations.
    fn from_primaries(code: u32) -> Self {
        const D65: [f32; 2] = [0.3127, 0.329];
        const C: [f32; 2] = [0.31, 0.316];
        let chromaticities = match code {
            4 => [[0.67, 0.33], [0.21, 0.71], [0.14, 0.08], C],
            5 => [[0.64, 0.33], [0.29, 0.6], [0.15, 0.06], D65],
            6 | 7 => [[0.63, 0.34], [0.31, 0.595], [0.155, 0.07], D65],
            8 => [[0.681, 0.319], [0.243, 0.692], [0.145, 0.049], C],
            9 => [[0.708, 0.292], [0.17, 0.797], [0.131, 0.046], D65],
            10 => [[1.0, 0.0], [0.0, 1.0], [0.0, 0.0], [0.3333, 0.3333]],
            11 => [[0.68, 0.32], [0.265, 0.69], [0.15, 0.06], [0.314, 0.351]],
            12 => [[0.68, 0.32], [0.265, 0.69], [0.15, 0.06], D65],
            22 => [[0.63, 0.34], [0.295, 0.605], [0.155, 0.077], D65],
            _ => [[0.64, 0.33], [0.3, 0.6], [0.15, 0.06], D65],
        };
        let [r, g, b, white] = chromaticities.map(|[x, y]| [x, y, 1.0 - (x + y)]);
        let cross = |p: [f32; 3], q: [f32; 3]| {
            [(1, 2), (2, 0), (0, 1)].map(|(i, j)| p[i] * q[j] - q[i] * p[j])
        };
        let dot = |p: [f32; 3], q: [f32; 3]| p[0] * q[0] + p[1] * q[1] + p[2] * q[2];
        let minors = [cross(g, b)[0], cross(b, r)[0], cross(r, g)[0]];
        let divisor = white[1] * dot([r[0], g[0], b[0]], minors);
        Self::Weights {
            red: r[1] * dot(white, cross(g, b)) / divisor,
            blue: b[1] * dot(white, cross(r, g)) / divisor,
        }
    }
}

pub(super) fn standard(signal: Signal, chroma: Chroma) -> Option<Standard> {
    match (signal.matrix, signal.primaries) {
        (0, _) if chroma == Chroma::Absent => Some(Standard::Bt601),
        (2 | 5 | 6, _) | (FROM_PRIMARIES, 5 | 6) => Some(Standard::Bt601),
        (1, _) | (FROM_PRIMARIES, 1 | 2) => Some(Standard::Bt709),
        (9, _) | (FROM_PRIMARIES, 9) => Some(Standard::Bt2020),
        _ => None,
    }
}

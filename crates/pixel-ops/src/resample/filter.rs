use std::f64::consts::PI;

/// A resampling filter. Each is widened when shrinking, which is torchvision's `antialias=True`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// A triangle: Pillow's `BILINEAR`, number 2.
    Bilinear,
    /// The Catmull-Rom spline: Pillow's `BICUBIC`, number 3.
    Bicubic,
    /// A windowed sinc of three lobes: Pillow's `LANCZOS`, number 1.
    Lanczos,
}

impl Filter {
    /// The distance from the centre at which the weight becomes zero for good.
    pub(super) fn support(self) -> f64 {
        match self {
            Self::Bilinear => 1.0,
            Self::Bicubic => 2.0,
            Self::Lanczos => 3.0,
        }
    }

    /// The weight at `offset` from the centre. The order of operations decides the last bit.
    #[inline]
    pub(super) fn weight(self, offset: f64) -> f64 {
        let x = offset.abs();
        match self {
            _ if x >= self.support() => 0.0,
            Self::Bilinear => 1.0 - x,
            Self::Bicubic if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
            Self::Bicubic => (((x - 5.0) * x + 8.0) * x - 4.0) * -0.5,
            Self::Lanczos if x == 0.0 => 1.0,
            Self::Lanczos => sinc(x) * sinc(x / 3.0),
        }
    }
}

fn sinc(x: f64) -> f64 {
    (x * PI).sin() / (x * PI)
}

//! Granite 4 Vision's downsample rate.

use std::{fmt, str::FromStr};

use super::Error;

/// A positive fraction, held exactly. `"4/8"`, `"0.5"` and the number 0.5 are the same rate.
///
/// A number is taken at its binary value, as Python's `Fraction` takes it: 0.3 is a little less
/// than `"0.3"`, and leaves 2 of 10 patches where the text leaves 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    /// In lowest terms, and below 2^96 so that any number of patches can be multiplied in.
    numerator: u128,
    denominator: u128,
}

impl Rate {
    fn new(numerator: u128, denominator: u128) -> Option<Self> {
        let (mut divisor, mut rest) = (numerator, denominator);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        (numerator != 0 && denominator != 0 && numerator / divisor < 1 << 96).then(|| Self {
            numerator: numerator / divisor,
            denominator: denominator / divisor,
        })
    }

    /// The patches left on a side that had `patches`, rounded down. None left is an error.
    pub fn apply(self, patches: u32) -> Result<u32, Error> {
        match u32::try_from(u128::from(patches) * self.numerator / self.denominator) {
            Ok(0) => Err(Error::NoPatches {
                rate: self,
                patches,
            }),
            Ok(left) => Ok(left),
            Err(_) => Err(Error::Rate {
                rate: self.to_string(),
            }),
        }
    }

    fn from_decimal(text: &str) -> Option<Self> {
        let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let digits: u128 = [whole, fraction].concat().parse().ok()?;
        let exponent = exponent
            .parse::<i32>()
            .ok()?
            .checked_sub(fraction.len().try_into().ok()?)?;
        let power = 10u128.checked_pow(exponent.unsigned_abs())?;
        if exponent < 0 {
            Self::new(digits, power)
        } else {
            Self::new(digits.checked_mul(power)?, 1)
        }
    }
}

impl FromStr for Rate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let term = |term: &str| term.trim().parse().ok();
        let rate = match text.split_once('/') {
            Some((above, below)) => term(above)
                .zip(term(below))
                .and_then(|(above, below)| Self::new(above, below)),
            None => Self::from_decimal(text.trim()),
        };
        rate.ok_or_else(|| Error::Rate {
            rate: format!("{text:?}"),
        })
    }
}

impl TryFrom<f64> for Rate {
    type Error = Error;

    fn try_from(number: f64) -> Result<Self, Error> {
        // Doubling is exact, so some power of two makes the number whole.
        let whole = (0..128)
            .map(|shift| (number * 2f64.powi(shift), shift))
            .find(|(n, _)| n.fract() == 0.0);
        whole
            .and_then(|(numerator, shift)| Self::new(numerator as u128, 1 << shift))
            .ok_or_else(|| Error::Rate {
                rate: number.to_string(),
            })
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.numerator, self.denominator)
    }
}

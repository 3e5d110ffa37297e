use std::array;

use half::bf16;

use crate::{Element, Profile};

/// The two optional steps that turn a byte into a model's input. The default has both off.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Normalise {
    /// The `rescale_factor` of transformers, if `do_rescale`.
    pub rescale: Option<f64>,
    /// Its `image_mean` and `image_std`, if `do_normalize`.
    pub mean_std: Option<([f64; 3], [f64; 3])>,
}

/// The value that each byte of each channel is written as.
#[derive(Clone, Debug)]
pub struct Levels<T> {
    pub(crate) channels: [Channel<T>; 3],
    /// Whether the three are the same.
    pub(crate) is_uniform: bool,
}

impl<T: Element> Levels<T> {
    /// The levels that transformers computes on the backend of `profile`, rounding for rounding.
    pub fn new(normalise: &Normalise, profile: Profile) -> Self {
        let channels = array::from_fn(|channel| {
            let steps = Steps::new(normalise, profile, channel);
            let levels: [f32; 256] = array::from_fn(|byte| steps.level(byte as u8));
            let formula = steps.formula();
            let exact = (0..=u8::MAX).zip(levels).all(|(byte, level)| {
                level.is_finite() && formula.level(byte).to_bits() == level.to_bits()
            });
            Channel {
                table: array::from_fn(|byte| T::from_level(byte as u8, levels[byte])),
                formula: exact.then_some(formula),
            }
        });
        Self::of(channels)
    }

    /// The levels of a model that takes both steps in bfloat16, as torch rounds them.
    #[doc(hidden)]
    pub fn in_bf16(rescale: f64, (mean, std): ([f64; 3], [f64; 3])) -> Self {
        let narrow = |value: f32| bf16::from_f32(value).to_f32();
        Self::of(array::from_fn(|channel| {
            let (mean, std) = (narrow(mean[channel] as f32), narrow(std[channel] as f32));
            let level = |byte: f32| narrow(narrow(narrow(byte * rescale as f32) - mean) / std);
            Channel {
                table: array::from_fn(|byte| T::from_level(byte as u8, level(byte as f32))),
                formula: None,
            }
        }))
    }

    fn of(channels: [Channel<T>; 3]) -> Self {
        let is_uniform = channels.iter().all(|it| it.table == channels[0].table);
        Self {
            channels,
            is_uniform,
        }
    }

    /// The value of `byte` in `channel`: 0 for red, 1 for green, 2 for blue.
    ///
    /// # Panics
    ///
    /// If `channel` is above 2.
    pub fn get(&self, channel: usize, byte: u8) -> T {
        self.channels[channel].table[usize::from(byte)]
    }
}

/// The levels of one channel.
#[derive(Clone, Debug)]
pub(crate) struct Channel<T> {
    pub table: [T; 256],
    /// The same levels in a form that suits SIMD, if it gave the same bits for all 256 bytes.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub formula: Option<Formula>,
}

/// What both backends come down to: a product rounded to `f32`, a difference and a quotient.
struct Steps {
    scale: f64,
    mean: f32,
    std: f32,
}

impl Steps {
    fn new(normalise: &Normalise, profile: Profile, channel: usize) -> Self {
        let (mean, std) = match normalise.mean_std {
            Some((mean, std)) => (mean[channel] as f32, std[channel] as f32),
            None => (0.0, 1.0),
        };
        let scale = normalise.rescale.unwrap_or(1.0);
        match profile {
            // NumPy multiplies in `f64`.
            Profile::Pillow | Profile::Pillow12 => Self { scale, mean, std },
            // torch narrows the factor first.
            Profile::Torchvision if normalise.mean_std.is_none() => {
                let scale = f64::from(scale as f32);
                Self { scale, mean, std }
            }
            // With both steps on, the factor is folded into the mean and the deviation.
            Profile::Torchvision => {
                let inverse = (1.0 / scale) as f32;
                Self {
                    scale: 1.0,
                    mean: mean * inverse,
                    std: std * inverse,
                }
            }
        }
    }

    fn level(&self, byte: u8) -> f32 {
        ((f64::from(byte) * self.scale) as f32 - self.mean) / self.std
    }

    fn formula(&self) -> Formula {
        Formula {
            scale: Factor::new(self.scale),
            mean: self.mean,
            inverse_std: Factor::new(f64::from(self.std).recip()),
        }
    }
}

/// [`Steps`] without `f64`, and without a division, which takes longer than all the rest.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Formula {
    pub scale: Factor,
    pub mean: f32,
    pub inverse_std: Factor,
}

impl Formula {
    fn level(self, byte: u8) -> f32 {
        let scaled = self.scale.times(byte.into());
        self.inverse_std.times(scaled - self.mean)
    }
}

/// `most + rest`: precise enough that a product nearly always rounds as the exact one does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Factor {
    pub most: f32,
    pub rest: f32,
}

impl Factor {
    pub const fn new(factor: f64) -> Self {
        let most = factor as f32;
        let rest = (factor - most as f64) as f32;
        Self { most, rest }
    }

    fn times(self, value: f32) -> f32 {
        value.mul_add(self.most, value * self.rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values would not show it if they came from the table, which is slower.
    #[test]
    fn the_usual_statistics_have_a_formula() {
        let half = ([0.5; 3], [0.5; 3]);
        let imagenet = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]);
        let clip = (
            [0.48145466, 0.4578275, 0.40821073],
            [0.26862954, 0.26130258, 0.27577711],
        );
        for mean_std in [None, Some(half), Some(imagenet), Some(clip)] {
            let rescale = Some(1.0 / 255.0);
            for profile in [Profile::Torchvision, Profile::Pillow] {
                let levels = Levels::<f32>::new(&Normalise { rescale, mean_std }, profile);
                assert!(levels.channels.iter().all(|it| it.formula.is_some()));
            }
        }
    }
}

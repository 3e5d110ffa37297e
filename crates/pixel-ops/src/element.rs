use std::fmt::Debug;
use std::mem::MaybeUninit;

use half::{bf16, f16};

/// A type that pixels can be written as.
///
/// `f32` is the normalised value, and [`bf16`] and [`f16`](struct@f16) are that value rounded to
/// nearest, ties to even. `u8` is the resized byte itself, for normalising elsewhere.
pub trait Element: Sealed + Copy + Debug + Default + PartialEq + Send + Sync + 'static {}

/// Room for any [`Element`], for kernels that treat each type in its own way.
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub enum Values<'a> {
    F32(&'a mut [MaybeUninit<f32>]),
    Bf16(&'a mut [MaybeUninit<bf16>]),
    F16(&'a mut [MaybeUninit<f16>]),
    U8(&'a mut [MaybeUninit<u8>]),
}

pub trait Sealed: Sized {
    /// The element that stands for `byte`, whose normalised value is `level`.
    fn from_level(byte: u8, level: f32) -> Self;

    fn values(slice: &mut [MaybeUninit<Self>]) -> Values<'_>;
}

macro_rules! element {
    ($type:ty, $variant:ident, |$byte:pat_param, $level:pat_param| $value:expr) => {
        impl Element for $type {}

        impl Sealed for $type {
            fn from_level($byte: u8, $level: f32) -> Self {
                $value
            }

            fn values(slice: &mut [MaybeUninit<Self>]) -> Values<'_> {
                Values::$variant(slice)
            }
        }
    };
}

element!(f32, F32, |_, level| level);
element!(bf16, Bf16, |_, level| bf16::from_f32(level));
element!(f16, F16, |_, level| f16::from_f32(level));
element!(u8, U8, |byte, _| byte);

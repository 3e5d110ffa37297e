//! Resolution logic and token counts: pure functions of an image's size.
//!
//! Nothing here needs a tokenizer, a decoder or a model folder, so a router can take this module
//! alone with default features off. The arithmetic follows transformers 5.27 step by step, in `f64`
//! wherever Python uses floats, since another order of operations rounds some sizes differently.

mod any_res;
mod frame;
mod rate;
mod smart_resize;
mod splitting;

pub use pixel_ops::Size;

#[cfg(feature = "configs")]
pub(crate) use self::splitting::MAX_EDGE;
pub use self::{
    any_res::{AnyRes, Features, SelectStrategy, Tiling, best_resolution},
    frame::{Frame, Point, Rect},
    rate::Rate,
    smart_resize::SmartResize,
    splitting::{longest_edge, shortest_edge, whole_tiles},
};

/// Why a size or a setting has no geometry.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An image, or what it would be resized to, has a side of no pixels.
    #[error("a size of {size} has no pixels")]
    Empty {
        /// The size.
        size: Size,
    },
    /// A setting that must be positive is zero.
    #[error("{name} must not be 0")]
    Zero {
        /// The setting.
        name: &'static str,
    },
    /// One side is too many times the other.
    #[error("the aspect ratio of {size} is above the {limit} that the model takes")]
    AspectRatio {
        /// The image's size.
        size: Size,
        /// The largest ratio allowed.
        limit: u32,
    },
    /// A side or a count does not fit its integer type.
    #[error("an image of {size} would become too large to count")]
    Overflow {
        /// The image's size.
        size: Size,
    },
    /// A size must be a whole number of tiles or patches, and is not.
    #[error("{size} is not a whole number of squares of {side} pixels")]
    Indivisible {
        /// The size.
        size: Size,
        /// The side of a tile or of a merged patch.
        side: u32,
    },
    /// There is no resolution to choose from.
    #[error("there are no pinpoints")]
    NoPinpoints,
    /// A downsample rate is not a positive fraction.
    #[error("{rate} is not a positive fraction such as \"4/8\" or 0.5")]
    Rate {
        /// The rate as written.
        rate: String,
    },
    /// A downsample rate leaves a tile without patches.
    #[error("a rate of {rate} leaves none of the {patches} patches on a side")]
    NoPatches {
        /// The rate.
        rate: Rate,
        /// The patches on a side before it.
        patches: u32,
    },
}

/// Width and height as floats, for an image that has pixels.
pub(crate) fn sides(size: Size) -> Result<(f64, f64), Error> {
    match size.area() {
        0 => Err(Error::Empty { size }),
        _ => Ok((size.width.into(), size.height.into())),
    }
}

/// The size with these whole-numbered sides, worked out for an image of `source`.
pub(crate) fn size_from(width: f64, height: f64, source: Size) -> Result<Size, Error> {
    if width.max(height) > u32::MAX.into() {
        return Err(Error::Overflow { size: source });
    }
    let size = Size::new(width as u32, height as u32);
    sides(size).map(|_| size)
}

fn positive<T: Default + PartialEq>(value: T, name: &'static str) -> Result<T, Error> {
    if value == T::default() {
        Err(Error::Zero { name })
    } else {
        Ok(value)
    }
}

#![doc = include_str!("../README.md")]

// So that unit tests can share the generators of the integration tests.
#[cfg(test)]
extern crate self as pixel_ops;

mod buffer;
#[cfg(feature = "decode")]
mod decode;
mod deep_grey;
mod element;
mod error;
mod image;
mod kernel;
mod levels;
mod limits;
mod orientation;
mod profile;
mod resample;
mod size;
mod source;
#[doc(hidden)]
pub mod threads;
mod view;

#[doc(hidden)]
pub use crate::buffer::{Blank, written, written_over};
pub use crate::buffer::{uncleared, zeroed};
#[cfg(feature = "decode")]
pub use crate::decode::{Format, Header, decode, probe, probe_reader};
pub use crate::element::Element;
pub use crate::error::Error;
pub use crate::image::{Alpha, Image};
pub use crate::kernel::Backend;
pub use crate::levels::{Levels, Normalise};
pub use crate::limits::Limits;
pub use crate::profile::Profile;
#[doc(hidden)]
pub use crate::resample::{Crop, Out, Target};
pub use crate::resample::{Filter, Resampler};
pub use crate::size::Size;
#[doc(hidden)]
pub use crate::source::Source;
pub use crate::view::{Layout, View};

#![doc = include_str!("../README.md")]

mod command;
mod ending;
mod error;
mod frames;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod input;
#[cfg(target_os = "linux")]
mod linux;
mod log;
mod options;
mod pass;
mod probe;
mod process;
mod report;
mod video;

pub use crate::{
    error::Error,
    frames::{Frame, Frames},
    input::Source,
    options::{Limits, Options, Watch},
    video::Video,
};

//! Checks `exact-jpeg` against the C libjpeg-turbo.
//!
//! A [`Recipe`] makes a file, [`decode`] reads it as Pillow would, a [`Verdict`] says what follows
//! for `exact-jpeg`, and [`check`] holds every backend to that.

mod check;
mod content;
mod decode;
mod encode;
mod message;
mod recipe;
mod script;
mod segments;
mod verdict;

// Only for the library that it links.
use turbojpeg_sys as _;

pub use crate::{
    check::{Strips, check},
    content::Content,
    decode::{End, Feed, Limits, Outcome, Warning, decode},
    encode::make_progressive,
    recipe::{Entropy, Quantisers, Recipe, Space},
    script::Script,
    segments::{Segment, marker, segments},
    verdict::{Image, Verdict},
};

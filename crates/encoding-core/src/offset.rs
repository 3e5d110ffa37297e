//! Positions in a text, with the unit in the type.

use std::fmt;
use std::hash::Hash;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A position in a text, counted in UTF-8 bytes, as Rust slices strings.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct ByteOffset(pub usize);

/// A position in a text, counted in Unicode scalar values, as Python slices strings.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct CharOffset(pub usize);

/// The unit of an [`Encoding`](crate::Encoding)'s offsets: [`ByteOffset`] or [`CharOffset`].
///
/// One is not accepted for the other:
///
/// ```compile_fail,E0308
/// use encoding_core::{ByteOffset, CharOffset, Encoding};
///
/// Encoding::<ByteOffset>::default().char_to_token(CharOffset(3), 0);
/// ```
pub trait Offset:
    sealed::Sealed
    + Copy
    + Default
    + Ord
    + Hash
    + fmt::Debug
    + Serialize
    + DeserializeOwned
    + Send
    + Sync
    + 'static
{
    /// The position after `count` units.
    fn new(count: usize) -> Self;

    /// The number of units before this position.
    fn get(self) -> usize;

    /// The number of units in a character whose UTF-8 form has `utf8_len` bytes.
    fn char_width(utf8_len: usize) -> usize;
}

impl Offset for ByteOffset {
    fn new(count: usize) -> Self {
        Self(count)
    }

    fn get(self) -> usize {
        self.0
    }

    fn char_width(utf8_len: usize) -> usize {
        utf8_len
    }
}

impl Offset for CharOffset {
    fn new(count: usize) -> Self {
        Self(count)
    }

    fn get(self) -> usize {
        self.0
    }

    fn char_width(_utf8_len: usize) -> usize {
        1
    }
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::ByteOffset {}
    impl Sealed for super::CharOffset {}
}

//! The texts of all tokens in one allocation.
//!
//! ```text
//! joined: [CLS]hello[SEP]
//! ends:        5    10   15
//! ```
//!
//! With a `String` for each token, the allocator would take nearly all the time of padding,
//! truncating and merging.

use std::collections::TryReserveError;
use std::ops::Range;
use std::{fmt, iter};

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Texts {
    joined: String,
    ends: Vec<usize>,
}

impl Texts {
    pub(super) fn reserve(&mut self, count: usize, bytes: usize) {
        self.ends.reserve(count);
        self.joined.reserve(bytes);
    }

    pub(super) fn try_reserve(
        &mut self,
        count: usize,
        bytes: usize,
    ) -> Result<(), TryReserveError> {
        self.ends.try_reserve_exact(count)?;
        self.joined.try_reserve_exact(bytes)
    }

    /// The length of all texts together.
    pub(super) fn byte_len(&self) -> usize {
        self.joined.len()
    }

    #[inline]
    pub(super) fn get(&self, index: usize) -> &str {
        &self.joined[self.start(index)..self.ends[index]]
    }

    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator + Clone {
        (0..self.ends.len()).map(|index| self.get(index))
    }

    #[inline]
    pub(super) fn push(&mut self, text: &str) {
        self.joined.push_str(text);
        self.ends.push(self.joined.len());
    }

    pub(super) fn push_copies(&mut self, text: &str, count: usize) {
        let start = self.joined.len();
        self.joined.extend(iter::repeat_n(text, count));
        self.ends
            .extend((0..count).map(|before| start + (before + 1) * text.len()));
    }

    pub(super) fn append(&mut self, other: &Self) {
        let shift = self.joined.len();
        self.joined.push_str(&other.joined);
        self.ends.extend(other.ends.iter().map(|end| end + shift));
    }

    pub(super) fn slice(&self, range: Range<usize>) -> Self {
        let bytes = self.start(range.start)..self.start(range.end);
        Self {
            ends: self.ends[range]
                .iter()
                .map(|end| end - bytes.start)
                .collect(),
            joined: self.joined[bytes].to_owned(),
        }
    }

    #[inline]
    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |before| self.ends[before])
    }
}

impl<S: AsRef<str>> FromIterator<S> for Texts {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let mut all = Self::default();
        texts.into_iter().for_each(|text| all.push(text.as_ref()));
        all
    }
}

impl fmt::Debug for Texts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

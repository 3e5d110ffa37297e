//! Filling encodings up to a length, one at a time or as the rows of tensors.

use std::iter::repeat_n;
use std::mem;
use std::ops::Range;

use ndarray::Array2;

use crate::{Batch, Encoding, ErrorKind, Offset, Side};

/// What to pad with, and where. The default is `[PAD]` on the right, with id 0 and type id 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Padding {
    /// The end at which padding is added.
    pub side: Side,
    /// The padding token's id.
    pub id: u32,
    /// The padding token's type id.
    pub type_id: u32,
    /// The padding token's spelling.
    pub text: String,
}

impl Default for Padding {
    fn default() -> Self {
        Self {
            side: Side::Right,
            id: 0,
            type_id: 0,
            text: "[PAD]".to_owned(),
        }
    }
}

/// The length to which the rows of a batch are padded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PadTo {
    /// That of the longest row.
    #[default]
    Longest,
    /// That of the longest row, rounded up to a multiple of this number. 0 means no rounding.
    MultipleOf(usize),
    /// Exactly this many tokens.
    Length(usize),
}

/// Why padding was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PadError {
    /// A row is longer than the fixed length of the tensors.
    #[error("row {row} has {len} tokens, more than the {length} to pad to: truncate it first")]
    RowTooLong {
        /// The row's index.
        row: usize,
        /// Its length.
        len: usize,
        /// The length to pad to.
        length: usize,
    },
    /// The memory could not be had.
    #[error("there is not enough memory to pad to {length} tokens")]
    OutOfMemory {
        /// The length to pad to.
        length: usize,
    },
}

impl PadError {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::RowTooLong { .. } => ErrorKind::Budget,
            Self::OutOfMemory { .. } => ErrorKind::System,
        }
    }
}

impl PadTo {
    /// The length for rows of these lengths.
    pub fn length(self, rows: impl IntoIterator<Item = usize>) -> usize {
        let longest = rows.into_iter().max().unwrap_or(0);
        match self {
            Self::Longest => longest,
            Self::MultipleOf(multiple) => longest
                .checked_next_multiple_of(multiple.max(1))
                .unwrap_or(usize::MAX),
            Self::Length(length) => length,
        }
    }
}

impl<U: Offset> Encoding<U> {
    /// Pads this encoding and its overflow windows to `length`. Longer ones stay as they are.
    ///
    /// # Errors
    /// If memory runs out. Each window is then either padded or untouched.
    pub fn pad(&mut self, length: usize, padding: &Padding) -> Result<(), PadError> {
        if self.len() < length {
            self.add_padding(length - self.len(), padding)
                .ok_or(PadError::OutOfMemory { length })?;
        }
        let mut windows = self.overflowing.iter_mut();
        windows.try_for_each(|window| window.pad(length, padding))
    }

    /// Adds `count` padding tokens, or returns `None` and changes nothing if memory runs out.
    fn add_padding(&mut self, count: usize, padding: &Padding) -> Option<()> {
        let text_bytes = padding.text.len().checked_mul(count)?;
        match padding.side {
            Side::Right => {
                self.try_reserve(count, text_bytes)?;
                self.push_padding(count, padding);
            }
            Side::Left => {
                let mut padded = Self::default();
                padded.try_reserve(
                    count + self.len(),
                    text_bytes.checked_add(self.tokens.byte_len())?,
                )?;
                padded.push_padding(count, padding);
                padded.append_rows(self, false);
                padded.overflowing = mem::take(&mut self.overflowing);
                *self = padded;
            }
        }
        Some(())
    }

    fn push_padding(&mut self, count: usize, padding: &Padding) {
        let len = self.len() + count;
        self.ids.resize(len, padding.id);
        self.type_ids.resize(len, padding.type_id);
        self.tokens.push_copies(&padding.text, count);
        self.word_ids.resize(len, None);
        self.offsets.resize(len, Range::default());
        self.special_tokens_mask.resize(len, 1);
        self.attention_mask.resize(len, 0);
    }

    /// The length comes from the caller, so a failed allocation is an error and not an abort.
    fn try_reserve(&mut self, tokens: usize, text_bytes: usize) -> Option<()> {
        self.ids.try_reserve_exact(tokens).ok()?;
        self.type_ids.try_reserve_exact(tokens).ok()?;
        self.tokens.try_reserve(tokens, text_bytes).ok()?;
        self.word_ids.try_reserve_exact(tokens).ok()?;
        self.offsets.try_reserve_exact(tokens).ok()?;
        self.special_tokens_mask.try_reserve_exact(tokens).ok()?;
        self.attention_mask.try_reserve_exact(tokens).ok()
    }
}

impl Batch {
    /// Pads encodings into the `i64` tensors `input_ids`, `token_type_ids` and `attention_mask`,
    /// one row each. To give overflow windows rows too, pass each encoding's
    /// [`windows`](Encoding::windows).
    ///
    /// # Errors
    /// If a row is longer than [`PadTo::Length`], or memory runs out.
    pub fn from_encodings<'a, U: Offset>(
        rows: impl IntoIterator<Item = &'a Encoding<U>>,
        pad_to: PadTo,
        padding: &Padding,
    ) -> Result<Self, PadError> {
        let rows: Vec<_> = rows.into_iter().collect();
        let length = pad_to.length(rows.iter().map(|row| row.len()));
        if let Some(row) = rows.iter().position(|row| row.len() > length) {
            let len = rows[row].len();
            return Err(PadError::RowTooLong { row, len, length });
        }
        let stacked = |column: fn(&Encoding<U>) -> &[u32], filler| {
            let columns = rows.iter().map(|row| column(row));
            stack(columns, length, filler, padding.side).ok_or(PadError::OutOfMemory { length })
        };
        Ok(Self::from_iter([
            ("input_ids", stacked(Encoding::ids, padding.id)?),
            (
                "token_type_ids",
                stacked(Encoding::type_ids, padding.type_id)?,
            ),
            ("attention_mask", stacked(Encoding::attention_mask, 0)?),
        ]))
    }
}

/// The rows, none longer than `length`, as one matrix, or `None` if it is too large.
fn stack<'a>(
    rows: impl ExactSizeIterator<Item = &'a [u32]>,
    length: usize,
    filler: u32,
    side: Side,
) -> Option<Array2<i64>> {
    let shape = (rows.len(), length);
    let mut values = Vec::new();
    values
        .try_reserve_exact(rows.len().checked_mul(length)?)
        .ok()?;
    for row in rows {
        let fillers = repeat_n(i64::from(filler), length - row.len());
        let row = row.iter().copied().map(i64::from);
        match side {
            Side::Left => values.extend(fillers.chain(row)),
            Side::Right => values.extend(row.chain(fillers)),
        }
    }
    Array2::from_shape_vec(shape, values).ok()
}

//! An [`Encoding`] as `tokenizers` 0.23 lays it out, and the checks on the way in.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Encoding, ErrorKind, Offset};

#[derive(Serialize, Deserialize)]
#[serde(expecting = "an encoding")]
pub(super) struct Columns<U> {
    pub ids: Vec<u32>,
    pub type_ids: Vec<u32>,
    pub tokens: Vec<String>,
    pub words: Vec<Option<u32>>,
    pub offsets: Vec<(U, U)>,
    pub special_tokens_mask: Vec<u32>,
    pub attention_mask: Vec<u32>,
    pub overflowing: Vec<Self>,
    pub sequence_ranges: BTreeMap<usize, Range<usize>>,
}

/// Why columns from elsewhere do not make an [`Encoding`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ColumnError {
    /// A column is not as long as `ids`.
    #[error("column {column} has {len} entries but ids has {ids}")]
    UnequalLength {
        /// The column's name in JSON.
        column: &'static str,
        /// Its length.
        len: usize,
        /// The length of `ids`.
        ids: usize,
    },
    /// A sequence claims tokens that do not exist.
    #[error("sequence {sequence} covers tokens {tokens:?} but there are {len}")]
    SequenceOutOfRange {
        /// The sequence's id.
        sequence: usize,
        /// The tokens that it claims.
        tokens: Range<usize>,
        /// The number of tokens.
        len: usize,
    },
}

impl ColumnError {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        ErrorKind::Request
    }
}

impl<U> Columns<U> {
    fn check(&self) -> Result<(), ColumnError> {
        let ids = self.ids.len();
        let lengths = [
            ("type_ids", self.type_ids.len()),
            ("tokens", self.tokens.len()),
            ("words", self.words.len()),
            ("offsets", self.offsets.len()),
            ("special_tokens_mask", self.special_tokens_mask.len()),
            ("attention_mask", self.attention_mask.len()),
        ];
        for (column, len) in lengths {
            if len != ids {
                return Err(ColumnError::UnequalLength { column, len, ids });
            }
        }
        for (&sequence, tokens) in &self.sequence_ranges {
            if self.ids.get(tokens.clone()).is_none() {
                return Err(ColumnError::SequenceOutOfRange {
                    sequence,
                    tokens: tokens.clone(),
                    len: ids,
                });
            }
        }
        Ok(())
    }
}

impl<U: Offset> TryFrom<Columns<U>> for Encoding<U> {
    type Error = ColumnError;

    fn try_from(columns: Columns<U>) -> Result<Self, ColumnError> {
        columns.check()?;
        let windows = columns.overflowing.into_iter().map(Self::try_from);
        Ok(Self {
            ids: columns.ids,
            type_ids: columns.type_ids,
            tokens: columns.tokens.into_iter().collect(),
            word_ids: columns.words,
            offsets: columns
                .offsets
                .into_iter()
                .map(|(start, end)| start..end)
                .collect(),
            special_tokens_mask: columns.special_tokens_mask,
            attention_mask: columns.attention_mask,
            overflowing: windows.collect::<Result<_, _>>()?,
            sequences: columns.sequence_ranges.into_iter().collect(),
        })
    }
}

impl<U: Offset> From<Encoding<U>> for Columns<U> {
    fn from(encoding: Encoding<U>) -> Self {
        Self {
            ids: encoding.ids,
            type_ids: encoding.type_ids,
            tokens: encoding.tokens.iter().map(str::to_owned).collect(),
            words: encoding.word_ids,
            offsets: encoding
                .offsets
                .into_iter()
                .map(|span| (span.start, span.end))
                .collect(),
            special_tokens_mask: encoding.special_tokens_mask,
            attention_mask: encoding.attention_mask,
            overflowing: encoding.overflowing.into_iter().map(Self::from).collect(),
            sequence_ranges: encoding.sequences.into_iter().collect(),
        }
    }
}

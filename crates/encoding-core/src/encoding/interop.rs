//! Conversions to and from the `Encoding` of `tokenizers`.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{ColumnError, Columns};
use crate::{Encoding, Offset};

/// `tokenizers` does not record the unit, so the caller picks it: bytes after `encode`, characters
/// after `encode_char_offsets`.
impl<U: Offset> TryFrom<&tokenizers::Encoding> for Encoding<U> {
    type Error = ColumnError;

    fn try_from(theirs: &tokenizers::Encoding) -> Result<Self, ColumnError> {
        columns(theirs).try_into()
    }
}

impl<U: Offset> From<Encoding<U>> for tokenizers::Encoding {
    fn from(ours: Encoding<U>) -> Self {
        Self::new(
            ours.ids,
            ours.type_ids,
            ours.tokens.iter().map(str::to_owned).collect(),
            ours.word_ids,
            ours.offsets
                .iter()
                .map(|span| (span.start.get(), span.end.get()))
                .collect(),
            ours.special_tokens_mask,
            ours.attention_mask,
            ours.overflowing.into_iter().map(Self::from).collect(),
            ours.sequences.into_iter().collect(),
        )
    }
}

fn columns<U: Offset>(theirs: &tokenizers::Encoding) -> Columns<U> {
    let offsets = theirs.get_offsets().iter();
    Columns {
        ids: theirs.get_ids().to_vec(),
        type_ids: theirs.get_type_ids().to_vec(),
        tokens: theirs.get_tokens().to_vec(),
        words: theirs.get_word_ids().to_vec(),
        offsets: offsets
            .map(|&(start, end)| (U::new(start), U::new(end)))
            .collect(),
        special_tokens_mask: theirs.get_special_tokens_mask().to_vec(),
        attention_mask: theirs.get_attention_mask().to_vec(),
        overflowing: theirs.get_overflowing().iter().map(columns).collect(),
        sequence_ranges: sequence_ranges(theirs),
    }
}

/// `tokenizers` keeps the ranges private, so they are pieced together token by token.
fn sequence_ranges(theirs: &tokenizers::Encoding) -> BTreeMap<usize, Range<usize>> {
    let mut ranges = BTreeMap::new();
    // It places the token past the end in a sequence only when it has recorded no ranges.
    if theirs.token_to_sequence(theirs.len()).is_some() {
        return ranges;
    }
    for token in 0..theirs.len() {
        if let Some(sequence) = theirs.token_to_sequence(token) {
            ranges.entry(sequence).or_insert(token..token).end = token + 1;
        }
    }
    // An empty sequence shows only in the count.
    for sequence in 0..theirs.n_sequences() {
        if ranges.len() < theirs.n_sequences() {
            ranges.entry(sequence).or_default();
        }
    }
    ranges
}

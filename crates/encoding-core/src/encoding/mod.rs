//! A tokenized text: one row per token, stored by column.

mod chars;
mod columns;
#[cfg(feature = "tokenizers")]
mod interop;
mod lookup;
mod merge;
mod pad;
mod texts;
mod truncate;

use std::ops::Range;
use std::{fmt, iter};

use serde::{Deserialize, Serialize};

pub use self::chars::OffsetError;
pub use self::columns::ColumnError;
use self::columns::Columns;
pub use self::pad::{PadError, PadTo, Padding};
use self::texts::Texts;
pub use self::truncate::{Truncation, TruncationError, TruncationStrategy};
use crate::{ByteOffset, Offset};

/// One token of a text. Collect them to make an [`Encoding`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token<U = ByteOffset> {
    /// Its id in the vocabulary.
    pub id: u32,
    /// Its spelling in the vocabulary.
    pub text: String,
    /// The part of the text that it came from.
    pub offsets: Range<U>,
    /// The index of the word that it belongs to.
    pub word: Option<u32>,
}

/// The tokens of a text or a pair of texts, with everything that ties them back to it.
///
/// All columns have [`len`](Self::len) entries. `U` is the unit of the offsets. Serde reads and
/// writes the JSON of `tokenizers` 0.23, which does not record the unit, and refuses columns of
/// unequal length.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Columns<U>", into = "Columns<U>", bound = "U: Offset")]
pub struct Encoding<U = ByteOffset> {
    ids: Vec<u32>,
    type_ids: Vec<u32>,
    tokens: Texts,
    word_ids: Vec<Option<u32>>,
    offsets: Vec<Range<U>>,
    special_tokens_mask: Vec<u32>,
    attention_mask: Vec<u32>,
    overflowing: Vec<Self>,
    /// The tokens of each sequence, sorted by sequence id. With none, all are of sequence 0.
    sequences: Vec<(usize, Range<usize>)>,
}

impl<U: Offset> Encoding<U> {
    /// An empty encoding with room for `tokens` tokens.
    pub fn with_capacity(tokens: usize) -> Self {
        const TYPICAL_TOKEN_BYTES: usize = 6;
        let mut encoding = Self::default();
        encoding.reserve(tokens, tokens * TYPICAL_TOKEN_BYTES);
        encoding
    }

    /// The number of tokens, not counting those of overflow windows.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// Each token's id in the vocabulary.
    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// The ids alone, without a copy.
    pub fn into_ids(self) -> Vec<u32> {
        self.ids
    }

    /// Each token's type (or segment) id.
    pub fn type_ids(&self) -> &[u32] {
        &self.type_ids
    }

    /// Each token's spelling in the vocabulary.
    pub fn tokens(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator + Clone {
        self.tokens.iter()
    }

    /// The word that each token belongs to, counted within its sequence.
    pub fn word_ids(&self) -> &[Option<u32>] {
        &self.word_ids
    }

    /// Where each token is in its sequence's text: `0..0` for a token that was added.
    pub fn offsets(&self) -> &[Range<U>] {
        &self.offsets
    }

    /// 1 for each token that post-processing or padding added, 0 for the text's own.
    pub fn special_tokens_mask(&self) -> &[u32] {
        &self.special_tokens_mask
    }

    /// 0 for each padding token, 1 for the others.
    pub fn attention_mask(&self) -> &[u32] {
        &self.attention_mask
    }

    /// The further windows that truncation made.
    pub fn overflowing(&self) -> &[Self] {
        &self.overflowing
    }

    /// This encoding, then each of its overflow windows.
    pub fn windows(&self) -> impl Iterator<Item = &Self> + Clone {
        iter::once(self).chain(&self.overflowing)
    }

    /// Adds a special token at the end of every window. It has no word and no place in the text.
    pub fn push_special(&mut self, id: u32, text: &str, type_id: u32) {
        self.for_each_window(&mut |window| {
            window.ids.push(id);
            window.type_ids.push(type_id);
            window.tokens.push(text);
            window.word_ids.push(None);
            window.offsets.push(Range::default());
            window.special_tokens_mask.push(1);
            window.attention_mask.push(1);
        });
    }

    /// Gives all tokens of every window this type id.
    pub fn set_type_id(&mut self, type_id: u32) {
        self.for_each_window(&mut |window| window.type_ids.fill(type_id));
    }

    /// Marks all tokens of every window as one sequence: 0 is the first of a pair, 1 the second.
    pub fn set_sequence_id(&mut self, sequence: usize) {
        self.for_each_window(&mut |window| window.sequences = vec![(sequence, 0..window.len())]);
    }

    /// Calls `edit` for each token of every window, in order, with the token's index in its window,
    /// its spelling, and that window's offsets to change.
    pub fn edit_offsets(&mut self, mut edit: impl FnMut(usize, &str, &mut [Range<U>])) {
        self.for_each_window(&mut |window| {
            for (index, token) in window.tokens.iter().enumerate() {
                edit(index, token, &mut window.offsets);
            }
        });
    }

    fn for_each_window(&mut self, change: &mut impl FnMut(&mut Self)) {
        change(self);
        for window in &mut self.overflowing {
            window.for_each_window(change);
        }
    }

    fn reserve(&mut self, tokens: usize, text_bytes: usize) {
        self.ids.reserve(tokens);
        self.type_ids.reserve(tokens);
        self.tokens.reserve(tokens, text_bytes);
        self.word_ids.reserve(tokens);
        self.offsets.reserve(tokens);
        self.special_tokens_mask.reserve(tokens);
        self.attention_mask.reserve(tokens);
    }
}

/// The tokens get type id 0, are attended to, and are not special.
impl<U: Offset> FromIterator<Token<U>> for Encoding<U> {
    fn from_iter<I: IntoIterator<Item = Token<U>>>(tokens: I) -> Self {
        let tokens = tokens.into_iter();
        let mut encoding = Self::with_capacity(tokens.size_hint().0);
        for token in tokens {
            encoding.ids.push(token.id);
            encoding.tokens.push(&token.text);
            encoding.word_ids.push(token.word);
            encoding.offsets.push(token.offsets);
        }
        let len = encoding.len();
        encoding.type_ids.resize(len, 0);
        encoding.special_tokens_mask.resize(len, 0);
        encoding.attention_mask.resize(len, 1);
        encoding
    }
}

/// One short line, such as `Encoding(tokens=12, sequences=2, overflowing=0)`.
impl<U: Offset> fmt::Display for Encoding<U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Encoding(tokens={}, sequences={}, overflowing={})",
            self.len(),
            self.sequence_count(),
            self.overflowing.len()
        )
    }
}

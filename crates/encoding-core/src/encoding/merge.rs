//! Joining encodings end to end.

use crate::{Encoding, Offset};

impl<U: Offset> Encoding<U> {
    /// Joins encodings end to end.
    ///
    /// With `growing_offsets`, each one's offsets are moved on by the end of the last token before
    /// it, as if the texts had been joined too. Every combination of the parts' windows becomes an
    /// overflow window.
    pub fn merge(encodings: impl IntoIterator<Item = Self>, growing_offsets: bool) -> Self {
        let mut encodings = encodings.into_iter();
        let mut merged = encodings.next().unwrap_or_default();
        encodings.for_each(|next| merged.append(&next, growing_offsets));
        merged
    }

    /// One step of [`merge`](Self::merge): adds `other` to the end of this encoding.
    pub fn append(&mut self, other: &Self, growing_offsets: bool) {
        if other.overflowing.is_empty() {
            return self.for_each_window(&mut |window| window.append_rows(other, growing_offsets));
        }
        // The order is that of tokenizers 0.23. As there, when both sides overflow, a window made
        // with one side's first window also lists that side's other windows as its own.
        let mut overflowing = Vec::new();
        for ours in &self.overflowing {
            overflowing.extend(
                other
                    .windows()
                    .map(|theirs| ours.joined(theirs, growing_offsets)),
            );
        }
        let further = other.overflowing.iter();
        overflowing.extend(further.map(|theirs| self.joined(theirs, growing_offsets)));
        self.overflowing = overflowing;
        self.append_rows(other, growing_offsets);
    }

    fn joined(&self, other: &Self, growing_offsets: bool) -> Self {
        // A few special tokens usually follow, and should not move every column again.
        const SPARE_TOKENS: usize = 4;
        const SPARE_BYTES: usize = 32;
        let mut joined = Self::default();
        joined.reserve(
            self.len() + other.len() + SPARE_TOKENS,
            self.tokens.byte_len() + other.tokens.byte_len() + SPARE_BYTES,
        );
        joined.append_rows(self, false);
        joined.overflowing.clone_from(&self.overflowing);
        joined.append(other, growing_offsets);
        joined
    }

    /// Adds the tokens of `other`, leaving the overflow windows of both aside.
    pub(super) fn append_rows(&mut self, other: &Self, growing_offsets: bool) {
        for (sequence, tokens) in &other.sequences {
            let tokens = self.len() + tokens.start..self.len() + tokens.end;
            match self.sequences.binary_search_by_key(sequence, |(id, _)| *id) {
                Ok(index) => self.sequences[index].1 = tokens,
                Err(index) => self.sequences.insert(index, (*sequence, tokens)),
            }
        }
        match self.offsets.last() {
            Some(last) if growing_offsets => {
                let shift = last.end.get();
                let moved = |offset: U| U::new(offset.get().saturating_add(shift));
                let spans = other.offsets.iter();
                self.offsets
                    .extend(spans.map(|span| moved(span.start)..moved(span.end)));
            }
            _ => self.offsets.extend_from_slice(&other.offsets),
        }
        self.ids.extend_from_slice(&other.ids);
        self.type_ids.extend_from_slice(&other.type_ids);
        self.tokens.append(&other.tokens);
        self.word_ids.extend_from_slice(&other.word_ids);
        self.special_tokens_mask
            .extend_from_slice(&other.special_tokens_mask);
        self.attention_mask.extend_from_slice(&other.attention_mask);
    }
}

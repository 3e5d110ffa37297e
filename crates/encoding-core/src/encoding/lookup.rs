//! Finding the way between tokens, words and positions in the text.

use std::ops::Range;

use crate::{Encoding, Offset};

/// Words and positions count within one sequence: 0 for a single text or the first of a pair, 1
/// for the second. "Chars" are positions in the unit `U`. Whatever does not exist gives `None`.
impl<U: Offset> Encoding<U> {
    /// The number of sequences: 2 for a pair.
    pub fn sequence_count(&self) -> usize {
        self.sequences.len().max(1)
    }

    /// [`token_to_sequence`](Self::token_to_sequence) of each token.
    pub fn sequence_ids(&self) -> impl ExactSizeIterator<Item = Option<usize>> {
        (0..self.len()).map(|token| self.token_to_sequence(token))
    }

    /// The sequence that a token belongs to. The tokens that a post-processor adds belong to none.
    /// Until sequences are marked, as post-processing does, every token belongs to sequence 0.
    pub fn token_to_sequence(&self, token: usize) -> Option<usize> {
        if self.sequences.is_empty() {
            return (token < self.len()).then_some(0);
        }
        let mut sequences = self.sequences.iter();
        sequences.find_map(|(sequence, tokens)| tokens.contains(&token).then_some(*sequence))
    }

    /// A token's sequence, and its place in that sequence's text.
    pub fn token_to_chars(&self, token: usize) -> Option<(usize, Range<U>)> {
        Some((self.token_to_sequence(token)?, self.offsets[token].clone()))
    }

    /// A token's sequence, and its word in that sequence.
    pub fn token_to_word(&self, token: usize) -> Option<(usize, u32)> {
        Some((self.token_to_sequence(token)?, self.word_ids[token]?))
    }

    /// The tokens that spell a word.
    pub fn word_to_tokens(&self, word: u32, sequence: usize) -> Option<Range<usize>> {
        let mut tokens = self
            .sequence_tokens(sequence)?
            .take_while(|&token| self.word_ids[token] <= Some(word))
            .filter(|&token| self.word_ids[token] == Some(word));
        let first = tokens.next()?;
        Some(first..tokens.last().unwrap_or(first) + 1)
    }

    /// A word's place in the text.
    pub fn word_to_chars(&self, word: u32, sequence: usize) -> Option<Range<U>> {
        let tokens = self.word_to_tokens(word, sequence)?;
        Some(self.offsets[tokens.start].start..self.offsets[tokens.end - 1].end)
    }

    /// The first token that covers a position in the text.
    pub fn char_to_token(&self, position: U, sequence: usize) -> Option<usize> {
        self.sequence_tokens(sequence)?
            .find(|&token| self.offsets[token].contains(&position))
    }

    /// The word that covers a position in the text.
    pub fn char_to_word(&self, position: U, sequence: usize) -> Option<u32> {
        self.word_ids[self.char_to_token(position, sequence)?]
    }

    fn sequence_tokens(&self, sequence: usize) -> Option<Range<usize>> {
        if self.sequences.is_empty() {
            return (sequence == 0).then_some(0..self.len());
        }
        let mut sequences = self.sequences.iter();
        sequences.find_map(|(id, tokens)| (*id == sequence).then(|| tokens.clone()))
    }
}

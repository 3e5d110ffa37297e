//! The seam behind which ordinary text becomes tokens. No type of an engine's library crosses it.

mod alphabet;
mod bpe;
mod decoder;
mod model;
mod nfc;
mod pipeline;
mod ranks;
mod shortcut;
mod split;

use std::{fmt::Debug, ops::Range};

use encoding_core::{ByteOffset, Token};

pub(crate) use self::{
    pipeline::{SavedPadding, TokenizerJson},
    ranks::Ranks,
};
use crate::{
    added::{AddedToken, Counts},
    error::Result,
};

/// The text between two added tokens.
pub(crate) struct Stretch<'a> {
    pub whole: &'a str,
    pub range: Range<usize>,
    /// For added tokens that are only found after normalisation.
    pub counts: Counts<'a>,
}

impl Stretch<'_> {
    pub fn text(&self) -> &str {
        &self.whole[self.range.clone()]
    }
}

/// Tokens so far, and the number of the word that comes next.
#[derive(Default)]
pub(crate) struct Tokens {
    pub list: Vec<Token<ByteOffset>>,
    pub word: u32,
}

impl Tokens {
    pub fn push(&mut self, id: u32, text: String, bytes: Range<usize>) {
        let offsets = ByteOffset(bytes.start)..ByteOffset(bytes.end);
        self.list.push(Token {
            id,
            text,
            offsets,
            word: Some(self.word),
        });
    }

    pub fn end_word(&mut self) {
        self.word += 1;
    }
}

/// How the texts of tokens make one text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Joining {
    /// Each token is some bytes, wherever it stands.
    Bytes,
    /// SentencePiece's way: each token is a [`Piece`], and the start of the whole may lose a
    /// character up to so many times.
    Fallback { strip: Option<(char, usize)> },
    /// A token's text depends on the one before it. The first may lose the space that it has.
    InContext { drops_space: bool },
}

/// A token of a vocabulary with byte fallback.
pub(crate) enum Piece {
    Text(String),
    Byte(u8),
}

pub(crate) trait Engine: Debug + Send + Sync {
    /// Appends the ids of a stretch, and spends nothing on offsets.
    fn ids(&self, stretch: &Stretch, out: &mut Vec<u32>) -> Result<()>;

    /// Appends the same tokens with their texts, words and offsets into the whole text.
    fn tokens(&self, stretch: &Stretch, out: &mut Tokens) -> Result<()>;

    /// The bytes that a run of tokens stands for. Each is an id, or an added token.
    fn decode(&self, tokens: &[(u32, Option<&AddedToken>)]) -> Result<Vec<u8>>;

    fn joining(&self) -> Joining;

    /// One token, if they are joined by [`Joining::Fallback`].
    fn piece(&self, _id: u32, _added: Option<&AddedToken>) -> Result<Piece> {
        unreachable!("only an engine with byte fallback is asked")
    }

    fn token_to_id(&self, token: &str) -> Option<u32>;

    fn id_to_token(&self, id: u32) -> Option<String>;

    /// The number of tokens, not counting added ones.
    fn vocab_size(&self) -> usize;
}

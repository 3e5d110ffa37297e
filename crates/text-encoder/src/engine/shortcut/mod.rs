//! The short way from text to tokens, for the usual kinds of BPE tokenizer.
//!
//! Most of the time that tokenizers 0.23 takes goes into rewriting the text at each step, and
//! tracking where every byte came from. Here words stay ranges of the text.

mod byte_level;
mod sentence_piece;

use std::{fmt::Debug, ops::Range, sync::Arc};

use serde_json::Value;

use self::{byte_level::ByteLevel, sentence_piece::SentencePiece};
use super::{Stretch, Tokens, bpe::Bpe};
use crate::error::Result;

/// Does the work of a normaliser, a pre-tokenizer and a model.
pub(super) trait Shortcut: Debug + Send + Sync {
    /// Whether the normaliser is sure to leave `text` as it is.
    fn is_normal(&self, text: &str) -> bool;

    fn ids(&self, stretch: &Stretch, out: &mut Vec<u32>) -> Result<()>;

    /// Whether [`Self::tokens`] can tell the offsets in `text`, and in any part of it.
    fn can_locate(&self, text: &str) -> bool;

    fn tokens(&self, stretch: &Stretch, out: &mut Tokens) -> Result<()>;
}

/// A shortcut equal to these parts of a `tokenizer.json`, if there is one.
pub(super) fn recognise(
    normaliser: &Value,
    pre_tokenizer: &Value,
    model: &Arc<Bpe>,
) -> Option<Box<dyn Shortcut>> {
    let normalisers = steps(normaliser, "normalizers");
    let pre_tokenizers = steps(pre_tokenizer, "pretokenizers");
    if let Some(shortcut) = ByteLevel::recognise(normalisers, pre_tokenizers, model) {
        return Some(Box::new(shortcut));
    }
    let shortcut = SentencePiece::recognise(normalisers, pre_tokenizers, model)?;
    Some(Box::new(shortcut))
}

/// A component as a list: those of a `Sequence`, itself alone, or none.
fn steps<'a>(component: &'a Value, list: &str) -> &'a [Value] {
    match (component, &component[list]) {
        (Value::Null, _) => &[],
        (_, Value::Array(steps)) if component["type"] == "Sequence" => steps,
        _ => std::slice::from_ref(component),
    }
}

/// The characters of the whole text that some bytes of a stretch are part of.
fn characters(stretch: &Stretch, bytes: Range<usize>) -> Range<usize> {
    let (mut start, mut end) = (
        stretch.range.start + bytes.start,
        stretch.range.start + bytes.end,
    );
    while !stretch.whole.is_char_boundary(start) {
        start -= 1;
    }
    while end < stretch.whole.len() && !stretch.whole.is_char_boundary(end) {
        end += 1;
    }
    start..end
}

//! The tokenizer, and what it knows about its vocabulary.

use std::{collections::BTreeMap, sync::Arc};

use encoding_core::Side;
use postproc::PostProcessor;

use crate::{
    added::Matcher, engine::Engine, frame::Frame, qwen_vl::ImageTags, vocabulary::AddedVocabulary,
};

/// A model's tokenizer: text to [`Encoding`](encoding_core::Encoding)s or ids, and back.
///
/// Cheap to clone and to share between threads.
#[derive(Clone, Debug)]
pub struct Tokenizer {
    pub(crate) parts: Arc<Parts>,
    pub(crate) frame: Arc<Frame>,
}

#[derive(Debug)]
pub(crate) struct Parts {
    pub engine: Box<dyn Engine>,
    pub added: AddedVocabulary,
    /// Finds the added tokens that are matched before normalisation.
    pub matcher: Matcher,
    pub named: BTreeMap<String, String>,
    pub listed: Vec<String>,
    pub padding_side: Option<Side>,
    pub class_padding_side: Side,
    pub truncation_side: Side,
    pub model_max_length: Option<usize>,
    pub saved: Saved,
    pub image_tags: Option<ImageTags>,
}

/// Settings that were in force when `tokenizer.json` was saved. The tokenizer never applies them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Saved {
    /// The length that texts were truncated to, or else padded to.
    pub max_length: Option<usize>,
    /// The multiple that batches were padded to.
    pub pad_to_multiple_of: Option<usize>,
}

impl Tokenizer {
    /// The number of tokens, added ones included.
    pub fn vocab_size(&self) -> usize {
        self.parts.engine.vocab_size() + self.parts.added.beyond_engine
    }

    /// The id of a token, spelt as the vocabulary spells it.
    ///
    /// tiktoken's tokens are bytes; they are spelt like those of any byte-level vocabulary, with
    /// `Ġ` for a space. [`Self::decode_bytes`] gives the bytes themselves.
    pub fn token_to_id(&self, token: &str) -> Option<u32> {
        self.parts
            .added
            .id(token)
            .or_else(|| self.parts.engine.token_to_id(token))
    }

    /// The token with this id, spelt as the vocabulary spells it.
    pub fn id_to_token(&self, id: u32) -> Option<String> {
        self.parts
            .added
            .get(id)
            .map(|token| token.content.clone())
            .or_else(|| self.parts.engine.id_to_token(id))
    }

    /// The special tokens with their ids, in the order of the ids.
    pub fn special_tokens(&self) -> impl Iterator<Item = (&str, u32)> {
        self.parts
            .added
            .iter()
            .filter(|token| token.special)
            .map(|token| (token.content.as_str(), token.id))
    }

    /// Whether this is the id of a special token.
    pub fn is_special(&self, id: u32) -> bool {
        self.parts.added.get(id).is_some_and(|token| token.special)
    }

    /// The token that plays a part, such as `"pad_token"`, `"bos_token"` or `"image_token"`.
    pub fn named_token(&self, name: &str) -> Option<&str> {
        self.parts.named.get(name).map(String::as_str)
    }

    /// Each part that a token plays, with that token.
    #[doc(hidden)]
    pub fn named_tokens(&self) -> impl Iterator<Item = (&str, &str)> {
        let named = self.parts.named.iter();
        named.map(|(name, token)| (name.as_str(), token.as_str()))
    }

    /// transformers' `extra_special_tokens`.
    #[doc(hidden)]
    pub fn listed_tokens(&self) -> &[String] {
        &self.parts.listed
    }

    /// The id of the token that plays a part.
    pub fn named_id(&self, name: &str) -> Option<u32> {
        self.token_to_id(self.named_token(name)?)
    }

    /// The side on which the model expects padding.
    pub fn padding_side(&self) -> Side {
        self.parts
            .padding_side
            .unwrap_or(self.parts.class_padding_side)
    }

    /// That side, if the model's files give it.
    #[doc(hidden)]
    pub fn given_padding_side(&self) -> Option<Side> {
        self.parts.padding_side
    }

    /// The end at which transformers truncates for this model.
    pub fn truncation_side(&self) -> Side {
        self.parts.truncation_side
    }

    /// The length that transformers truncates or pads to if it is given none. It is never applied.
    pub fn model_max_length(&self) -> Option<usize> {
        self.parts.model_max_length
    }

    /// What adds the special tokens around a text, if anything does.
    pub fn post_processor(&self) -> Option<&PostProcessor> {
        self.frame.post_processor.as_ref()
    }

    /// Whether the post-processor adds a token at that end of a single text.
    #[doc(hidden)]
    pub fn adds_tokens_at(&self, side: Side) -> bool {
        match side {
            Side::Left => !self.frame.before.is_empty(),
            Side::Right => !self.frame.after.is_empty(),
        }
    }

    /// The truncation and padding that `tokenizer.json` was saved with.
    pub fn saved(&self) -> Saved {
        self.parts.saved
    }
}

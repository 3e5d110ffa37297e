//! What each kind of post-processor is told, in the shape of `tokenizer.json`.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{PostProcessor, Template};

/// A token for a post-processor to add. It converts from `("[CLS]", 101)`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(String, u32)", into = "(String, u32)")]
pub struct SpecialToken {
    /// Its spelling in the vocabulary.
    pub text: String,
    /// Its id in the vocabulary.
    pub id: u32,
}

impl<S: Into<String>> From<(S, u32)> for SpecialToken {
    fn from((text, id): (S, u32)) -> Self {
        let text = text.into();
        Self { text, id }
    }
}

impl From<SpecialToken> for (String, u32) {
    fn from(token: SpecialToken) -> Self {
        (token.text, token.id)
    }
}

/// `cls A sep`, or `cls A sep B sep` with type id 1 from `B` on.
///
/// The default has the tokens of `bert-base-uncased`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bert {
    /// Ends each sequence.
    pub sep: SpecialToken,
    /// Comes first.
    pub cls: SpecialToken,
}

impl Default for Bert {
    fn default() -> Self {
        Self {
            sep: ("[SEP]", 102).into(),
            cls: ("[CLS]", 101).into(),
        }
    }
}

/// `cls A sep`, or `cls A sep sep B sep`, all with type id 0.
///
/// The default has the tokens of `roberta-base`, and both switches on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roberta {
    /// Ends each sequence, and starts the second.
    pub sep: SpecialToken,
    /// Comes first.
    pub cls: SpecialToken,
    /// As [`ByteLevel::trim_offsets`].
    pub trim_offsets: bool,
    /// As [`ByteLevel::add_prefix_space`].
    pub add_prefix_space: bool,
}

impl Default for Roberta {
    fn default() -> Self {
        Self {
            sep: ("</s>", 2).into(),
            cls: ("<s>", 0).into(),
            trim_offsets: true,
            add_prefix_space: true,
        }
    }
}

/// Adds no tokens, and may trim offsets. The default has every switch on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ByteLevel {
    /// Whether the pre-tokenizer puts a space before the text and after each added token. Such a
    /// space is not in the text, so nothing is trimmed for it.
    pub add_prefix_space: bool,
    /// Whether offsets leave out the spaces at either end of a token.
    pub trim_offsets: bool,
    /// Matters only to the pre-tokenizer of the same name. It is kept for the JSON.
    #[serde(default = "on")]
    pub use_regex: bool,
}

fn on() -> bool {
    true
}

impl Default for ByteLevel {
    fn default() -> Self {
        Self {
            add_prefix_space: true,
            trim_offsets: true,
            use_regex: true,
        }
    }
}

/// Which of the five a [`PostProcessor`] is. It displays as `bert`, `roberta`, `byte_level`,
/// `template` or `sequence`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Made from [`Bert`].
    Bert,
    /// Made from [`Roberta`].
    Roberta,
    /// Made from [`ByteLevel`].
    ByteLevel,
    /// Made from a [`Template`].
    Template,
    /// Made by [`PostProcessor::sequence`].
    Sequence,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Bert => "bert",
            Self::Roberta => "roberta",
            Self::ByteLevel => "byte_level",
            Self::Template => "template",
            Self::Sequence => "sequence",
        })
    }
}

/// The `post_processor` entry of `tokenizer.json`.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", expecting = "a post-processor")]
pub(crate) enum Settings {
    #[serde(rename = "BertProcessing")]
    Bert(Bert),
    #[serde(rename = "RobertaProcessing")]
    Roberta(Roberta),
    ByteLevel(ByteLevel),
    #[serde(rename = "TemplateProcessing")]
    Template(Template),
    Sequence {
        processors: Vec<PostProcessor>,
    },
}

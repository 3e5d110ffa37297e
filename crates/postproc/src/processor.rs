//! The one type for all five kinds of post-processor.

use std::fmt;
use std::sync::Arc;

use encoding_core::{Encoding, Offset};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::layout::Layout;
use crate::settings::Settings;
use crate::trim::Unit;
use crate::{Bert, ByteLevel, Kind, ProcessError, Roberta, Template};

/// Turns the tokens of a text or a pair into what a model expects: special tokens, type ids and
/// trimmed offsets.
///
/// Make one with `from` out of [`Bert`], [`Roberta`], [`ByteLevel`] or a [`Template`], with
/// [`sequence`](Self::sequence), or with serde out of the `post_processor` entry of
/// `tokenizer.json`. Clones share their data, also between threads.
#[derive(Clone)]
pub struct PostProcessor(Arc<Shared>);

struct Shared {
    settings: Settings,
    /// Indexed by `is_pair`, then by `add_special_tokens`.
    layouts: [[Result<Layout, ProcessError>; 2]; 2],
}

impl PostProcessor {
    /// Runs post-processors one after another.
    pub fn sequence(processors: impl IntoIterator<Item = Self>) -> Self {
        let processors = processors.into_iter().collect();
        Self::new(Settings::Sequence { processors })
    }

    /// Which of the five this is.
    pub fn kind(&self) -> Kind {
        match self.settings() {
            Settings::Bert(_) => Kind::Bert,
            Settings::Roberta(_) => Kind::Roberta,
            Settings::ByteLevel(_) => Kind::ByteLevel,
            Settings::Template(_) => Kind::Template,
            Settings::Sequence { .. } => Kind::Sequence,
        }
    }

    /// The number of special tokens that a single text or a pair gains.
    pub fn added_tokens(&self, is_pair: bool) -> usize {
        match self.settings() {
            Settings::Bert(_) => 2 + usize::from(is_pair),
            Settings::Roberta(_) => 2 + 2 * usize::from(is_pair),
            Settings::ByteLevel(_) => 0,
            Settings::Template(template) => template.added_tokens(is_pair),
            Settings::Sequence { processors } => processors
                .iter()
                .map(|step| step.added_tokens(is_pair))
                .sum(),
        }
    }

    /// Makes one encoding of a sequence or a pair, and of each combination of their overflow
    /// windows. Without `add_special_tokens`, type ids are still set and offsets still trimmed.
    ///
    /// To fit a maximum length as well, call [`finish`](crate::finish).
    ///
    /// # Errors
    /// If a pair meets a faulty pair template from JSON, a template follows another that leaves
    /// more than two pieces, one repeats a text with overflow windows too often, or the windows of
    /// a pair cannot fit in memory.
    pub fn process<U: Offset>(
        &self,
        first: Encoding<U>,
        second: Option<Encoding<U>>,
        add_special_tokens: bool,
    ) -> Result<Encoding<U>, ProcessError> {
        let layout = self.layout(second.is_some(), add_special_tokens)?;
        layout.fill([first, second.unwrap_or_default()], Unit::of::<U>())
    }

    pub(crate) fn layout(
        &self,
        is_pair: bool,
        add_special_tokens: bool,
    ) -> Result<&Layout, ProcessError> {
        let layout = &self.0.layouts[usize::from(is_pair)][usize::from(add_special_tokens)];
        layout.as_ref().map_err(Clone::clone)
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    fn new(settings: Settings) -> Self {
        let layouts = [false, true].map(|is_pair| {
            [false, true]
                .map(|add_special_tokens| Layout::new(&settings, is_pair, add_special_tokens))
        });
        Self(Arc::new(Shared { settings, layouts }))
    }
}

impl From<Bert> for PostProcessor {
    fn from(bert: Bert) -> Self {
        Self::new(Settings::Bert(bert))
    }
}

impl From<Roberta> for PostProcessor {
    fn from(roberta: Roberta) -> Self {
        Self::new(Settings::Roberta(roberta))
    }
}

impl From<ByteLevel> for PostProcessor {
    fn from(byte_level: ByteLevel) -> Self {
        Self::new(Settings::ByteLevel(byte_level))
    }
}

impl From<Template> for PostProcessor {
    fn from(template: Template) -> Self {
        Self::new(Settings::Template(template))
    }
}

impl PartialEq for PostProcessor {
    fn eq(&self, other: &Self) -> bool {
        self.settings() == other.settings()
    }
}

impl Eq for PostProcessor {}

impl fmt::Debug for PostProcessor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.settings().fmt(f)
    }
}

impl Serialize for PostProcessor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.settings().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for PostProcessor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Settings::deserialize(deserializer).map(Self::new)
    }
}

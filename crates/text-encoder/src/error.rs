//! What can go wrong between a model folder and its token ids.

use std::{io, path::PathBuf};

use encoding_core::ErrorKind;

/// Why a tokenizer could not be loaded, or a text could not be encoded or decoded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or folder could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        #[source]
        cause: io::Error,
    },
    /// The folder holds no vocabulary.
    #[error("{} has neither tokenizer.json nor qwen.tiktoken", folder.display())]
    NoVocabulary {
        /// The model folder.
        folder: PathBuf,
    },
    /// A file does not say what its name promises.
    #[error("{}: {reason}", path.display())]
    Malformed {
        /// The file.
        path: PathBuf,
        /// What is wrong, and where.
        reason: String,
    },
    /// A token named by the caller is not an added token of this vocabulary.
    #[error("{token:?} is not a special token of this tokenizer")]
    NotSpecial {
        /// The token as given.
        token: String,
    },
    /// The text holds a special token that the caller disallowed.
    #[error("the text holds the disallowed special token {token} at byte {at}")]
    Disallowed {
        /// The token.
        token: String,
        /// Where it starts.
        at: usize,
    },
    /// The vocabulary itself turns typed text into a special token, so the text cannot stay text.
    #[error("this vocabulary cannot write the typed {token} as ordinary text")]
    Unspellable {
        /// The token.
        token: String,
    },
    /// The tokenizer's engine gave up on a text.
    #[error("cannot tokenize the text: {reason}")]
    Engine {
        /// What the engine said.
        reason: String,
    },
    /// Truncation or post-processing was refused.
    #[error(transparent)]
    PostProcess(#[from] postproc::ProcessError),
    /// An id is outside the vocabulary.
    #[error("id {id} is not in the vocabulary of {vocab_size} tokens")]
    UnknownId {
        /// The id.
        id: u32,
        /// How many tokens there are.
        vocab_size: usize,
    },
    /// Strict decoding met bytes that are not UTF-8.
    #[error("the tokens are not valid UTF-8 from byte {at}")]
    InvalidUtf8 {
        /// How many bytes were valid.
        at: usize,
    },
    /// Image paths were to go into slots, but the vocabulary is not Qwen-VL's.
    #[error("only Qwen-VL's tokenizer keeps image paths in slots")]
    NoImageSlots,
    /// `<img>` and `</img>` do not pair up.
    #[error("unclosed image tag: <img> and </img> do not pair up")]
    UnclosedImage,
    /// A special token stands between `<img>` and `</img>`.
    #[error("the special token {token} stands inside an image tag")]
    SpecialInImage {
        /// The token.
        token: String,
    },
    /// An id between `<img>` and `</img>` is neither a byte of a path nor padding.
    #[error("id {id} stands inside an image tag but is not a byte of a path")]
    NotAPathByte {
        /// The id.
        id: u32,
    },
    /// An image path does not fit its slots.
    #[error("an image path of {bytes} bytes does not fit the {slots} slots of an image tag")]
    ImagePathTooLong {
        /// The length of the path.
        bytes: usize,
        /// The room there is.
        slots: usize,
    },
    /// The chat template does not parse, or failed.
    #[error("chat template: {reason}")]
    Template {
        /// The engine's message, with the line.
        reason: String,
    },
    /// The chat template worked or wrote more than it may.
    #[error("the chat template passed the limit of {limit} steps; raise max_template_steps")]
    TemplateLimit {
        /// The limit in force.
        limit: u64,
    },
    /// The chat template refused the chat, with `raise_exception`.
    #[error("chat template: {reason}")]
    #[non_exhaustive]
    Raised {
        /// The template's message, with the line.
        reason: String,
    },
    /// The post-processor's template for a single text has that text more than once.
    #[error("the post-processor must hold the text exactly once")]
    RepeatedText,
}

impl Error {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Read { .. }
            | Self::NoVocabulary { .. }
            | Self::Malformed { .. }
            | Self::Template { .. }
            | Self::RepeatedText => ErrorKind::Model,
            Self::NotSpecial { .. } | Self::NoImageSlots => ErrorKind::Option,
            Self::TemplateLimit { .. } => ErrorKind::Limit("max_template_steps"),
            Self::PostProcess(postproc::ProcessError::OutOfMemory { .. }) => ErrorKind::System,
            Self::Disallowed { .. }
            | Self::Unspellable { .. }
            | Self::Engine { .. }
            | Self::PostProcess(_)
            | Self::UnknownId { .. }
            | Self::InvalidUtf8 { .. }
            | Self::UnclosedImage
            | Self::SpecialInImage { .. }
            | Self::NotAPathByte { .. }
            | Self::ImagePathTooLong { .. }
            | Self::Raised { .. } => ErrorKind::Request,
        }
    }

    pub(crate) fn engine(reason: impl ToString) -> Self {
        Self::Engine {
            reason: reason.to_string(),
        }
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

//! Why a model folder or a request is refused.

mod image;
mod video;

use std::{io, path::PathBuf};

use encoding_core::ErrorKind;

pub use self::{image::ImageError, video::VideoError};
use crate::family::Kind;

/// Why a model folder or a request is refused. Indices count from 0, as in the request's JSON.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The folder, its tokenizer or its template is at fault, or a text could not be tokenized.
    #[cfg(feature = "processor")]
    #[error(transparent)]
    Text(#[from] text_encoder::Error),
    /// The model is not of a family that this crate knows.
    #[error("{}: unknown model family {name}; the known ones are {known}", folder.display())]
    UnknownFamily {
        /// The model folder.
        folder: PathBuf,
        /// Its `processor_class` or `model_type`.
        name: String,
        /// The families there are.
        known: String,
    },
    /// A setting is missing, out of range, or asks for something that is not done here.
    #[error("{}: {key} {problem}", path.display())]
    Setting {
        /// The file.
        path: PathBuf,
        /// The setting.
        key: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The processor's files and `config.json` disagree, so the model would reject our count.
    #[error("{key} is {ours} in {} but {theirs} in config.json", path.display())]
    Disagreement {
        /// The processor's file.
        path: PathBuf,
        /// The setting.
        key: String,
        /// Its value there.
        ours: String,
        /// Its value in `config.json`.
        theirs: String,
    },
    /// The folder has no chat template.
    #[error("{} has no chat_template.jinja or chat_template.json", folder.display())]
    NoTemplate {
        /// The model folder.
        folder: PathBuf,
    },
    /// An option has a value that cannot be, or does not apply to this model.
    #[error("{name} {problem}")]
    Option {
        /// The option.
        name: &'static str,
        /// What is wrong with it.
        problem: String,
    },
    /// A request is not JSON, or not UTF-8.
    #[error("not valid JSON in UTF-8: {0}")]
    Json(#[source] serde_json::Error),
    /// A request is not of the documented form.
    #[error("{at} {problem}")]
    Request {
        /// The field, such as `messages[2].content[0].text`.
        at: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The chat template leaves out a part of the request.
    #[error("the chat template leaves out the {what} at {at} (role {role:?})")]
    LeftOut {
        /// `message`, `text`, `image`, `video`, or the `tool calls` of a turn that is to be learnt.
        what: &'static str,
        /// Where it is in the request.
        at: String,
        /// The role of its message.
        role: String,
    },
    /// The prompt and the images disagree.
    #[error("the prompt has {placeholders} image placeholders but {images} images were given")]
    PlaceholderCount {
        /// The image tokens in the prompt.
        placeholders: usize,
        /// The images in the request.
        images: usize,
    },
    /// An image cannot be used.
    #[error("{name}: {cause}")]
    Image {
        /// Its path or URL, else its number.
        name: String,
        /// Why not.
        #[source]
        cause: ImageError,
    },
    /// A row is longer than the budget, after whatever the overflow policy could do.
    #[error("{tokens} tokens are over the budget of {budget}{}", remedy.map(|r| format!(", even {r}")).unwrap_or_default())]
    OverBudget {
        /// The length of the row.
        tokens: u64,
        /// `max_tokens`.
        budget: usize,
        /// What was tried.
        remedy: Option<&'static str>,
    },
    /// Labels were asked for, and every one would be -100.
    #[error("nothing to learn: no assistant message has a token to label")]
    NothingToLearn,
    /// The template writes a chat in a way that hides where an assistant's words are.
    #[error(
        "cannot find the assistant's words of messages[{message}] in the prompt; mark them with {{% generation %}} in the template"
    )]
    TurnNotFound {
        /// The message.
        message: usize,
    },
    /// One of the [`Limits`](crate::Limits) was passed.
    #[error("{found} {unit} are over the limit of {limit}; raise {name}")]
    Limit {
        /// The field of [`Limits`](crate::Limits).
        name: &'static str,
        /// What is counted.
        unit: &'static str,
        /// How many there are.
        found: u64,
        /// How many there may be.
        limit: u64,
    },
    /// The memory for an output could not be had.
    #[error("cannot allocate {bytes} bytes of output")]
    OutOfMemory {
        /// The size asked for.
        bytes: u64,
    },
    /// A caller's buffer is not the size of `pixel_values`.
    #[error("the buffer holds {found} values but pixel_values has {expected}")]
    BufferLength {
        /// The buffer's length.
        found: usize,
        /// The length planned.
        expected: usize,
    },
    /// One request of a batch is refused.
    #[error("request [{index}]: {cause}")]
    InBatch {
        /// Which.
        index: usize,
        /// Why.
        #[source]
        cause: Box<Error>,
    },
    /// A row's text marks places for more or fewer images than its column lists.
    #[error(
        "images has {images} entries but {markers} image parts or <image> markers stand for one"
    )]
    #[non_exhaustive]
    MarkerCount {
        /// The `<image>` markers, and the image parts that name no image.
        markers: usize,
        /// The entries of `image` or `images`.
        images: usize,
    },
    /// The chat template takes other chats, and fails on a part of this one.
    #[cfg(feature = "processor")]
    #[error("the chat template cannot take {at}: {problem}")]
    #[non_exhaustive]
    Unrenderable {
        /// The part, such as `messages[0].content[1]`.
        at: String,
        /// What about it.
        problem: String,
        /// How the template failed.
        #[source]
        cause: text_encoder::Error,
    },
    /// Truncating a row would do more than shorten its text.
    #[error(
        "cutting {tokens} tokens to the max_length of {max_length} would {harm}; use max_tokens with overflow instead"
    )]
    #[non_exhaustive]
    Truncation {
        /// The length of the row.
        tokens: usize,
        /// The length asked for.
        max_length: usize,
        /// What else it would do.
        harm: String,
    },
    /// A video cannot be used.
    #[error("{name}: {cause}")]
    #[non_exhaustive]
    Video {
        /// Its path or URL, else its number.
        name: String,
        /// Why not.
        #[source]
        cause: VideoError,
    },
    /// The call's [`Cancel`](crate::Cancel) was cancelled.
    #[error("the call was cancelled")]
    Cancelled,
    /// The deadline of the call's [`Cancel`](crate::Cancel) has passed.
    #[error("the call's deadline has passed")]
    Deadline,
    /// [`ModelInfo`](crate::ModelInfo) cannot read a folder, or a file of it as JSON.
    #[error("cannot read {}: {cause}", path.display())]
    #[non_exhaustive]
    Config {
        /// The folder or the file.
        path: PathBuf,
        /// Why not.
        #[source]
        cause: io::Error,
    },
}

impl Error {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            #[cfg(feature = "processor")]
            Self::Text(cause) => cause.kind(),
            #[cfg(feature = "processor")]
            Self::Unrenderable { .. } => ErrorKind::Request,
            Self::Image { cause, .. } => cause.kind(),
            Self::Video { cause, .. } => cause.kind(),
            Self::InBatch { cause, .. } => cause.kind(),
            Self::Setting { key, .. } if key == SAVED_BUDGET => ErrorKind::Budget,
            Self::UnknownFamily { .. }
            | Self::Setting { .. }
            | Self::Disagreement { .. }
            | Self::Config { .. }
            | Self::NoTemplate { .. } => ErrorKind::Model,
            Self::Option { .. } | Self::BufferLength { .. } => ErrorKind::Option,
            Self::Json(_)
            | Self::Request { .. }
            | Self::LeftOut { .. }
            | Self::PlaceholderCount { .. }
            | Self::MarkerCount { .. }
            | Self::NothingToLearn
            | Self::TurnNotFound { .. } => ErrorKind::Request,
            Self::OverBudget { .. } | Self::Truncation { .. } => ErrorKind::Budget,
            Self::Limit { name, .. } => ErrorKind::Limit(name),
            Self::OutOfMemory { .. } => ErrorKind::System,
            Self::Cancelled => ErrorKind::Cancelled,
            Self::Deadline => ErrorKind::Deadline,
        }
    }

    /// The index of the request at fault, if the call had several.
    pub fn index(&self) -> Option<usize> {
        match self {
            Self::InBatch { index, .. } => Some(*index),
            _ => None,
        }
    }

    pub(crate) fn request(at: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::Request {
            at: at.into(),
            problem: problem.into(),
        }
    }

    /// A prompt has another number of placeholders than there are items of this kind.
    pub(crate) fn placeholders(kind: Kind, placeholders: usize, given: usize) -> Self {
        match kind {
            Kind::Image => Self::PlaceholderCount {
                placeholders,
                images: given,
            },
            Kind::Video => Self::request(
                "the prompt",
                format!("has {placeholders} video placeholders but {given} videos were given"),
            ),
        }
    }

    /// Names the request at fault, if there are several.
    #[doc(hidden)]
    pub fn in_batch(self, index: usize, of: usize) -> Self {
        if of > 1 && !matches!(self, Self::Cancelled | Self::Deadline) {
            Self::InBatch {
                index,
                cause: Box::new(self),
            }
        } else {
            self
        }
    }
}

/// The setting by which a tokenizer's files bound the length of a row.
pub(crate) const SAVED_BUDGET: &str = "max_length";

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

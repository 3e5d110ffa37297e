//! What can be wrong with a template, and with a call.

use encoding_core::{ErrorKind, TruncationError};

/// Why a [`Template`](crate::Template) is not valid.
///
/// `template` is `single` or `pair`, and `position` counts its pieces from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TemplateError {
    /// A piece does not follow the syntax.
    #[error(
        "piece {position} of the {template} template, {piece:?}, is not $A, $B or a special \
         token with an optional :type_id"
    )]
    BadPiece {
        /// Which template.
        template: &'static str,
        /// Where the piece is.
        position: usize,
        /// The piece as written.
        piece: String,
    },
    /// A piece names a token that is not among the special tokens.
    #[error(
        "piece {position} of the {template} template, {token:?}, is not among the special tokens"
    )]
    UndeclaredToken {
        /// Which template.
        template: &'static str,
        /// Where the piece is.
        position: usize,
        /// The token's name.
        token: String,
    },
    /// A text would be dropped, because the template has no place for it.
    #[error("the {template} template leaves out ${sequence}")]
    MissingSequence {
        /// Which template.
        template: &'static str,
        /// `A` or `B`.
        sequence: char,
    },
    /// The template for one text uses a second.
    #[error("piece {position} of the single template is $B, which only a pair has")]
    SecondInSingle {
        /// Where the piece is.
        position: usize,
    },
    /// A special token in JSON does not have a spelling for each id.
    #[error("special token {name:?} has {ids} ids but {tokens} tokens")]
    UnequalSpecialToken {
        /// The token's name.
        name: String,
        /// The number of ids.
        ids: usize,
        /// The number of spellings.
        tokens: usize,
    },
}

impl TemplateError {
    /// Whose fault it is. A template describes a model, so a bad one is the model's.
    pub fn kind(&self) -> ErrorKind {
        ErrorKind::Model
    }
}

/// Why encodings could not be post-processed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProcessError {
    /// The length leaves no room even for the special tokens.
    #[error("a maximum length of {max_length} is less than the {added} special tokens to add")]
    NoRoom {
        /// The length to fit.
        max_length: usize,
        /// The number of special tokens.
        added: usize,
    },
    /// The sequences could not be made to fit beside the special tokens.
    #[error("{cause} (a maximum length of {max_length}, with {added} taken by special tokens)")]
    Truncation {
        /// Why not.
        #[source]
        cause: TruncationError,
        /// The length to fit.
        max_length: usize,
        /// The number of special tokens.
        added: usize,
    },
    /// The pair template is needed and is not valid. One read from JSON is only checked now.
    #[error("{0}")]
    Template(#[from] TemplateError),
    /// Something other than one sequence or a pair was given. In a sequence of post-processors,
    /// each piece of an earlier template counts as one.
    #[error(
        "expected one sequence or a pair, but got {count}; each piece of \
         an earlier template counts as one"
    )]
    SequenceCount {
        /// How many there were.
        count: usize,
    },
    /// A template repeats a text that has overflow windows so often that their combinations, which
    /// multiply with each use, would not fit in memory.
    #[error(
        "the template has {uses} pieces with overflow windows, which make too many combinations"
    )]
    TooManyWindows {
        /// The pieces that stand for a text with overflow windows.
        uses: usize,
    },
    /// Each overflow window of a pair's first text is joined with each of its second, and the
    /// machine does not have the memory for that.
    #[error("there is not enough memory to join each of {first} windows with each of {second}")]
    #[non_exhaustive]
    OutOfMemory {
        /// The windows of the first text.
        first: usize,
        /// The windows of the second.
        second: usize,
    },
}

impl ProcessError {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::NoRoom { .. } => ErrorKind::Option,
            Self::Truncation { cause, .. } => cause.kind(),
            Self::Template(cause) => cause.kind(),
            Self::SequenceCount { .. } | Self::TooManyWindows { .. } => ErrorKind::Model,
            Self::OutOfMemory { .. } => ErrorKind::System,
        }
    }
}

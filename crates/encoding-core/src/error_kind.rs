//! Whose fault an error is.

use std::fmt;

/// What a program can do about an error, whichever crate it comes from.
///
/// It displays as `request`, `option`, `media`, `budget`, `limit`, `model`, `network`, `system`,
/// `internal`, `cancelled` or `deadline`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request, row or text is at fault. Others may be fine.
    Request,
    /// An option or an argument of the call is at fault.
    Option,
    /// A media file is missing, forbidden, damaged or of no use to the model.
    Media,
    /// A row is longer than its budget of tokens.
    Budget,
    /// The limit of this name, such as `max_text_bytes`, was passed.
    Limit(&'static str),
    /// The model's files are missing or at fault.
    Model,
    /// A download failed. It may work later.
    Network,
    /// The machine is at fault: memory, a disk, or a stored file that has been damaged.
    System,
    /// A bug of ours.
    Internal,
    /// The caller cancelled the call.
    Cancelled,
    /// The call was not done by the caller's deadline.
    Deadline,
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Request => "request",
            Self::Option => "option",
            Self::Media => "media",
            Self::Budget => "budget",
            Self::Limit(_) => "limit",
            Self::Model => "model",
            Self::Network => "network",
            Self::System => "system",
            Self::Internal => "internal",
            Self::Cancelled => "cancelled",
            Self::Deadline => "deadline",
        })
    }
}

//! What goes wrong inside a decoder, before it is told as an [`Error`] about a format.

use std::fmt::Display;
use std::hint::black_box;
use std::io::{self, ErrorKind, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::buffer::with_room;
use crate::{Error, Format, Size};

pub(super) enum Fault {
    Truncated,
    Damaged(String),
    Unsupported(String),
    Other(Error),
}

impl Fault {
    pub fn damaged(reason: impl Display) -> Self {
        Self::Damaged(reason.to_string())
    }

    pub fn unsupported(feature: impl Display) -> Self {
        Self::Unsupported(feature.to_string())
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::UnexpectedEof => Self::Truncated,
            // Decompressors report bad streams this way.
            ErrorKind::InvalidData | ErrorKind::InvalidInput => Self::damaged(error),
            _ => Self::Other(Error::Read(error)),
        }
    }
}

/// Runs a decoder of `format`, whose faults and panics become errors.
pub(super) fn guarded<T>(
    format: Format,
    decoder: impl FnOnce() -> Result<T, Fault>,
) -> Result<T, Error> {
    // Nothing that the decoder has touched is used after a panic.
    let outcome = catch_unwind(AssertUnwindSafe(decoder)).unwrap_or_else(|panic| {
        let owned = panic.downcast_ref::<String>().map(String::as_str);
        let message = owned
            .or(panic.downcast_ref().copied())
            .unwrap_or("no message");
        Err(Fault::damaged(format_args!(
            "its decoder panicked ({message})"
        )))
    });
    outcome.map_err(|fault| match fault {
        Fault::Truncated => Error::Truncated { format },
        Fault::Damaged(reason) => Error::Damaged { format, reason },
        Fault::Unsupported(feature) => Error::UnsupportedFeature { format, feature },
        Fault::Other(error) => error,
    })
}

/// Refuses a decoder that is about to produce another size than the one that was checked.
pub(super) fn check_size(expected: Size, found: Size) -> Result<(), Fault> {
    match found == expected {
        true => Ok(()),
        false => Err(Fault::damaged(format_args!(
            "it gives both {expected} and {found} as its size"
        ))),
    }
}

/// Rejects a file that is shorter than `end` bytes, and leaves the reader where it was.
pub(super) fn check_end(reader: &mut impl Seek, end: u64) -> Result<(), Fault> {
    let position = reader.stream_position()?;
    let len = reader.seek(SeekFrom::End(0))?;
    reader.seek(SeekFrom::Start(position))?;
    match end <= len {
        true => Ok(()),
        false => Err(Fault::Truncated),
    }
}

/// Tries the allocation that a decoder is about to make, where its failure would abort the process.
pub(super) fn check_room(bytes: usize) -> Result<(), Error> {
    with_room::<u8>(bytes).map(|room| drop(black_box(room)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let row = black_box(7);
        let error = guarded::<()>(Format::Gif, || panic!("no row {row}")).unwrap_err();
        assert!(matches!(
            error,
            Error::Damaged {
                format: Format::Gif,
                ..
            }
        ));
        assert_eq!(
            error.to_string(),
            "the GIF is damaged: its decoder panicked (no row 7)"
        );
    }
}

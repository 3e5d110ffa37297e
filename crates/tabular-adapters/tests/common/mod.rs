//! Shared by the integration tests, each of which uses a part.
#![allow(dead_code)]

use std::{error::Error as _, fmt::Debug, path::PathBuf};

use encoding_core::{Batch, ErrorKind};
use tabular_adapters::{Error, Field, Problem, Schema};

pub fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "fixtures", name]
        .iter()
        .collect()
}

/// A schema of the yield model's form, small enough to write records for in a line.
pub fn small_schema() -> Schema {
    Schema::new([
        Field::series("weather", ["rain", "heat"], 2),
        Field::scalars("soil", ["clay"]),
        Field::category("crop", [("corn", 0), ("maize", 0), ("wheat", 1)]).with_default("corn"),
        Field::integer("cutoff", [20, 28]).with_default(28),
    ])
    .unwrap()
}

/// The tensors' names, shapes and bytes, in a form that compares NaN and the sign of zero.
pub fn bits(batch: &Batch) -> Vec<impl PartialEq + Debug + use<>> {
    let mut tensors: Vec<_> = batch.iter().collect();
    tensors.sort_by_key(|&(name, _)| name);
    let describe = |(name, t): (&str, &encoding_core::Tensor)| {
        (
            name.to_owned(),
            t.dtype(),
            t.shape().to_vec(),
            t.as_bytes().into_owned(),
        )
    };
    tensors.into_iter().map(describe).collect()
}

/// The variant of an [`Error`], or of its [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Missing,
    Duplicate,
    Length,
    Value,
    NotARecord,
    Numbering,
    RowWidth,
    OpenQuote,
    SummaryRow,
    AmbiguousNumber,
    MixedDecimalMarks,
    Syntax,
    NoHeader,
    NoRecords,
    OutputLimit,
    OutOfMemory,
    Read,
    Schema,
    ConfigFile,
    Setting,
}

impl Cause {
    fn of(error: &Error) -> Self {
        match error {
            Error::Input { problem, .. } => match **problem {
                Problem::Missing { .. } => Self::Missing,
                Problem::Duplicate { .. } => Self::Duplicate,
                Problem::Length { .. } => Self::Length,
                Problem::Value { .. } => Self::Value,
                Problem::NotARecord { .. } => Self::NotARecord,
                Problem::Numbering { .. } => Self::Numbering,
                Problem::RowWidth { .. } => Self::RowWidth,
                Problem::OpenQuote { .. } => Self::OpenQuote,
                Problem::SummaryRow { .. } => Self::SummaryRow,
                Problem::AmbiguousNumber { .. } => Self::AmbiguousNumber,
                Problem::MixedDecimalMarks { .. } => Self::MixedDecimalMarks,
                _ => panic!("{error:?}"),
            },
            Error::NoRecords => Self::NoRecords,
            Error::Read(_) => Self::Read,
            Error::Syntax { .. } => Self::Syntax,
            Error::NoHeader { .. } => Self::NoHeader,
            Error::OutputLimit { .. } => Self::OutputLimit,
            Error::OutOfMemory { .. } => Self::OutOfMemory,
            Error::Schema { .. } => Self::Schema,
            Error::ConfigFile { .. } => Self::ConfigFile,
            Error::Setting { .. } => Self::Setting,
            _ => panic!("{error:?}"),
        }
    }

    fn kind(self) -> ErrorKind {
        match self {
            Self::OutputLimit => ErrorKind::Limit("max_output_bytes"),
            Self::OutOfMemory | Self::Read => ErrorKind::System,
            Self::Schema | Self::ConfigFile | Self::Setting => ErrorKind::Model,
            _ => ErrorKind::Request,
        }
    }
}

/// Checks the variant, the kind and the source, and then that the message tells the user `words`.
#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T, Error>, cause: Cause, words: &str) {
    let error = result.expect_err(words);
    let message = error.to_string();
    assert_eq!(
        (Cause::of(&error), error.kind()),
        (cause, cause.kind()),
        "{message}"
    );
    let has_source = matches!(error, Error::Input { .. } | Error::Read(_));
    assert_eq!(error.source().is_some(), has_source, "{message}");
    assert!(
        message.contains(words),
        "expected: {words}\n     got: {message}"
    );
}

pub fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

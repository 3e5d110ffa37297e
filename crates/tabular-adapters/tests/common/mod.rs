//! Shared by the integration tests, each of which uses a part.
#![allow(dead_code)]

use std::{fmt::Debug, path::PathBuf};

use encoding_core::Batch;
use tabular_adapters::{Error, Field, Schema};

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

#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T, Error>, words: &str) {
    let message = result.expect_err(words).to_string();
    assert!(
        message.contains(words),
        "expected: {words}\n     got: {message}"
    );
}

pub fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

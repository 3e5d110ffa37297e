//! Any bytes as a table and as JSON records: however they arrive, the outcome is the same, and
//! every tensor has a row for each record.

#![no_main]

use std::{io::Read, sync::LazyLock};

use libfuzzer_sys::fuzz_target;
use modelfeed::tabular::{Format, Schema, YieldModel};
use modelfeed_fuzz::fixture;

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let model = YieldModel::from_path(fixture("tabular-adapters", "model"));
    model.unwrap().schema()
});

/// The tensors' bytes and the notices, or the refusal.
fn outcome(input: impl Read, format: Format) -> Result<(Vec<u8>, Vec<String>), String> {
    let encoded = SCHEMA
        .read(input, format)
        .map_err(|error| error.to_string())?;
    let (batch, mut bytes) = (encoded.batch, Vec::new());
    let records = batch["weather"].shape()[0];
    assert!(records > 0 && batch.iter().all(|(_, tensor)| tensor.shape()[0] == records));
    assert!(
        !batch
            .array::<f32>("weather")
            .unwrap()
            .iter()
            .any(|value| value.is_infinite())
    );
    batch.write_safetensors(&mut bytes).unwrap();
    Ok((
        bytes,
        encoded.notices.iter().map(ToString::to_string).collect(),
    ))
}

fuzz_target!(|bytes: &[u8]| {
    let (start, rest) = bytes.split_at(bytes.len() * (bytes.len() % 7) / 7);
    for format in [Format::Table, Format::Json] {
        assert_eq!(outcome(bytes, format), outcome(start.chain(rest), format));
    }
});

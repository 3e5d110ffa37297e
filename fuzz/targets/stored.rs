//! A stored dataset with any bytes in the place of its index, or else of one shard: it is rejected,
//! or it has as many rows as it says, and those of an untouched shard are as they were.

#![no_main]

use std::{fs, path::Path, sync::LazyLock};

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use modelfeed::dataset::Dataset;
use modelfeed_fuzz::mutate_json;

const FOLDER: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../crates/modelfeed/tests/data/dataset/v1"
);
const FILES: [&str; 3] = [
    "index.json",
    "shard-00000.safetensors",
    "shard-00001.safetensors",
];
/// The row that the second shard holds.
const LAST_ROW: usize = 2;

static WHOLE: LazyLock<Dataset> = LazyLock::new(|| Dataset::open(FOLDER).unwrap());

// A shard is the length of its header, the header in JSON, and data of the length that this gives.
fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    if data[..size].starts_with(b"{") {
        return mutate_json(data, size, max_size, seed);
    }
    let len = data.first_chunk().map_or(0, |&it| u64::from_le_bytes(it)) as usize;
    if len == 0 || len > size.min(max_size).saturating_sub(8) || seed.is_multiple_of(2) {
        return fuzzer_mutate(data, size, max_size);
    }
    let header = &mut data[8..][..len];
    let changed = mutate_json(header, len, len, seed);
    header[changed..].fill(b' ');
    size.min(max_size)
});

fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    for name in FILES {
        fs::copy(Path::new(FOLDER).join(name), folder.path().join(name)).unwrap();
    }
    let is_index = bytes.starts_with(b"{");
    fs::write(folder.path().join(FILES[usize::from(!is_index)]), bytes).unwrap();

    let Ok(dataset) = Dataset::open(&folder) else {
        return;
    };
    if let Ok(lengths) = dataset.lengths() {
        assert_eq!(lengths.len(), dataset.len());
    }
    assert!(dataset.get(dataset.len()).is_err());
    for row in 0..dataset.len().min(LAST_ROW) {
        let _ = (dataset.origin(row), dataset.file(row));
        if let (true, Ok(tensors)) = (is_index, dataset.get(row)) {
            assert_eq!(tensors, WHOLE.get(row).unwrap());
        }
    }
    if !is_index {
        assert_eq!(dataset.get(LAST_ROW).unwrap(), WHOLE.get(LAST_ROW).unwrap());
    }
});

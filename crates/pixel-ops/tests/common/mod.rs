//! Reading the fixtures that `cargo xtask fixtures` writes.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures")
        .join(name)
}

/// The cases of a file with one on each line.
pub fn cases<T: DeserializeOwned>(name: &str) -> Vec<T> {
    let text = std::fs::read_to_string(fixture(name)).unwrap();
    assert!(!text.is_empty(), "{name} has no case");
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The start of the SHA-256 of a whole output.
pub fn digest(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))[..16].to_owned()
}

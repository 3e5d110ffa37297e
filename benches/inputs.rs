//! `MODELFEED_MODEL` and `MODELFEED_PICTURE` replace the toy example with real ones.

use std::{env, fs, path::PathBuf};

pub fn model() -> PathBuf {
    input("MODELFEED_MODEL", "model")
}

pub fn picture() -> Vec<u8> {
    fs::read(input("MODELFEED_PICTURE", "shapes.png")).unwrap()
}

fn input(variable: &str, example: &str) -> PathBuf {
    let example = || {
        [env!("CARGO_MANIFEST_DIR"), "../docs/example", example]
            .iter()
            .collect()
    };
    env::var_os(variable).map_or_else(example, PathBuf::from)
}

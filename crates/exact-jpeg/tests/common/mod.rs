//! The fixtures, and the backends to try them on.

use std::{fs, path::Path};

use exact_jpeg::{Backend, Options};

pub fn fixture(path: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    fs::read(folder.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

pub fn jpeg(name: &str) -> Vec<u8> {
    fixture(&format!("files/{name}.jpg"))
}

/// The default options on each backend of this CPU.
pub fn on_each_backend() -> impl Iterator<Item = Options> {
    Backend::available().map(|backend| {
        let mut options = Options::default();
        options.backend = backend;
        options
    })
}

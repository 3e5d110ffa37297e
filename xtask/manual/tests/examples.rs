//! The Rust examples of the manual, as `build.rs` has gathered them.

// An example often ends by naming a value for the reader.
#![allow(unused)]

use std::{env, error::Error, fs, io, path::Path, sync::Mutex};

type Example = fn() -> Result<(), Box<dyn Error>>;

include!(concat!(env!("OUT_DIR"), "/examples.rs"));

/// Runs it in a scratch folder that has a copy of `docs/example`.
fn run(example: Example) {
    // A process has one working directory.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let (scratch, files) = (tempfile::tempdir().unwrap(), "docs/example");
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    copy(&root.join(files), &scratch.path().join(files)).unwrap();
    env::set_current_dir(&scratch).unwrap();
    example().unwrap();
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_file() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let name = entry?.file_name();
        copy(&from.join(&name), &to.join(&name))
    })
}

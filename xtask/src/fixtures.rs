//! Writes or checks the committed fixtures. Both go through the same comparison.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use crate::{reference::Reference, run, workspace};

/// Each module of `xtask/python/fixtures`, and the folder that is its output and nothing else.
const GENERATORS: [(&str, &str); 8] = [
    ("exact_jpeg", "crates/exact-jpeg/tests/fixtures"),
    ("pixel_ops", "crates/pixel-ops/tests/fixtures"),
    ("video_frames", "crates/video-frames/tests/fixtures"),
    ("text_encoder", "crates/text-encoder/tests/fixtures"),
    ("vlm_processors", "crates/vlm-processors/tests/fixtures"),
    ("tabular_adapters", "crates/tabular-adapters/tests/fixtures"),
    ("elixir", "crates/modelfeed-elixir/test/fixtures"),
    ("example", "docs/example"),
];

pub fn update(reference: &Reference, check: bool) -> Result<()> {
    let mut stale = 0;
    for (module, folder) in GENERATORS {
        let scratch = tempfile::tempdir()?;
        run(reference
            .module(&format!("fixtures.{module}"))
            .arg(scratch.path()))?;
        let (fresh, committed) = (
            read_tree(scratch.path())?,
            read_tree(&workspace().join(folder))?,
        );
        let names: BTreeSet<_> = fresh.keys().chain(committed.keys()).collect();
        for name in names
            .into_iter()
            .filter(|&name| fresh.get(name) != committed.get(name))
        {
            let path = Path::new(folder).join(name);
            println!(
                "{} {}",
                if check { "stale" } else { "updated" },
                path.display()
            );
            stale += 1;
            if !check {
                replace(&workspace().join(path), fresh.get(name))?;
            }
        }
    }
    ensure!(
        !check || stale == 0,
        "{stale} fixtures are stale; run `cargo xtask fixtures`"
    );
    println!("The fixtures are up to date.");
    Ok(())
}

fn read_tree(root: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let mut files = BTreeMap::new();
    for entry in root
        .exists()
        .then(|| WalkDir::new(root))
        .into_iter()
        .flatten()
    {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.insert(
                entry.path().strip_prefix(root)?.into(),
                fs::read(entry.path())?,
            );
        }
    }
    Ok(files)
}

fn replace(path: &Path, bytes: Option<&Vec<u8>>) -> Result<()> {
    let Some(bytes) = bytes else {
        return Ok(fs::remove_file(path)?);
    };
    path.parent().map(fs::create_dir_all).transpose()?;
    Ok(fs::write(path, bytes)?)
}

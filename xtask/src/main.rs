//! Chores of the workspace that need the Python reference: `cargo xtask --help`.

mod fixtures;
mod reference;

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};

use crate::reference::Reference;

/// Chores that need the Python reference, which is installed under target/ on first use.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Write the committed fixtures from the reference
    Fixtures {
        /// Write nothing, and fail if a committed fixture is stale
        #[arg(long)]
        check: bool,
    },
    /// Race a release build against Python in one interleaved run, checking equal output first
    Race {
        race: Race,
        /// A folder of model folders, then a folder of pictures; see `--help` after the race's name
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Compare a release build with transformers on random sizes, chats and settings
    Compare {
        /// A folder of model folders; see `--help` after it
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Print the path of the reference's Python
    Python,
}

#[derive(Clone, Copy, ValueEnum)]
enum Race {
    /// Chats with images, and long texts, against transformers
    Chats,
    /// `dataset check` against transformers' quickest way to the same lengths
    Datasets,
    /// Each family, and image encoders, against transformers on one picture
    Families,
    /// The yield adapter against json.loads and numpy
    Tabular,
    /// The ids of long texts against tokenizers 1.0 and fastokens
    Text,
    /// A `DataLoader` against one on transformers, the sampler's fill, and memory on Parquet
    Training,
    /// Chats with a video, against transformers with torchcodec
    Video,
}

fn main() -> Result<()> {
    let task = Task::parse();
    let reference = Reference::install()?;
    match task {
        Task::Fixtures { check } => fixtures::update(&reference, check),
        Task::Race { race, arguments } => {
            let name = race.to_possible_value().context("every race has a name")?;
            run(reference
                .module(&format!("race.{}", name.get_name()))
                .args(arguments))
        }
        Task::Compare { arguments } => run(reference.module("compare").args(arguments)),
        Task::Python => {
            println!("{}", reference.python().display());
            Ok(())
        }
    }
}

fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(1)
        .unwrap_or(Path::new("."))
        .into()
}

fn run(command: &mut Command) -> Result<()> {
    let status = command
        .status()
        .with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed with {status}");
    Ok(())
}

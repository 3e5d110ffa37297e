//! `modelfeed dataset`.

mod check;
mod encode;
mod summary;
mod verify;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use modelfeed::{
    Model, Processor,
    dataset::{Input, Progress},
};

use crate::{
    options::{ChatArgs, ModelArgs, ResourceArgs},
    refusal::{Refusal, Result},
};

/// Check or encode a whole dataset of chats, or verify an encoded one
#[derive(clap::Subcommand)]
pub enum Command {
    Check(check::Args),
    Encode(encode::Args),
    Verify(verify::Args),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Check(args) => check::run(args),
        Command::Encode(args) => encode::run(args),
        Command::Verify(args) => verify::run(args),
    }
}

/// What `check` and `encode` take.
#[derive(clap::Args)]
struct Job {
    #[command(flatten)]
    model: ModelArgs,
    /// JSON Lines, JSON or Parquet files (gzipped or not), folders of such files, or - for standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    chat: ChatArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

impl Job {
    /// The processor with the options given, the folder that it comes from, and the input.
    fn load(&self) -> Result<(Processor, PathBuf, Input)> {
        let folder = self.model.folder()?;
        let Model::Vision(processor) = Model::load(&folder, None)? else {
            return Err(Refusal::NotApplicable {
                what: "dataset",
                model: "a tabular model",
            });
        };
        let mut input = Input::new(&self.files)?;
        // Where one folder will do, refusals keep the paths as the rows have them.
        let folders = BTreeSet::from_iter(input.files().filter_map(Path::parent));
        let base = folders.first().filter(|_| folders.len() == 1);
        let processor =
            (self.chat).configure(&processor, &self.resources, base.unwrap_or(&"".as_ref()))?;
        if base.is_none() && !self.chat.has_media_root() {
            input = input.with_media_beside_files();
        }
        Ok((processor, folder, input))
    }
}

/// A progress bar on standard error, if that is a terminal. It goes when it is dropped.
struct Bar {
    bar: ProgressBar,
    is_hidden: bool,
    rows: u64,
    refused: u64,
}

impl Bar {
    const STEPS: u64 = 10_000;

    fn new() -> Self {
        let bar = ProgressBar::new(Self::STEPS).with_style(style("{msg}"));
        Self {
            is_hidden: bar.is_hidden(),
            bar: bar.with_finish(ProgressFinish::AndClear),
            rows: 0,
            refused: 0,
        }
    }

    fn advance(&mut self, progress: Progress) {
        self.rows += 1;
        self.refused += u64::from(progress.refused.is_some());
        let Self {
            bar,
            rows,
            refused,
            is_hidden: false,
        } = self
        else {
            return;
        };
        // A pipe has no length.
        if let Some(share) = progress.share_read {
            if *rows == 1 {
                bar.set_style(style("{percent:>3}% {bar:30} {msg}, {eta} left"));
            }
            bar.set_position((share * Self::STEPS as f64) as u64);
        }
        bar.set_message(format!("{rows} rows, {refused} refused"));
    }

    /// Takes the bar off the screen while `print` runs.
    fn above<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}

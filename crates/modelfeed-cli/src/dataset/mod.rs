//! `modelfeed dataset`.

mod check;
mod encode;
mod summary;

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use modelfeed::{Model, Processor, dataset::Progress};

use crate::{
    options::{ChatArgs, ModelArgs, ResourceArgs},
    refusal::{Refusal, Result},
};

/// Check or encode a whole file of chats
#[derive(clap::Subcommand)]
pub enum Command {
    Check(check::Args),
    Encode(encode::Args),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Check(args) => check::run(args),
        Command::Encode(args) => encode::run(args),
    }
}

/// What both commands take.
#[derive(clap::Args)]
struct Job {
    #[command(flatten)]
    model: ModelArgs,
    /// JSON Lines or a JSON array, of requests or of rows in the LLaVA or ShareGPT form
    file: PathBuf,
    #[command(flatten)]
    chat: ChatArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

impl Job {
    /// The processor with the options given, and the folder that it comes from.
    fn load(&self) -> Result<(Processor, PathBuf)> {
        let folder = self.model.folder()?;
        let Model::Vision(processor) = Model::load(&folder, None)? else {
            return Err(Refusal::NotApplicable {
                what: "dataset",
                model: "a tabular model",
            });
        };
        let base = self.file.parent().unwrap_or(Path::new(""));
        let processor = self.chat.configure(&processor, &self.resources, base)?;
        Ok((processor, folder))
    }
}

/// A progress bar on standard error, if that is a terminal. It goes when it is dropped.
struct Bar {
    bar: ProgressBar,
    is_hidden: bool,
    refused: u64,
}

impl Bar {
    fn new(file: &Path) -> Self {
        // A pipe has no length.
        let (bar, template) = match file.metadata() {
            Ok(file) if file.is_file() => (
                ProgressBar::new(file.len()),
                "{percent:>3}% {bar:30} {msg}, {eta} left",
            ),
            _ => (ProgressBar::no_length(), "{msg}"),
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        Self {
            is_hidden: bar.is_hidden(),
            bar: bar.with_style(style).with_finish(ProgressFinish::AndClear),
            refused: 0,
        }
    }

    fn advance(&mut self, progress: Progress) {
        self.refused += u64::from(progress.refused.is_some());
        if !self.is_hidden {
            let (rows, refused) = (progress.origin.row, self.refused);
            self.bar.set_position(progress.bytes_read);
            self.bar
                .set_message(format!("{rows} rows, {refused} refused"));
        }
    }

    /// Takes the bar off the screen while `print` runs.
    fn above<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }
}

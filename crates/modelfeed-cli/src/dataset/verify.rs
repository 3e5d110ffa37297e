//! `modelfeed dataset verify`.

use std::path::PathBuf;

use modelfeed::dataset::Dataset;

use crate::{
    refusal::{Naming, Refusal, Result},
    terminal,
};

/// Check the shards that `dataset encode` wrote against their checksums, and list the damaged ones
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder of a finished dataset
    folder: PathBuf,
}

const EXAMPLES: &str = "\
Examples:
  modelfeed dataset verify ./encoded";

pub fn run(args: Args) -> Result<()> {
    let dataset = Dataset::open(&args.folder)?;
    let verdicts = dataset.verify_shards();
    let (shards, mut damaged, mut matching) = (verdicts.len(), 0, 0);
    for verdict in verdicts {
        match verdict {
            Ok(has_checksum) => matching += usize::from(has_checksum),
            Err(error) => {
                damaged += 1;
                terminal::print(error)?;
            }
        }
    }
    if damaged > 0 {
        return Err(Refusal::Shards { damaged, shards }).naming(args.folder.display());
    }
    if matching < shards {
        let note = "have no checksum, so only their headers and lengths were checked";
        terminal::tell("warning", format!("{} shards {note}", shards - matching));
    }
    let summary = format!("{matching} of {shards} shards match their checksums");
    Ok(terminal::print(summary)?)
}

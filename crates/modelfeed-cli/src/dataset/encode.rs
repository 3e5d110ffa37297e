//! `modelfeed dataset encode`.

use std::{num::NonZeroU64, path::PathBuf};

use modelfeed::dataset::Encoder;

use super::{Bar, Job, summary};
use crate::{refusal::Result, terminal};

/// Write every row's tensors to safetensors shards. Run it again to resume, or to rewrite a deleted shard
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder to write: new, empty, or from an earlier run of the same command
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
    /// List refused rows in refused.jsonl instead of stopping at the first
    #[arg(long)]
    skip_bad: bool,
    /// The largest size of a shard in bytes; a larger row gets a shard of its own [default: 512 MiB]
    #[arg(long, value_name = "N")]
    shard_bytes: Option<NonZeroU64>,
    #[command(flatten)]
    job: Job,
}

const EXAMPLES: &str = "\
Examples:
  modelfeed dataset encode --model ./model data/train-*.parquet --labels --dtype bf16 --out ./encoded
  modelfeed dataset encode --model ./model llava.json --media-root ./images --labels \\
      --max-tokens 4096 --overflow shrink-images --skip-bad --out ./encoded";

pub fn run(args: Args) -> Result<()> {
    let (processor, model, input) = args.job.load()?;
    let encoder = Encoder::new(&processor, model)
        .with_skip_bad(args.skip_bad)
        .with_shard_bytes(
            args.shard_bytes
                .map_or(Encoder::DEFAULT_SHARD_BYTES, u64::from),
        );
    let mut bar = Bar::new();
    let report = encoder.run_all(&input, &args.out, |progress| {
        bar.advance(progress);
        Ok(())
    })?;
    drop(bar);

    terminal::print(summary::for_people(&report))?;
    summary::warn(&report);
    if report.refused > 0 {
        let list = args.out.join("refused.jsonl");
        terminal::tell(
            "warning",
            format!(
                "the refused rows are skipped, and listed in {}",
                list.display()
            ),
        );
    }
    Ok(())
}

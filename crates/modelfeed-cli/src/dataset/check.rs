//! `modelfeed dataset check`.

use std::{
    io::{self, BufWriter, Seek, Write},
    path::PathBuf,
};

use modelfeed::dataset::{Checker, RefusedRow, Report};
use tempfile::SpooledTempFile;

use super::{Bar, Job, summary};
use crate::{
    refusal::{Naming, Refusal, Result},
    terminal,
};

/// List the rows that cannot be encoded for the model, and show the token counts of the others
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Also decode every image and the sampled frames of every video, to find damage that headers do not show
    #[arg(long)]
    decode: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Write each row's length in tokens, as JSON Lines
    #[arg(long, value_name = "FILE")]
    lengths: Option<PathBuf>,
    /// Write a copy of the input without the refused rows; for several files, a folder of copies
    #[arg(long, value_name = "PATH")]
    accepted: Option<PathBuf>,
    #[command(flatten)]
    job: Job,
}

const EXAMPLES: &str = "\
Examples:
  modelfeed dataset check --model ./model train.jsonl --labels --max-tokens 4096
  modelfeed dataset check --model ./model llava.json --media-root ./images --decode --json
  modelfeed dataset check --model ./model ./data --labels --lengths lengths.jsonl --accepted ./clean";

pub fn run(args: Args) -> Result<()> {
    let (processor, _, input) = args.job.load()?;
    for path in args.lengths.iter().chain(&args.accepted) {
        terminal::make_way_for(path);
    }
    let (mut bar, mut list) = (Bar::new(), args.json.then(JsonList::new));
    let checker = Checker::new(&processor).with_decode(args.decode);
    let checker = args
        .lengths
        .into_iter()
        .fold(checker, Checker::with_lengths);
    let checker = args.accepted.into_iter().fold(checker, Checker::with_copy);
    let report = checker.run_all(&input, |progress| {
        bar.advance(progress);
        match (progress.refused, &mut list) {
            (None, _) => Ok(()),
            (Some(row), Some(list)) => list.push(row),
            (Some(row), None) => bar.above(|| terminal::print(row)),
        }
    })?;
    drop(bar);

    if let Some(list) = list {
        match list.print_within(&report) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            printed => printed?,
        }
    } else {
        let gap = if report.refused > 0 { "\n" } else { "" };
        terminal::print(gap.to_owned() + &summary::for_people(&report))?;
        summary::warn(&report);
    }
    match report {
        Report { refused: 0, .. } => Ok(()),
        Report { refused, rows, .. } => {
            Err(Refusal::Rows { refused, rows }).naming(input.label().display())
        }
    }
}

/// The refused rows, which wait for the totals in a temporary file if there are many.
struct JsonList {
    items: BufWriter<SpooledTempFile>,
    separator: &'static str,
}

impl JsonList {
    fn new() -> Self {
        Self {
            items: BufWriter::new(SpooledTempFile::new(1 << 20)),
            separator: "",
        }
    }

    fn push(&mut self, row: &RefusedRow) -> io::Result<()> {
        let separator = std::mem::replace(&mut self.separator, ",");
        write!(self.items, "{separator}{}", row.to_json())
    }

    fn print_within(self, report: &Report) -> io::Result<()> {
        let (mut items, mut out) = (self.items.into_inner()?, terminal::results());
        items.rewind()?;
        write!(out, r#"{{"rows":{},"refused":["#, report.rows)?;
        io::copy(&mut items, &mut out)?;
        write!(out, "]")?;
        for (key, value) in summary::json_fields(report) {
            write!(out, r#","{key}":{value}"#)?;
        }
        writeln!(out, "}}")
    }
}

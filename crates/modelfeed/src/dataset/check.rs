//! Plans every row of a dataset.

use std::{
    io::{self, Write},
    iter,
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use encoding_core::output::destination;

use super::{
    Input, Progress, Report, RowError,
    error::{Error, Result},
    input::{Record, Records},
    output::{Copier, Pending},
    pipeline,
    report::Verdict,
};
use crate::{Plan, Processor};

/// Planning a row takes about as long as waking a thread, so rows are handed over in runs.
const ROWS_PER_JOB: usize = 64;
const BYTES_PER_JOB: usize = 1 << 18;

/// Finds the rows of a dataset that a processor refuses, and measures the others.
#[derive(Clone, Debug)]
pub struct Checker {
    processor: Processor,
    decode: bool,
    lengths: Option<PathBuf>,
    copy: Option<PathBuf>,
}

impl Checker {
    /// A checker that reads only the headers of images and the packets of videos, through the
    /// processor's media source.
    pub fn new(processor: &Processor) -> Self {
        Self {
            processor: processor.clone(),
            decode: false,
            lengths: None,
            copy: None,
        }
    }

    /// Sets whether images and the chosen frames of videos are decoded too, which finds those that
    /// are damaged inside.
    pub fn with_decode(self, decode: bool) -> Self {
        Self { decode, ..self }
    }

    /// Sets a file of JSON Lines to write, with the `tokens` of each row, or `null` if it is refused.
    pub fn with_lengths(self, file: impl Into<PathBuf>) -> Self {
        let lengths = Some(file.into());
        Self { lengths, ..self }
    }

    /// Sets where to write the input again, in its own format, without the refused rows. For
    /// several files or a folder, `path` is a folder that gets a copy of each.
    pub fn with_copy(self, path: impl Into<PathBuf>) -> Self {
        let copy = Some(path.into());
        Self { copy, ..self }
    }

    /// Goes through a file or a folder, and calls `progress` for each row. An error from that ends
    /// the run.
    ///
    /// A refused row is no error. A slip in the syntax of a JSON array is one, because it hides
    /// where the later rows start.
    pub fn run(
        &self,
        input: impl AsRef<Path>,
        progress: impl FnMut(Progress) -> io::Result<()>,
    ) -> Result<Report> {
        self.run_all(&Input::at(input.as_ref())?, progress)
    }

    /// As [`Self::run`], for any input.
    pub fn run_all(
        &self,
        input: &Input,
        mut progress: impl FnMut(Progress) -> io::Result<()>,
    ) -> Result<Report> {
        self.require_apart(input)?;
        let mut lengths = self.lengths.as_deref().map(Pending::create).transpose()?;
        let (mut copier, mut report) = (self.copy.as_deref().map(Copier::new), Report::default());
        self.each_row(input, |record, verdict| {
            if let Some((file, out)) = &mut lengths {
                writeln!(out, "{}", verdict.length()).map_err(Error::writing(&file.path))?;
            }
            if let Some(copier) = &mut copier {
                copier.take(record, verdict.outcome.is_ok())?;
            }
            report.add(&verdict, &mut progress)?;
            Ok(ControlFlow::Continue(()))
        })?;
        copier.map_or(Ok(()), Copier::finish)?;
        if let Some((file, mut out)) = lengths {
            out.flush().map_err(Error::writing(&file.path))?;
            file.commit()?;
        }
        Ok(report)
    }

    /// Refuses outputs that would overwrite the input, or each other.
    fn require_apart(&self, input: &Input) -> Result<()> {
        let copies =
            (self.copy.iter()).flat_map(|path| input.files.iter().map(|file| file.copy_in(path)));
        let given = self.lengths.iter().chain(&self.copy).cloned();
        if let Some(path) = input.first_covered(given.chain(copies)) {
            return Err(Error::OutputInInput { path });
        }
        match (&self.lengths, &self.copy) {
            (Some(lengths), Some(copy)) if place_of(lengths) == place_of(copy) => {
                let cause = io::Error::other("it is given for both outputs");
                Err(Error::writing(copy)(cause))
            }
            _ => Ok(()),
        }
    }

    /// Hands `take` each row in order, with what has become of it.
    pub(super) fn each_row(
        &self,
        input: &Input,
        mut take: impl FnMut(&Record, Verdict) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let processor = pipeline::single_threaded(&self.processor)?;
        let plan = |record: &Record| -> Result<Plan, RowError> {
            let plan = processor.plan(&[record.request()?])?;
            if self.decode {
                plan.check_images()?;
            }
            Ok(plan)
        };
        let judge = |record: Result<Record>| {
            let record = record?;
            Ok((Verdict::new(&record, plan(&record))?, record))
        };
        // The error is `None` if `take` has had enough.
        let mut step = |row: Result<(Verdict, Record)>| {
            let flow = row.and_then(|(verdict, record)| take(&record, verdict))?;
            flow.continue_value().ok_or(None)
        };
        let mut records = Records::new(input, &processor.options().limits);
        let most_rows = if self.decode { 1 } else { ROWS_PER_JOB };
        let ended = pipeline::try_stream(
            iter::from_fn(|| next_job(&mut records, most_rows)),
            self.processor.threads(),
            |job| job.into_iter().map(judge).collect::<Vec<_>>(),
            |rows| rows.into_iter().try_for_each(&mut step),
        );
        ended.err().flatten().map_or(Ok(()), Err)
    }
}

/// The same for all names of an output, which need not exist yet.
fn place_of(output: &Path) -> PathBuf {
    let end = destination(output).unwrap_or_else(|_| output.into());
    let folder = end.parent().and_then(|it| it.canonicalize().ok());
    match folder.zip(end.file_name()) {
        Some((folder, name)) => folder.join(name),
        None => end,
    }
}

fn next_job(records: &mut Records, most_rows: usize) -> Option<Vec<Result<Record>>> {
    let (mut job, mut bytes) = (Vec::new(), 0);
    while job.len() < most_rows
        && bytes < BYTES_PER_JOB
        && let Some(record) = records.next()
    {
        bytes += record.as_ref().map_or(0, |record| record.text.len());
        job.push(record);
    }
    (!job.is_empty()).then_some(job)
}

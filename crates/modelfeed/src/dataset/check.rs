//! Plans every row of a file.

use std::{io, iter, path::Path};

use super::{
    Progress, Report, RowError,
    error::Result,
    input::{Record, Records},
    pipeline,
    report::Verdict,
};
use crate::{Plan, Processor};

/// Planning a row takes about as long as waking a thread, so rows are handed over in runs.
const ROWS_PER_JOB: usize = 64;
const BYTES_PER_JOB: usize = 1 << 18;

/// Finds the rows of a file that a processor refuses, and measures the others.
#[derive(Clone, Debug)]
pub struct Checker {
    processor: Processor,
    decode: bool,
}

impl Checker {
    /// A checker that reads only the headers of images and the packets of videos, through the
    /// processor's media source.
    pub fn new(processor: &Processor) -> Self {
        Self {
            processor: processor.clone(),
            decode: false,
        }
    }

    /// Sets whether images and the chosen frames of videos are decoded too, which finds those that
    /// are damaged inside.
    pub fn with_decode(self, decode: bool) -> Self {
        Self { decode, ..self }
    }

    /// Goes through `input`, and calls `progress` for each row. An error from that ends the run.
    ///
    /// A refused row is no error. A slip in the syntax of a JSON array is one, because it hides
    /// where the later rows start.
    pub fn run(
        &self,
        input: impl AsRef<Path>,
        mut progress: impl FnMut(Progress) -> io::Result<()>,
    ) -> Result<Report> {
        let processor = pipeline::single_threaded(&self.processor)?;
        let plan = |record: &Record| -> Result<Plan, RowError> {
            let plan = processor.plan(&[record.request()?])?;
            if self.decode {
                plan.check_images()?;
            }
            Ok(plan)
        };
        let judge = |record: Result<Record>| record.and_then(|row| Verdict::new(&row, plan(&row)));

        let mut records = Records::open(input.as_ref(), &processor.options().limits)?;
        let most_rows = if self.decode { 1 } else { ROWS_PER_JOB };
        let mut report = Report::default();
        pipeline::try_stream(
            iter::from_fn(|| next_job(&mut records, most_rows)),
            self.processor.threads(),
            |job| job.into_iter().map(judge).collect::<Vec<_>>(),
            |verdicts| {
                verdicts
                    .into_iter()
                    .try_for_each(|row| report.add(&row?, &mut progress))
            },
        )?;
        Ok(report)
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

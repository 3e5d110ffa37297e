//! What is learnt about a dataset on the way through it.

use std::{
    collections::BTreeMap,
    fmt, io,
    mem::discriminant,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::Value;

use super::{
    Input, Origin, RefusedRow, RowError,
    error::json_at,
    error::{Error, Result},
    input::{InputFile, Record},
    store,
};
use crate::{
    ErrorKind, Plan,
    vision::{self, Notice},
};

/// The totals of a dataset.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// All rows, refused ones included.
    pub rows: u64,
    /// The refused rows. Each is shown to the progress function, and not kept.
    pub refused: u64,
    /// Those of the refused rows that are longer than `max_tokens`.
    pub over_budget: u64,
    /// The images of the accepted rows.
    pub images: u64,
    /// Their videos.
    pub videos: u64,
    /// The bytes of the accepted rows' tensors, as [`Plan::output_bytes`] counts them.
    pub output_bytes: u64,
    /// What an [`Encoder`](super::Encoder) would write for them, less a few kilobytes a shard.
    pub stored_bytes: u64,
    /// The lengths of the accepted rows and of those over budget.
    pub lengths: Lengths,
    /// One for each kind of notice, in the order in which they came up.
    pub warnings: Vec<Warning>,
}

/// The accepted rows that have one kind of [`Notice`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// How many there are.
    pub rows: u64,
    /// The first of them.
    pub first: Origin,
    /// That row's notice.
    pub notice: Notice,
    /// That row's file, unless the input is one file.
    pub file: Option<PathBuf>,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{}: ", file.display())?;
        }
        match self.rows.saturating_sub(1) {
            0 => write!(f, "{}: {}", self.first, self.notice),
            more => write!(f, "{} and {more} more like it: {}", self.first, self.notice),
        }
    }
}

/// How many rows there are of each length in tokens.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lengths(BTreeMap<u64, u64>);

impl Lengths {
    /// Each length that occurs, shortest first, with its number of rows.
    pub fn counts(&self) -> impl Iterator<Item = (u64, u64)> {
        self.0.iter().map(|(&length, &rows)| (length, rows))
    }

    /// The least length that `percent` of the rows stay within, if there are rows. 0 gives the
    /// shortest and 100 the longest.
    pub fn percentile(&self, percent: u8) -> Option<u64> {
        let rank = (self.0.values().sum::<u64>() * u64::from(percent.min(100))).div_ceil(100);
        let mut seen = 0;
        self.counts().find_map(|(length, rows)| {
            seen += rows;
            (seen >= rank).then_some(length)
        })
    }

    fn add(&mut self, length: u64) {
        *self.0.entry(length).or_default() += 1;
    }
}

/// A row that has just been dealt with. Rows come in the order of the input.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// Which.
    pub origin: Origin,
    /// Its file.
    pub file: &'a Path,
    /// The bytes of that file, as UTF-8, up to its end. For Parquet, its share of the file's.
    pub bytes_read: u64,
    /// About how much of the whole input has been read, from 0 to 1, unless part of it is a pipe.
    pub share_read: Option<f64>,
    /// Its length, if it is accepted.
    pub tokens: Option<u64>,
    /// Why not, otherwise.
    pub refused: Option<&'a RefusedRow>,
}

/// What a report needs of one row.
pub(super) struct Verdict {
    pub file: Arc<InputFile>,
    pub bytes_read: u64,
    pub share_read: Option<f64>,
    pub origin: Origin,
    pub outcome: Result<Measures, Box<RefusedRow>>,
}

pub(super) struct Measures {
    pub tokens: u64,
    images: u64,
    videos: u64,
    output_bytes: u64,
    stored_bytes: u64,
    notices: Vec<Notice>,
}

impl Verdict {
    /// Fails for a cause that is not the row's fault.
    pub fn new(record: &Record, plan: Result<Plan, RowError>) -> Result<Self> {
        let origin = record.origin;
        let outcome = match plan {
            Ok(plan) => Ok(Measures {
                tokens: plan.rows()[0].len() as u64,
                images: plan.images().count() as u64,
                videos: plan.videos().count() as u64,
                output_bytes: plan.output_bytes(),
                stored_bytes: store::bytes_for(&plan),
                notices: plan.rows()[0].notices().into(),
            }),
            Err(RowError::Request(cause)) if ends_the_run(&cause) => {
                return Err(Error::Processor(cause));
            }
            Err(cause) => Err(RefusedRow::new(record, cause).into()),
        };
        Ok(Self {
            file: record.file.clone(),
            bytes_read: record.end,
            share_read: record.share_read,
            origin,
            outcome,
        })
    }

    pub fn stored_bytes(&self) -> u64 {
        self.outcome.as_ref().map_or(0, |row| row.stored_bytes)
    }

    /// Its line in a file of lengths.
    pub fn length(&self) -> Value {
        let tokens = self.outcome.as_ref().ok().map(|row| row.tokens);
        let file = self.file.among_several();
        json_at(file.as_deref(), self.origin, "tokens", tokens.into())
    }
}

/// A template that fails on one row may still take the others.
fn ends_the_run(cause: &vision::Error) -> bool {
    match cause {
        vision::Error::OutOfMemory { .. } | vision::Error::Cancelled | vision::Error::Deadline => {
            true
        }
        // Such as a missing FFmpeg, for which every row with a video would be set aside.
        vision::Error::Video { .. } => cause.kind() == ErrorKind::System,
        vision::Error::Text(_) => false,
        _ => cause.kind() == ErrorKind::Model,
    }
}

impl Report {
    /// Counts a row, and tells `progress` of it.
    pub(super) fn add(
        &mut self,
        verdict: &Verdict,
        progress: impl FnOnce(Progress) -> io::Result<()>,
    ) -> Result<()> {
        self.rows += 1;
        let outcome = verdict.outcome.as_ref();
        match outcome {
            Ok(row) => self.accept(verdict, row),
            Err(row) => self.refuse(&row.cause),
        }
        progress(Progress {
            origin: verdict.origin,
            file: &verdict.file.path,
            bytes_read: verdict.bytes_read,
            share_read: verdict.share_read,
            tokens: outcome.ok().map(|row| row.tokens),
            refused: outcome.err().map(Box::as_ref),
        })
        .map_err(Error::Stopped)
    }

    /// Refuses an input of which skipping the refused rows leaves nothing.
    pub(super) fn require_some(&self, input: &Input, first: Option<Box<RefusedRow>>) -> Result<()> {
        let Some(first) = first.filter(|_| self.refused == self.rows) else {
            return Ok(());
        };
        let (path, rows) = (input.label(), self.rows);
        Err(Error::AllRefused { path, rows, first })
    }

    fn accept(&mut self, verdict: &Verdict, row: &Measures) {
        self.lengths.add(row.tokens);
        self.images += row.images;
        self.videos += row.videos;
        self.output_bytes = self.output_bytes.saturating_add(row.output_bytes);
        self.stored_bytes = self.stored_bytes.saturating_add(row.stored_bytes);
        let alike = |a: &Notice, b: &Notice| discriminant(a) == discriminant(b);
        for notice in &row.notices {
            if !self
                .warnings
                .iter()
                .any(|known| alike(&known.notice, notice))
            {
                self.warnings.push(Warning {
                    rows: 0,
                    first: verdict.origin,
                    file: verdict.file.among_several(),
                    notice: notice.clone(),
                });
            }
        }
        for warning in &mut self.warnings {
            warning.rows += u64::from(row.notices.iter().any(|own| alike(own, &warning.notice)));
        }
    }

    fn refuse(&mut self, cause: &RowError) {
        self.refused += 1;
        if let RowError::Request(vision::Error::OverBudget { tokens, .. }) = cause {
            self.over_budget += 1;
            self.lengths.add(*tokens);
        }
    }
}

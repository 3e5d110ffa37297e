//! Stores the tensors of every row of a dataset.
//!
//! A run that resumes goes through the whole input again, and only plans the rows that are stored
//! already. That checks them against their images, and gives the report and the list of refused
//! rows of a run that was never cut short, with no journal to keep in step with the shards.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::{
    Change, Checker, Input, Progress, Report, RowError,
    error::{Error, Result},
    input::{Record, Records},
    pipeline,
    provenance::{Provenance, Witness, fingerprint},
    report::Verdict,
    room,
    store::{Past, Stamp, Writer},
};
use crate::{Batch, Plan, Processor};

/// Writes the tensors of a dataset's rows to a folder of safetensors shards, for [`Dataset`] to read.
///
/// The bytes written depend on the input, the images, the model and the options, and not on the
/// number of threads or on how often the run was interrupted.
///
/// [`Dataset`]: super::Dataset
#[derive(Clone, Debug)]
pub struct Encoder {
    processor: Processor,
    model: PathBuf,
    skip_bad: bool,
    shard_bytes: u64,
}

impl Encoder {
    /// The size that a shard stays within unless another is set: 512 MiB.
    pub const DEFAULT_SHARD_BYTES: u64 = 512 << 20;

    /// An encoder for the `processor` that was loaded from the folder `model`.
    ///
    /// The model's files and the images are fingerprinted, so that a later run notices a change.
    pub fn new(processor: &Processor, model: impl Into<PathBuf>) -> Self {
        Self {
            processor: processor.clone(),
            model: model.into(),
            skip_bad: false,
            shard_bytes: Self::DEFAULT_SHARD_BYTES,
        }
    }

    /// Sets whether a refused row is listed in `refused.jsonl` instead of ending the run.
    pub fn with_skip_bad(self, skip_bad: bool) -> Self {
        Self { skip_bad, ..self }
    }

    /// Sets the size that a shard stays within. A larger row gets a shard to itself.
    pub fn with_shard_bytes(self, shard_bytes: u64) -> Self {
        Self {
            shard_bytes,
            ..self
        }
    }

    /// Encodes a file or a folder into `folder`, and calls `progress` for each row. An error from that ends
    /// the run.
    ///
    /// The folder is new, empty, or left by an earlier run of the same job. An unfinished one is
    /// resumed. A finished one is checked against the input, and only a shard that it has lost is
    /// written again. In both, a shard that does not match its checksum is [`Error::Damaged`].
    ///
    /// After an error the shards that were finished stay; if there are none, nothing does. Shards
    /// that plainly cannot fit the disk are refused at the start.
    pub fn run(
        &self,
        input: impl AsRef<Path>,
        folder: impl AsRef<Path>,
        progress: impl FnMut(Progress) -> io::Result<()>,
    ) -> Result<Report> {
        self.run_all(&Input::at(input.as_ref())?, folder, progress)
    }

    /// As [`Self::run`], for any input.
    pub fn run_all(
        &self,
        input: &Input,
        folder: impl AsRef<Path>,
        mut progress: impl FnMut(Progress) -> io::Result<()>,
    ) -> Result<Report> {
        let run = Run {
            encoder: self,
            processor: pipeline::single_threaded(&self.processor)?,
            input,
            folder: folder.as_ref(),
        };
        let provenance = run.provenance()?;
        let mut writer = Writer::open(run.folder, provenance.clone(), self.shard_bytes)?;
        run.require_same(&provenance, writer.provenance())?;
        if !writer.was_finished() {
            room::require(
                &Checker::new(&self.processor),
                input,
                run.folder,
                self.skip_bad,
            )?;
        }

        let mut history = writer.history();
        let records = Records::new(input, &run.processor.options().limits);
        let jobs = records.map(|record| record.and_then(|row| Ok((history.of(&row)?, row))));
        let (mut report, mut first_refused) = (Report::default(), None);
        let take = |done: Result<Done>| {
            let Done { verdict, new } = done?;
            if let Some((stamp, tensors)) = new {
                writer.push(stamp, tensors)?;
            }
            report.add(&verdict, &mut progress)?;
            match verdict.outcome {
                Ok(_) => {}
                Err(row) if self.skip_bad => {
                    writer.skip(&row)?;
                    first_refused.get_or_insert(row);
                }
                Err(row) => return Err(Error::of_row(&verdict.file.path, row)),
            }
            Ok(())
        };
        let work = |job: Result<_>| job.and_then(|(past, record)| run.row(&record, past));
        pipeline::try_stream(jobs, self.processor.threads(), work, take)?;

        report.require_some(input, first_refused)?;
        if !history.is_over() {
            return Err(run.changed(Change::Input(input.label())));
        }
        // The input may have been written to while it was read.
        run.require_same(&run.provenance()?, &provenance)?;
        let names = input.files.iter().filter_map(|file| file.name.as_ref());
        writer.finish(names.map(|it| it.to_string_lossy().into()).collect())?;
        Ok(report)
    }
}

struct Run<'a> {
    encoder: &'a Encoder,
    processor: Processor,
    input: &'a Input,
    folder: &'a Path,
}

struct Done {
    verdict: Verdict,
    /// What is to be stored, unless the row is refused or stored already.
    new: Option<(Stamp, Batch)>,
}

impl Run<'_> {
    fn row(&self, record: &Record, past: Past) -> Result<Done> {
        let (origin, witness) = (record.origin, self.processor.media().map(Witness::new));
        let watched = witness
            .clone()
            .map(|witness| self.processor.with_media(witness));
        let processor = watched.as_ref().unwrap_or(&self.processor);
        let (mut tensors, mut seen) = (None, Vec::new());
        let mut attempt = || -> Result<Plan, RowError> {
            let request = [record.request()?];
            let plan = processor.plan(&request);
            seen.extend(witness.iter().flat_map(|it| it.seen_in(&request[0])));
            let plan = plan?;
            if !matches!(past, Past::Stored(_)) {
                tensors = Some(plan.encode()?);
            }
            Ok(plan)
        };
        let verdict = Verdict::new(record, attempt())?;
        let (names, pictures): (Vec<_>, Vec<_>) = seen.into_iter().unzip();
        let stamp = Stamp {
            file: record.file.number,
            origin,
            text: fingerprint(&record.text),
            pictures,
        };

        let change = match past {
            Past::Stored(old) if old.text != stamp.text => Change::Input(record.file.path.clone()),
            Past::Stored(old) => {
                let mut pairs = old.pictures.iter().zip(&stamp.pictures);
                match (pairs.position(|(old, new)| old != new), verdict.outcome) {
                    (Some(index), _) => Change::Picture {
                        name: names[index].clone(),
                        origin,
                    },
                    (None, Err(row)) => Change::NowRefused(row),
                    (None, outcome) => {
                        let verdict = Verdict { outcome, ..verdict };
                        return Ok(Done { verdict, new: None });
                    }
                }
            }
            Past::Skipped if tensors.is_some() => Change::NowAccepted(origin),
            Past::Skipped | Past::NotReached => {
                let new = tensors.map(|tensors| (stamp, tensors));
                return Ok(Done { verdict, new });
            }
        };
        Err(self.changed(change))
    }

    fn provenance(&self) -> Result<Provenance> {
        let Encoder {
            model, shard_bytes, ..
        } = self.encoder;
        Provenance::new(self.input, model, &self.processor, *shard_bytes)
    }

    fn require_same(&self, now: &Provenance, earlier: &Provenance) -> Result<()> {
        now.change_since(earlier, self.input)
            .map_or(Ok(()), |change| Err(self.changed(change)))
    }

    fn changed(&self, change: Change) -> Error {
        Error::Changed {
            folder: self.folder.into(),
            change,
        }
    }
}

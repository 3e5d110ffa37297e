//! The rows of an input by index, for a trainer that draws them in any order.

mod cache;

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::ControlFlow,
    path::{self, Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use self::cache::Cache;
use super::{
    Checker, Input, Origin, Progress, RefusedRow, Report,
    error::{Error, Result},
    input::{Format, InputFile, Record},
    provenance::{Fingerprint, fingerprint},
};
use crate::{Processor, Request};

/// Where each accepted row is, and its length. No file stays open between calls, so it can be
/// shared between threads and processes.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Rows {
    files: Vec<Source>,
    rows: Vec<Entry>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Source {
    path: PathBuf,
    /// The file itself, or its rows in the cache.
    data: PathBuf,
    format: Format,
    media_folder: PathBuf,
    /// The index of its first accepted row.
    first: usize,
}

/// The row, the line, the start and the length of its text, that text's fingerprint, and the tokens.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Entry(u64, u64, u64, usize, Fingerprint, u64);

impl Rows {
    /// Plans every row. The first that is refused ends the run, unless `skip_bad` is set.
    ///
    /// The rows of a file that cannot be read in any order are written to the folder `cache`.
    pub fn index(
        processor: &Processor,
        input: &Input,
        cache: &Path,
        skip_bad: bool,
        mut progress: impl FnMut(Progress) -> io::Result<()>,
    ) -> Result<(Self, Report)> {
        let (mut index, mut report) = (Self::default(), Report::default());
        let (mut cached, mut first_refused) = (None::<Cache>, None);
        Checker::new(processor).each_row(input, |record, verdict| {
            if record.origin.row == 1 {
                cached.take().map_or(Ok(()), Cache::finish)?;
                let open = || Cache::open(cache, &record.file, &processor.options().limits);
                cached = record.place.is_none().then(open).transpose()?;
                index.begin(record, cached.as_ref())?;
            }
            let in_cache = cached
                .as_mut()
                .map(|it| it.push(&record.text))
                .transpose()?;
            let start = in_cache.or(record.place).unwrap_or_default();
            report.add(&verdict, &mut progress)?;
            let (Origin { row, line }, text) = (record.origin, &record.text);
            match verdict.outcome {
                Ok(it) => {
                    let entry = Entry(row, line, start, text.len(), fingerprint(text), it.tokens);
                    index.rows.push(entry);
                }
                Err(row) if skip_bad => drop(first_refused.get_or_insert(row)),
                Err(row) => return Err(Error::of_row(&record.file.path, row)),
            }
            Ok(ControlFlow::Continue(()))
        })?;
        cached.map_or(Ok(()), Cache::finish)?;
        report.require_some(input, first_refused)?;
        Ok((index, report))
    }

    /// The tokens of each row.
    pub fn lengths(&self) -> impl ExactSizeIterator<Item = u64> {
        self.rows.iter().map(|&Entry(.., tokens)| tokens)
    }

    /// The file of a row, and its place there.
    pub fn origin(&self, index: usize) -> Result<(&Path, Origin)> {
        let (file, Entry(row, line, ..)) = self.find(index)?;
        Ok((&file.path, Origin { row, line }))
    }

    /// Reads a row, counted from 0 among the accepted ones.
    pub fn get(&self, index: usize) -> Result<Request> {
        let (source, Entry(row, line, start, bytes, print, _)) = self.find(index)?;
        let read = || {
            let (mut file, mut text) = (File::open(&source.data)?, Vec::with_capacity(bytes));
            file.seek(SeekFrom::Start(start))?;
            file.take(bytes as u64).read_to_end(&mut text).map(|_| text)
        };
        let (text, origin) = (
            read().map_err(Error::reading(&source.data))?,
            Origin { row, line },
        );
        if fingerprint(&text) != print {
            let problem = format!("{origin} has changed since the dataset was opened");
            return Err(Error::input(&source.data, problem));
        }
        let file = Arc::new(InputFile {
            media_folder: source.media_folder.clone(),
            ..InputFile::default()
        });
        let record = Record::new(file, origin, source.format).with_text(text);
        let refuse = |cause| Error::of_row(&source.path, RefusedRow::new(&record, cause).into());
        record.request().map_err(refuse)
    }

    fn find(&self, index: usize) -> Result<(&Source, Entry)> {
        let rows = self.rows.len();
        let entry = self
            .rows
            .get(index)
            .ok_or(Error::OutOfRange { index, rows })?;
        let begun = self.files.partition_point(|file| file.first <= index);
        Ok((&self.files[begun - 1], *entry))
    }

    fn begin(&mut self, first: &Record, cached: Option<&Cache>) -> Result<()> {
        let InputFile {
            path, media_folder, ..
        } = &*first.file;
        let data = cached.map_or(path.as_path(), Cache::path);
        self.files.push(Source {
            path: path.clone(),
            data: path::absolute(data).map_err(Error::reading(data))?,
            format: first.format,
            media_folder: media_folder.clone(),
            first: self.rows.len(),
        });
        Ok(())
    }
}

//! Copies the accepted rows of each file, in that file's format.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::Path,
};

use encoding_core::output::create_folder;
use flate2::{Compression, write::GzEncoder};

use super::Pending;
use crate::dataset::{
    error::{Error, Result},
    input::{Format, Record},
};

pub(in crate::dataset) struct Copier<'a> {
    /// The copy of an input that is one file, else the folder of the copies.
    path: &'a Path,
    /// The copies so far. Only the last is open.
    files: Vec<Pending>,
    open: Option<(usize, Box<dyn RowWriter>)>,
}

pub(super) trait RowWriter {
    fn push(&mut self, record: &Record) -> io::Result<()>;

    fn finish(self: Box<Self>) -> io::Result<()>;
}

impl<'a> Copier<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self {
            path,
            files: Vec::new(),
            open: None,
        }
    }

    /// Takes every row, so that a file with no accepted row gets its copy too.
    pub fn take(&mut self, record: &Record, is_accepted: bool) -> Result<()> {
        let number = record.file.number;
        if self.open.as_ref().is_none_or(|open| open.0 != number) {
            self.close()?;
            self.open = Some((number, self.begin(record)?));
        }
        let mut open = self.open.iter_mut().filter(|_| is_accepted);
        (open.try_for_each(|(_, writer)| writer.push(record))).map_err(Error::writing(self.path))
    }

    pub fn finish(mut self) -> Result<()> {
        self.close()?;
        self.files.into_iter().try_for_each(Pending::commit)
    }

    fn begin(&mut self, first: &Record) -> Result<Box<dyn RowWriter>> {
        let path = first.file.copy_in(self.path);
        if first.file.name.is_some() {
            for folder in [self.path].into_iter().chain(path.parent()) {
                create_folder(folder).map_err(Error::writing(folder))?;
            }
        }
        let (pending, file) = Pending::create(&path)?;
        self.files.push(pending);
        #[cfg(feature = "parquet")]
        if let Some((slab, _)) = &first.table {
            return super::table::writer(file, slab).map_err(Error::writing(&path));
        }
        let is_array = first.format == Format::Array;
        Ok(match path.extension().is_some_and(|it| it == "gz") {
            true => Text::boxed(GzEncoder::new(file, Compression::default()), is_array),
            false => Text::boxed(file, is_array),
        })
    }

    fn close(&mut self) -> Result<()> {
        let mut open = self.open.take().into_iter();
        (open.try_for_each(|(_, writer)| writer.finish())).map_err(Error::writing(self.path))
    }
}

/// JSON Lines or a JSON array.
struct Text<W> {
    out: W,
    is_array: bool,
    is_empty: bool,
}

trait Finish: Write + 'static {
    fn finish(self) -> io::Result<()>;
}

impl Finish for BufWriter<File> {
    fn finish(mut self) -> io::Result<()> {
        self.flush()
    }
}

impl Finish for GzEncoder<BufWriter<File>> {
    fn finish(self) -> io::Result<()> {
        GzEncoder::finish(self)?.flush()
    }
}

impl<W: Finish> Text<W> {
    fn boxed(out: W, is_array: bool) -> Box<dyn RowWriter> {
        Box::new(Self {
            out,
            is_array,
            is_empty: true,
        })
    }
}

impl<W: Finish> RowWriter for Text<W> {
    fn push(&mut self, record: &Record) -> io::Result<()> {
        let (before, after) = match (self.is_array, std::mem::take(&mut self.is_empty)) {
            (true, true) => ("[\n", ""),
            (true, false) => (",\n", ""),
            (false, _) => ("", "\n"),
        };
        let pieces = [
            before.as_bytes(),
            record.text.trim_ascii(),
            after.as_bytes(),
        ];
        pieces.iter().try_for_each(|it| self.out.write_all(it))
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        if self.is_array {
            writeln!(self.out, "{}]", if self.is_empty { "[" } else { "\n" })?;
        }
        self.out.finish()
    }
}

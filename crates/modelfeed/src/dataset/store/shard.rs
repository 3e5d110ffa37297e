//! Reads single rows out of one shard.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
};

use encoding_core::Batch;
use safetensors::{Dtype, tensor::Metadata};

use super::{
    ABSENT, FINGERPRINTS, INDEX_SUFFIX, ORIGIN, Stamp,
    header::{self, Header},
    index::Listed,
};
use crate::dataset::{
    Origin,
    error::{Error, Result},
};

pub(super) struct Shard {
    path: PathBuf,
    file: File,
    tensors: Metadata,
    data_start: u64,
}

/// One row's part of a tensor.
struct Piece {
    dtype: Dtype,
    shape: Vec<usize>,
    /// In the shard's data.
    bytes: Range<usize>,
}

impl Shard {
    pub fn open(path: PathBuf) -> Result<Self> {
        let file = File::open(&path).map_err(Error::reading(&path))?;
        let found = file.metadata().map_err(Error::reading(&path))?.len();
        let (tensors, data_start) = header::read(&file).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof => {
                Error::damaged(&path, format!("its header is not valid: {error}"))
            }
            _ => Error::reading(&path)(error),
        })?;
        let expected = data_start.saturating_add(tensors.data_len() as u64);
        if found != expected {
            return Err(Error::damaged(
                &path,
                format!("it has {found} bytes, not {expected}"),
            ));
        }
        Ok(Self {
            path,
            file,
            tensors,
            data_start,
        })
    }

    pub fn open_listed(folder: &Path, listed: &Listed) -> Result<Self> {
        let shard = Self::open(folder.join(&listed.file))?;
        match shard.rows()? {
            rows if rows == listed.rows => Ok(shard),
            rows => Err(Error::damaged(
                &shard.path,
                format!("it has {rows} rows, not {}", listed.rows),
            )),
        }
    }

    pub fn rows(&self) -> Result<usize> {
        let index = self.tensors.info(&format!("{ORIGIN}{INDEX_SUFFIX}"));
        let rows = index.and_then(|index| index.shape.first().copied());
        rows.filter(|&rows| rows > 0)
            .ok_or_else(|| self.invalid(ORIGIN))
    }

    /// The model's tensors, by way of a safetensors file that holds this row alone.
    pub fn tensors(&self, row: usize) -> Result<Batch> {
        let (mut header, mut places) = (Header::default(), Vec::new());
        for name in self.tensors.offset_keys() {
            if let Some(name) = name
                .strip_suffix(INDEX_SUFFIX)
                .filter(|name| !name.starts_with('_'))
                && let Some(Piece {
                    dtype,
                    shape,
                    bytes,
                }) = self.piece(name, row)?
            {
                header.push(name, dtype, shape, bytes.len());
                places.push(bytes);
            }
        }
        let mut bytes = header
            .into_bytes(0)
            .map_err(|error| Error::damaged(&self.path, error))?;
        places
            .into_iter()
            .try_for_each(|place| self.read(place, &mut bytes))?;
        Batch::from_safetensors(&bytes).map_err(|error| Error::damaged(&self.path, error))
    }

    pub fn stamp(&self, row: usize) -> Result<Stamp> {
        let numbers = |name| match self.piece(name, row)? {
            Some(Piece {
                dtype: Dtype::I64,
                bytes,
                ..
            }) => self.numbers(bytes),
            _ => Err(self.invalid(name)),
        };
        match (&numbers(ORIGIN)?[..], &numbers(FINGERPRINTS)?[..]) {
            (&[row @ 1..=i64::MAX, line @ 1..=i64::MAX], &[text, ref pictures @ ..]) => Ok(Stamp {
                origin: Origin {
                    row: row as u64,
                    line: line as u64,
                },
                text,
                pictures: pictures.into(),
            }),
            _ => Err(self.invalid(ORIGIN)),
        }
    }

    /// `None` if the row has no such tensor.
    fn piece(&self, name: &str, row: usize) -> Result<Option<Piece>> {
        let entry = self.entry(name, row).ok_or_else(|| self.invalid(name))?;
        match self.numbers(entry)?[..] {
            [ABSENT, ..] => Ok(None),
            ref entry => self
                .follow(name, entry)
                .map(Some)
                .ok_or_else(|| self.invalid(name)),
        }
    }

    /// The place of a row's entry in the index of a tensor.
    fn entry(&self, name: &str, row: usize) -> Option<Range<usize>> {
        let index = self.tensors.info(&format!("{name}{INDEX_SUFFIX}"))?;
        let (Dtype::I64, &[rows, width]) = (index.dtype, &index.shape[..]) else {
            return None;
        };
        let at = |row| index.data_offsets.0 + row * width * size_of::<i64>();
        (row < rows).then(|| at(row)..at(row + 1))
    }

    /// What an entry of the index points at, if that lies within the tensor.
    fn follow(&self, name: &str, entry: &[i64]) -> Option<Piece> {
        let tensor = self.tensors.info(name)?;
        let entry: Vec<usize> = entry
            .iter()
            .map(|&number| number.try_into().ok())
            .collect::<Option<_>>()?;
        let (&start, shape) = entry.split_first()?;
        let size = tensor.dtype.bitsize() / 8;
        let start = start
            .checked_mul(size)?
            .checked_add(tensor.data_offsets.0)?;
        let end = shape
            .iter()
            .try_fold(size, |bytes, &side| bytes.checked_mul(side))?
            .checked_add(start)?;
        (end <= tensor.data_offsets.1).then(|| Piece {
            dtype: tensor.dtype,
            shape: shape.into(),
            bytes: start..end,
        })
    }

    fn numbers(&self, place: Range<usize>) -> Result<Vec<i64>> {
        let mut bytes = Vec::new();
        self.read(place, &mut bytes)?;
        Ok(bytes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(i64::from_le_bytes)
            .collect())
    }

    fn read(&self, place: Range<usize>, out: &mut Vec<u8>) -> Result<()> {
        let mut read = || -> io::Result<()> {
            let (mut file, start) = (&self.file, out.len());
            out.try_reserve_exact(place.len())?;
            out.resize(start + place.len(), 0);
            file.seek(SeekFrom::Start(self.data_start + place.start as u64))?;
            file.read_exact(&mut out[start..])
        };
        read().map_err(Error::reading(&self.path))
    }

    fn invalid(&self, name: &str) -> Error {
        Error::damaged(
            &self.path,
            format!("{name} and its index are missing or disagree"),
        )
    }
}

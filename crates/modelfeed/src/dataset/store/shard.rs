//! Reads single rows out of one shard.

use std::{
    fmt::Display,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
};

use encoding_core::{Batch, Dtype, Tensor, safetensors_header::Header};

use super::{
    ABSENT, FILE, FINGERPRINTS, INDEX_SUFFIX, ORIGIN, Stamp, checksum::Checksum, index::Listed,
    is_for_the_model,
};
use crate::dataset::{
    Origin,
    error::{Error, Result},
};

const MASK: &str = "attention_mask";

pub(super) struct Shard {
    path: PathBuf,
    file: File,
    header: Header,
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
        let (header, data_start) = Header::read(&file).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => damaged(
                &path,
                format!("it is cut short after {found} bytes, in its header"),
            ),
            io::ErrorKind::InvalidData => {
                damaged(&path, format!("its header is not valid: {error}"))
            }
            _ => Error::reading(&path)(error),
        })?;
        let expected = data_start.saturating_add(header.data_bytes() as u64);
        if found != expected {
            let fault = if found < expected {
                "cut short"
            } else {
                "too long"
            };
            return Err(damaged(
                &path,
                format!("it is {fault}: it has {found} bytes, not {expected}"),
            ));
        }
        Ok(Self {
            path,
            file,
            header,
            data_start,
        })
    }

    pub fn open_listed(folder: &Path, listed: &Listed) -> Result<Self> {
        let shard = Self::open(folder.join(&listed.file))?;
        match shard.rows()? {
            rows if rows == listed.rows => Ok(shard),
            rows => Err(damaged(
                &shard.path,
                format!("it has {rows} rows, not {}", listed.rows),
            )),
        }
    }

    /// As [`Self::open_listed`], and reads the whole file if it has a checksum to compare.
    pub fn open_verified(folder: &Path, listed: &Listed) -> Result<Self> {
        let shard = Self::open_listed(folder, listed)?;
        if let Some(expected) = listed.crc32 {
            let mut file = &shard.file;
            let found = file.rewind().and_then(|()| Checksum::of(file));
            let found = found.map_err(Error::reading(&shard.path))?;
            if found != expected {
                let problem = format!("its CRC-32 is {found}, but the index has {expected}");
                return Err(damaged(&shard.path, problem));
            }
        }
        Ok(shard)
    }

    pub fn rows(&self) -> Result<usize> {
        let index = self.header.get(&format!("{ORIGIN}{INDEX_SUFFIX}"));
        let rows = index.and_then(|index| index.shape.first().copied());
        rows.filter(|&rows| rows > 0)
            .ok_or_else(|| self.invalid(ORIGIN))
    }

    /// The model's tensors.
    pub fn tensors(&self, row: usize) -> Result<Batch> {
        let entries = self.header.entries().iter();
        let names = entries.filter_map(|entry| entry.name.strip_suffix(INDEX_SUFFIX));
        let mut batch = Batch::new();
        for name in names.filter(|name| is_for_the_model(name)) {
            if let Some(piece) = self.piece(name, row)? {
                let bytes = self.read(piece.bytes)?;
                let tensor = Tensor::from_bytes(piece.dtype, &piece.shape, &bytes);
                batch.insert(name, tensor.ok_or_else(|| self.invalid(name))?);
            }
        }
        Ok(batch)
    }

    /// The number of a row's tokens, without padding.
    pub fn tokens(&self, row: usize) -> Result<usize> {
        let mask = self.piece(MASK, row)?.ok_or_else(|| self.invalid(MASK))?;
        Ok(self
            .numbers(mask.bytes)?
            .iter()
            .filter(|&&it| it != 0)
            .count())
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
        let has_file = self.header.get(FILE).is_some() && self.piece(FILE, row)?.is_some();
        let file = match has_file.then(|| numbers(FILE)).transpose()?.as_deref() {
            None => 0,
            Some(&[file @ 0..=i64::MAX]) => file as usize,
            Some(_) => return Err(self.invalid(FILE)),
        };
        match (&numbers(ORIGIN)?[..], &numbers(FINGERPRINTS)?[..]) {
            (&[row @ 1..=i64::MAX, line @ 0..=i64::MAX], &[text, ref pictures @ ..]) => Ok(Stamp {
                file,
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
        let index = self.header.get(&format!("{name}{INDEX_SUFFIX}"))?;
        let (Dtype::I64, &[rows, width]) = (index.dtype, &index.shape[..]) else {
            return None;
        };
        let at = |row| index.bytes.start + row * width * size_of::<i64>();
        (row < rows).then(|| at(row)..at(row + 1))
    }

    /// What an entry of the index points at, if that lies within the tensor.
    fn follow(&self, name: &str, entry: &[i64]) -> Option<Piece> {
        let tensor = self.header.get(name)?;
        let entry: Vec<usize> = entry
            .iter()
            .map(|&number| number.try_into().ok())
            .collect::<Option<_>>()?;
        let (&start, shape) = entry.split_first()?;
        let size = tensor.dtype.size();
        let start = start.checked_mul(size)?.checked_add(tensor.bytes.start)?;
        let end = shape
            .iter()
            .try_fold(size, |bytes, &side| bytes.checked_mul(side))?
            .checked_add(start)?;
        (end <= tensor.bytes.end).then(|| Piece {
            dtype: tensor.dtype,
            shape: shape.into(),
            bytes: start..end,
        })
    }

    fn numbers(&self, place: Range<usize>) -> Result<Vec<i64>> {
        let bytes = self.read(place)?;
        let numbers = bytes.as_chunks().0.iter().copied();
        Ok(numbers.map(i64::from_le_bytes).collect())
    }

    fn read(&self, place: Range<usize>) -> Result<Vec<u8>> {
        let read = || -> io::Result<_> {
            let (mut file, mut bytes) = (&self.file, Vec::new());
            bytes.try_reserve_exact(place.len())?;
            bytes.resize(place.len(), 0);
            file.seek(SeekFrom::Start(self.data_start + place.start as u64))?;
            file.read_exact(&mut bytes)?;
            Ok(bytes)
        };
        read().map_err(Error::reading(&self.path))
    }

    fn invalid(&self, name: &str) -> Error {
        damaged(
            &self.path,
            format!("{name} and its index are missing or disagree"),
        )
    }
}

fn damaged(path: &Path, problem: impl Display) -> Error {
    let remedy = "restore it from a copy, or delete it and encode the dataset again";
    Error::damaged(path, format!("{problem}; {remedy}"))
}

//! Where a video is, and the open file that a program gets of it.

use std::{
    fmt,
    fs::{self, File},
    io::{self, Seek, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use crate::{Error, error::Result};

/// Where a video is.
#[derive(Clone)]
#[non_exhaustive]
pub enum Source {
    /// A file.
    File(PathBuf),
    /// The bytes of a file. FFmpeg must seek in them, so they go to an unnamed temporary file.
    Bytes(Arc<[u8]>),
}

/// What tells that a file has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub len: u64,
    modified: Option<SystemTime>,
}

impl Source {
    /// Refuses a pipe or a device: opening one could wait for ever, and neither can be read twice.
    pub(crate) fn stamp(&self) -> Result<Stamp> {
        let (len, modified) = match self {
            Self::Bytes(bytes) => (bytes.len() as u64, None),
            Self::File(path) => match fs::metadata(path).map_err(Error::Read)? {
                file if file.is_file() => (file.len(), file.modified().ok()),
                _ => return Err(Error::Read(io::Error::other("not a regular file"))),
            },
        };
        Ok(Stamp { len, modified })
    }

    pub(crate) fn open(&self) -> Result<Input> {
        let file = match self {
            Self::File(path) => File::open(path).map_err(Error::Read),
            Self::Bytes(bytes) => tempfile::tempfile()
                .and_then(|mut file| file.write_all(bytes).map(|()| file))
                .map_err(Error::TemporaryFile),
        };
        file.map(Input)
    }
}

/// A file that one program after another can read.
#[derive(Debug)]
pub(crate) struct Input(File);

impl Input {
    pub fn rewound(&self) -> Result<File> {
        let mut file = self.0.try_clone().map_err(Error::Read)?;
        file.rewind().map_err(Error::Read)?;
        Ok(file)
    }
}

impl From<PathBuf> for Source {
    fn from(path: PathBuf) -> Self {
        Self::File(path)
    }
}

impl From<&Path> for Source {
    fn from(path: &Path) -> Self {
        Self::File(path.into())
    }
}

impl From<Vec<u8>> for Source {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes.into())
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => write!(f, "File({path:?})"),
            Self::Bytes(bytes) => write!(f, "Bytes({} of them)", bytes.len()),
        }
    }
}

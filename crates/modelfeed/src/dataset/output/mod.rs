//! The files that a check writes.

mod copy;
#[cfg(feature = "parquet")]
mod table;

use std::{
    fs::File,
    io::BufWriter,
    path::{Path, PathBuf},
};

use encoding_core::output;

pub(super) use self::copy::Copier;
use super::error::{Error, Result};

/// An [`output::Pending`] whose errors name its path.
pub(super) struct Pending {
    pub path: PathBuf,
    output: output::Pending,
}

impl Pending {
    pub fn create(path: &Path) -> Result<(Self, BufWriter<File>)> {
        let (output, file) = output::Pending::create(path).map_err(Error::writing(path))?;
        let path = path.into();
        Ok((Self { path, output }, BufWriter::new(file)))
    }

    /// To be called once its writer is flushed.
    pub fn commit(self) -> Result<()> {
        self.output.commit().map_err(Error::writing(&self.path))
    }
}

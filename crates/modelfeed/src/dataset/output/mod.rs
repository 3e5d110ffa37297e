//! The files that a check writes.

mod copy;
#[cfg(feature = "parquet")]
mod table;

use std::{
    fs::File,
    io::{self, BufWriter},
    path::{Path, PathBuf},
};

use tempfile::TempPath;

pub(super) use self::copy::Copier;
use super::error::{Error, Result};

/// A file that gets its name once it is whole, and is removed if it never is.
pub(super) struct Pending {
    pub path: PathBuf,
    /// With the file that it will replace. A pipe or a device is written as it is.
    temporary: Option<(TempPath, PathBuf)>,
}

impl Pending {
    pub fn create(path: &Path) -> Result<(Self, BufWriter<File>)> {
        let open = || -> io::Result<_> {
            // `/dev/stdout` may lead to a file that the shell has opened.
            let is_descriptor = path.starts_with("/dev") && path.is_symlink();
            if is_descriptor || path.metadata().is_ok_and(|found| !found.is_file()) {
                return Ok((File::options().append(true).open(path)?, None));
            }
            let real = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            // Opening it ourselves gives it ordinary permissions.
            let (file, temporary) = tempfile::Builder::new()
                .prefix(".modelfeed-partial-")
                .make_in(real.parent().unwrap_or(&real), |it| File::create_new(it))?
                .into_parts();
            Ok((file, Some((temporary, real))))
        };
        let (file, temporary) = open().map_err(Error::writing(path))?;
        let path = path.into();
        Ok((Self { path, temporary }, BufWriter::new(file)))
    }

    /// To be called once its writer is flushed.
    pub fn commit(self) -> Result<()> {
        let persist = |(temporary, real): (TempPath, _)| Ok(temporary.persist(real)?);
        (self.temporary.map_or(Ok(()), persist)).map_err(Error::writing(&self.path))
    }
}

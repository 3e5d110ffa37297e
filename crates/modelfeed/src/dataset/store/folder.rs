//! An output folder that one run has to itself, and in which files appear whole or not at all.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use encoding_core::output::{self, TEMPORARY};
use tempfile::NamedTempFile;

use crate::dataset::error::{Error, Result};

const LOCK: &str = ".modelfeed-lock";

pub(super) struct Folder {
    path: PathBuf,
    /// The folder itself, where `path` may be a link, if this run made it.
    made: Option<PathBuf>,
    /// The system lets go of it when the process ends, however that happens.
    _lock: File,
}

impl Folder {
    /// Makes the folder if need be, and removes the temporary files of a run that was killed.
    pub fn lock(path: &Path) -> Result<Self> {
        let is_new = !path.exists();
        let real = output::create_folder(path).map_err(Error::writing(path))?;
        let lock = File::create(path.join(LOCK)).map_err(Error::writing(path))?;
        match lock.try_lock() {
            Ok(()) if !is_unlinked(&lock) => {}
            Err(TryLockError::Error(cause)) => return Err(Error::writing(path)(cause)),
            _ => {
                return Err(Error::Busy {
                    folder: path.into(),
                });
            }
        }
        let folder = Self {
            path: path.into(),
            made: is_new.then_some(real),
            _lock: lock,
        };
        for name in folder
            .names()?
            .iter()
            .filter(|name| name.starts_with(TEMPORARY))
        {
            fs::remove_file(path.join(name)).map_err(Error::writing(path))?;
        }
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What is in the folder besides the lock.
    pub fn names(&self) -> Result<Vec<String>> {
        let name =
            |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into());
        let names = self
            .path
            .read_dir()
            .and_then(|entries| entries.map(name).collect());
        let mut names: Vec<String> = names.map_err(Error::reading(&self.path))?;
        names.retain(|name| name != LOCK);
        names.sort();
        Ok(names)
    }

    /// A file that is removed unless it is committed.
    pub fn temporary(&self) -> io::Result<NamedTempFile> {
        output::temporary_in(&self.path)
    }

    /// Names a file once its bytes are on the disk.
    pub fn commit(&self, file: NamedTempFile, name: &str) -> io::Result<()> {
        file.as_file().sync_all()?;
        file.persist(self.path.join(name))?;
        self.sync()
    }

    pub fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        fs::rename(self.path.join(from), self.path.join(to))?;
        self.sync()
    }

    /// Makes a new name outlast a power cut, so that no later one does without it.
    fn sync(&self) -> io::Result<()> {
        match cfg!(unix) {
            true => File::open(&self.path)?.sync_all(),
            false => Ok(()),
        }
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = fs::remove_file(self.path.join(LOCK));
        if let Some(made) = &self.made {
            // This fails unless the folder is empty.
            _ = fs::remove_dir(made);
        }
    }
}

/// A run that was just ending may have removed the file between our opening and locking it.
#[cfg(unix)]
fn is_unlinked(file: &File) -> bool {
    file.metadata()
        .is_ok_and(|file| std::os::unix::fs::MetadataExt::nlink(&file) == 0)
}

#[cfg(not(unix))]
fn is_unlinked(_: &File) -> bool {
    false
}

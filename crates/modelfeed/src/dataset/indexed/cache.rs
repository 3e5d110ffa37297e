//! The rows of Parquet, gzip or UTF-16, end to end in a file where any of them can be read alone.
//!
//! ```text
//! PATH-STATE.rows    named by hashes of the input's path, and of its length and date
//! PATH.lock          held by the one process that writes for that path
//! ```

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use encoding_core::output::create_folder;

use crate::{
    dataset::{
        error::{Error, Result},
        input::InputFile,
        provenance::fingerprint,
    },
    vision::Limits,
};

pub(super) struct Cache {
    path: PathBuf,
    bytes: u64,
    /// With the lock. There is none if an earlier run or another rank has written the file.
    writer: Option<(BufWriter<File>, File)>,
}

impl Cache {
    pub fn open(folder: &Path, input: &InputFile, limits: &Limits) -> Result<Self> {
        if input.bytes.is_none() {
            return Err(Error::input(&input.path, "a pipe cannot be read by index"));
        }
        let hash = |text: String| format!("{:016x}", fingerprint(text.as_bytes()));
        let names = || {
            let (path, found) = (input.path.canonicalize()?, input.path.metadata()?);
            // The limits say where an overlong row is cut.
            let cut = (limits.max_text_bytes, limits.image.max_image_bytes);
            let state = (
                found.len(),
                found.modified()?,
                cut,
                env!("CARGO_PKG_VERSION"),
            );
            Ok((hash(format!("{path:?}")), hash(format!("{state:?}"))))
        };
        let (stem, state) = names().map_err(Error::reading(&input.path))?;
        let path = folder.join(format!("{stem}-{state}.rows"));
        let writer = Self::claim(folder, &stem, &path).map_err(Error::writing(folder))?;
        Ok(Self {
            path,
            bytes: 0,
            writer,
        })
    }

    /// Waits for whoever is writing. If the file is then still missing, it is ours to write, in
    /// the place of those for earlier states of the input.
    fn claim(
        folder: &Path,
        stem: &str,
        path: &Path,
    ) -> io::Result<Option<(BufWriter<File>, File)>> {
        if path.exists() {
            return Ok(None);
        }
        create_folder(folder)?;
        let lock = File::create(folder.join(format!("{stem}.lock")))?;
        lock.lock()?;
        if path.exists() {
            return Ok(None);
        }
        for entry in folder.read_dir()? {
            let (entry, prefix) = (entry?, format!("{stem}-"));
            if entry.file_name().to_string_lossy().starts_with(&prefix) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(Some((BufWriter::new(File::create(partial(path))?), lock)))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Takes every row in order, and gives its start.
    pub fn push(&mut self, text: &[u8]) -> Result<u64> {
        let mut writer = self.writer.iter_mut();
        (writer.try_for_each(|(out, _)| out.write_all(text)))
            .map_err(Error::writing(&self.path))?;
        let start = self.bytes;
        self.bytes += text.len() as u64;
        Ok(start)
    }

    pub fn finish(mut self) -> Result<()> {
        if self.writer.is_none() {
            let found = self.path.metadata().map_err(Error::reading(&self.path))?;
            if found.len() != self.bytes {
                let (found, expected) = (found.len(), self.bytes);
                let problem = format!("this cache has {found} bytes, not {expected}; delete it");
                return Err(Error::damaged(&self.path, problem));
            }
        }
        let commit = |(out, _): &mut (BufWriter<File>, File)| {
            out.flush()?;
            out.get_ref().sync_all()?;
            fs::rename(partial(&self.path), &self.path)
        };
        (self.writer.iter_mut().try_for_each(commit)).map_err(Error::writing(&self.path))
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        if self.writer.is_some() {
            _ = fs::remove_file(partial(&self.path));
        }
    }
}

fn partial(path: &Path) -> PathBuf {
    path.with_extension("partial")
}

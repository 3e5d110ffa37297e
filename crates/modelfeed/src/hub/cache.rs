//! One repository in the cache, laid out as Python lays it out.
//!
//! ```text
//! .locks/models--OWNER--NAME/ETAG.lock    locked by whoever downloads or links that blob
//! models--OWNER--NAME/
//!     blobs/ETAG                          the content of a file
//!     snapshots/COMMIT/PATH               a relative link to a blob, or else the content itself
//!     .no_exist/COMMIT/PATH               empty: the commit has no such file
//!     refs/REVISION                       the commit
//! ```
//!
//! Whatever has content appears by a rename, so a reader needs no lock.

#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
};

use super::{
    Fault,
    names::{Name, RepoPath},
    protocol::Pointer,
    settings::Settings,
};

/// Tells backup programs to skip the cache: <https://bford.info/cachedir/>.
const TAG: &[u8] = b"Signature: 8a477f597d28d172789f06886806bc55\n";

pub(super) struct Cache<'a> {
    settings: &'a Settings,
    repository: PathBuf,
    locks: PathBuf,
}

/// The files of one commit, named from the subfolder that was asked for.
pub(super) struct Snapshot<'a> {
    cache: &'a Cache<'a>,
    pub commit: Name,
}

/// A blob that no other process writes or links until this is dropped.
pub(super) struct Blob {
    etag: Name,
    /// Whether it had to be downloaded.
    pub is_new: bool,
    _lock: File,
}

impl<'a> Cache<'a> {
    pub fn new(id: &str, settings: &'a Settings) -> Self {
        let name = format!("models--{}", id.replace('/', "--"));
        Self {
            settings,
            repository: settings.cache.join(&name),
            locks: settings.cache.join(".locks").join(name),
        }
    }

    pub fn commit_of(&self, revision: &RepoPath) -> Option<Name> {
        match revision.is_commit() {
            true => Name::new(revision.as_str()),
            false => Name::new(fs::read_to_string(self.reference(revision)).ok()?.trim()),
        }
    }

    /// A cache that cannot be written does without the record.
    pub fn record(&self, revision: &RepoPath, commit: &Name) {
        if !revision.is_commit() && self.commit_of(revision).as_ref() != Some(commit) {
            let _ = write(&self.reference(revision), commit.as_str().as_bytes());
        }
    }

    pub fn snapshot(&self, commit: Name) -> Snapshot<'_> {
        Snapshot {
            cache: self,
            commit,
        }
    }

    fn reference(&self, revision: &RepoPath) -> PathBuf {
        self.repository.join("refs").join(revision.as_str())
    }

    fn blob(&self, etag: &Name) -> PathBuf {
        self.repository.join("blobs").join(etag.as_str())
    }

    /// Takes the same `flock` as Python's `filelock`. The system frees it if its holder dies, so
    /// there is no reason to give up. It only saves a second download, so a file system that has no
    /// locks does without.
    fn lock(&self, etag: &Name) -> Result<File, Fault> {
        fs::create_dir_all(&self.locks)?;
        let path = self.locks.join(format!("{}.lock", etag.as_str()));
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path)?;
        // A group may share the cache. Only the owner of the file can say so.
        #[cfg(unix)]
        let _ = file.set_permissions(fs::Permissions::from_mode(0o664));
        let is_ours = || !matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        self.settings.waiter.until(is_ours)?;
        Ok(file)
    }
}

impl Snapshot<'_> {
    pub fn folder(&self) -> PathBuf {
        self.under("snapshots")
    }

    pub fn has(&self, file: &str) -> bool {
        self.folder().join(file).is_file()
    }

    /// Whether the file is either there or known not to exist.
    pub fn knows(&self, file: &str) -> bool {
        self.has(file) || self.under(".no_exist").join(file).is_file()
    }

    /// Without the mark, the Hub is merely asked again.
    pub fn mark_absent(&self, file: &str) {
        let path = self.under(".no_exist").join(file);
        let _ = make_parent(&path).and_then(|_| File::create(&path));
    }

    /// Waits for its turn at the blob of `file`, and calls `download` if nobody else has by then.
    pub fn store(
        &self,
        file: &str,
        pointer: &Pointer,
        download: impl FnOnce() -> Result<Vec<u8>, Fault>,
    ) -> Result<Blob, Fault> {
        let (etag, path) = (pointer.etag.clone(), self.cache.blob(&pointer.etag));
        let _lock = self.cache.lock(&etag)?;
        let fits = |found: fs::Metadata| pointer.size.is_none_or(|size| size == found.len());
        let is_new = !(self.has(file) || path.metadata().is_ok_and(fits));
        if is_new {
            write(&path, &download()?)?;
            let tag = File::create_new(self.cache.settings.cache.join("CACHEDIR.TAG"));
            let _ = tag.and_then(|mut tag| tag.write_all(TAG));
        }
        Ok(Blob {
            etag,
            is_new,
            _lock,
        })
    }

    /// Where there are no links, a blob is moved if it `was_new` to this call, and otherwise copied,
    /// since other snapshots may link to it.
    pub fn link(&self, file: &str, blob: &Blob, was_new: bool) -> io::Result<()> {
        if self.has(file) {
            return Ok(());
        }
        let (path, source) = (self.folder().join(file), self.cache.blob(&blob.etag));
        let depth = self.cache.settings.subfolder.join(file).split('/').count() + 1;
        let mut target = PathBuf::from_iter(vec![".."; depth]);
        target.extend(["blobs", blob.etag.as_str()]);
        if self.cache.settings.may_link && place(&path, |link| symlink(&target, link)).is_ok() {
            Ok(())
        } else if was_new || blob.is_new {
            make_parent(&path)?;
            // Without locks, another process may have been first.
            fs::rename(source, path).or_else(|cause| self.has(file).then_some(()).ok_or(cause))
        } else {
            write(&path, &fs::read(source)?)
        }
    }

    fn under(&self, part: &str) -> PathBuf {
        let mut path = self.cache.repository.join(part).join(self.commit.as_str());
        path.extend(Path::new(self.cache.settings.subfolder.as_str()));
        path
    }
}

/// The file gets the permissions of any new file, not the private ones of a temporary file.
fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = draft_beside(path, |draft| File::create_new(draft))?;
    draft.as_file().write_all(bytes)?;
    draft.as_file().sync_all()?;
    Ok(draft.into_temp_path().persist(path)?)
}

fn place(path: &Path, make: impl FnMut(&Path) -> io::Result<()>) -> io::Result<()> {
    Ok(draft_beside(path, make)?.into_temp_path().persist(path)?)
}

fn draft_beside<T>(
    path: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<tempfile::NamedTempFile<T>> {
    let mut names = tempfile::Builder::new();
    names
        .suffix(".incomplete")
        .make_in(make_parent(path)?, make)
}

fn make_parent(path: &Path) -> io::Result<&Path> {
    let parent = path.parent().unwrap_or(path);
    fs::create_dir_all(parent).map(|()| parent)
}

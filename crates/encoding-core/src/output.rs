//! Writes to a path that the user chose, whatever is there.
//!
//! A regular file is replaced whole or not at all. Symbolic links are followed, and stay links. A
//! pipe, a device or an open descriptor cannot be replaced, so it gets the bytes as they come.

use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind, Seek},
    path::{self, Path, PathBuf},
};

use tempfile::{NamedTempFile, TempPath};

/// How the name of every temporary file beside an output starts.
pub const TEMPORARY: &str = ".modelfeed-partial-";

/// The most links that Linux follows in one path.
const MAX_LINKS: usize = 40;

/// An output that is being written. Dropping it leaves a regular file as it was.
#[derive(Debug)]
pub struct Pending(Option<Draft>);

#[derive(Debug)]
struct Draft {
    temporary: TempPath,
    destination: PathBuf,
}

impl Pending {
    /// The output at `path`, and the file to write its bytes to.
    pub fn create(path: &Path) -> io::Result<(Self, File)> {
        let old = match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let destination = destination(path)?;
        if is_descriptor(&destination) || old.as_ref().is_some_and(|old| !old.is_file()) {
            // Appending keeps what the shell's `>>` has kept.
            let append = old.is_some_and(|old| old.is_file());
            let open = || File::options().write(true).append(append).open(path);
            let file = standard_output(path).map_or_else(open, Ok)?;
            return Ok((Self(None), file));
        }
        let beside = temporary_in(destination.parent().unwrap_or(&destination));
        let draft = match (beside, old) {
            (Ok(draft), Some(old)) => {
                inherit(draft.as_file(), &old);
                draft
            }
            (Err(error), Some(_)) if forbids_replacing(&error) => {
                File::options().write(true).open(&destination)?;
                NamedTempFile::new()?
            }
            (beside, _) => beside?,
        };
        let (file, temporary) = draft.into_parts();
        let draft = Draft {
            temporary,
            destination,
        };
        Ok((Self(Some(draft)), file))
    }

    /// Puts the bytes in their place. The caller has flushed them.
    pub fn commit(self) -> io::Result<()> {
        let Some(draft) = self.0 else {
            return Ok(());
        };
        let Err(failed) = draft.temporary.persist(&draft.destination) else {
            return Ok(());
        };
        if !forbids_replacing(&failed.error) || !draft.destination.is_file() {
            return Err(failed.error);
        }
        let mut whole = File::open(&failed.path)?;
        let mut file = File::options().write(true).open(&draft.destination)?;
        io::copy(&mut whole, &mut file)?;
        let length = file.stream_position()?;
        file.set_len(length)
    }
}

/// Writes the output at `path` in one go.
pub fn write(path: &Path, fill: impl FnOnce(File) -> io::Result<()>) -> io::Result<()> {
    let (pending, file) = Pending::create(path)?;
    fill(file)?;
    pending.commit()
}

/// Makes the folder that `path` leads to, unless it exists, and gives its own path.
pub fn create_folder(path: &Path) -> io::Result<PathBuf> {
    // A trailing slash would hide that the path is a link.
    let folder = destination(&Path::new(".").join(path.components().as_path()))?;
    match fs::create_dir_all(&folder) {
        Err(_) if folder.exists() => Err(ErrorKind::NotADirectory.into()),
        made => made.map(|()| folder),
    }
}

/// A file with the permissions of any new one, where `tempfile` alone would make it private.
pub fn temporary_in(folder: &Path) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    (builder.prefix(TEMPORARY)).make_in(folder, |path| File::create_new(path))
}

/// The absolute path at the end of the links that start at `path`. Nothing need exist there.
pub fn destination(path: &Path) -> io::Result<PathBuf> {
    let mut path = path::absolute(path)?;
    for _ in 0..=MAX_LINKS {
        if !path.is_symlink() || is_descriptor(&path) {
            return Ok(path);
        }
        path = path.with_file_name(path.read_link()?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Whether `path` is an entry of `/dev/fd`. On Linux that looks like a link to the open file, but
/// whoever opened the file would not see one that took its name.
fn is_descriptor(path: &Path) -> bool {
    let folder = path.parent().and_then(|it| it.canonicalize().ok());
    folder.is_some_and(|it| it == Path::new("/dev/fd") || it.starts_with("/proc"))
}

/// Whether a file may still be writable though no other can take its name: its folder is not ours
/// to write, or it is mounted alone into a container.
fn forbids_replacing(error: &io::Error) -> bool {
    use ErrorKind::{CrossesDevices, PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    [
        PermissionDenied,
        ReadOnlyFilesystem,
        ResourceBusy,
        CrossesDevices,
    ]
    .contains(&error.kind())
}

/// Gives `file` the owner and the permissions of the one that it replaces. Only root may give a
/// file away, and some file systems keep neither, so a failure is no error.
#[cfg(unix)]
fn inherit(file: &File, old: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    _ = fchown(file, None, Some(old.gid()));
    _ = file.set_permissions(old.permissions());
    _ = fchown(file, Some(old.uid()), None);
}

#[cfg(not(unix))]
fn inherit(_: &File, _: &Metadata) {}

/// The standard output of this process, if `path` is a name for it such as `/dev/stdout`.
///
/// Opening that path would fail for a socket, and would not move the shell's position in a file.
#[cfg(unix)]
pub fn standard_output(path: &Path) -> Option<File> {
    use std::os::{fd::AsFd, unix::fs::MetadataExt};
    destination(path).ok().filter(|it| is_descriptor(it))?;
    let out = File::from(io::stdout().as_fd().try_clone_to_owned().ok()?);
    let (ours, named) = (out.metadata().ok()?, path.metadata().ok()?);
    ((ours.dev(), ours.ino()) == (named.dev(), named.ino())).then_some(out)
}

/// No path names standard output on this system.
#[cfg(not(unix))]
pub fn standard_output(_: &Path) -> Option<File> {
    None
}

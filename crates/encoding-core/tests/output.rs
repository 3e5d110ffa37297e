//! Saving to a path that is not simply a new file.
#![cfg(unix)]

use std::{
    fs::{self, File, Permissions},
    io::{self, Read, Write},
    os::{
        fd::AsRawFd,
        unix::fs::{FileTypeExt, PermissionsExt, symlink},
    },
    path::Path,
    process::Command,
    thread,
};

use encoding_core::{Batch, BatchError, ndarray::array, output};
use tempfile::tempdir;

/// Saves a batch, and gives the bytes that should have been written.
fn save(path: impl AsRef<Path>) -> Vec<u8> {
    let (batch, mut bytes) = (Batch::from_iter([("ids", array![1_i64, 2])]), Vec::new());
    batch.save(path).unwrap();
    batch.write_safetensors(&mut bytes).unwrap();
    bytes
}

fn fail_halfway(path: &Path) {
    let written = output::write(path, |mut file| {
        file.write_all(b"half")?;
        Err(io::ErrorKind::StorageFull.into())
    });
    assert_eq!(written.unwrap_err().kind(), io::ErrorKind::StorageFull);
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
fn links_stay_and_their_target_is_replaced_whole_or_not_at_all() {
    let folder = tempdir().unwrap();
    let [first, inner, second, target] =
        ["first", "inner", "inner/second", "inner/target"].map(|it| folder.path().join(it));
    fs::create_dir(&inner).unwrap();
    symlink("inner/second", &first).unwrap();
    symlink("target", &second).unwrap();

    fail_halfway(&first);
    assert!(!target.exists());
    assert_eq!(save(&first), fs::read(&target).unwrap());

    fs::write(&target, "old").unwrap();
    let opened_before = File::open(&target).unwrap();
    fail_halfway(&first);
    assert_eq!(fs::read(&target).unwrap(), b"old");
    assert_eq!(save(&first), fs::read(&target).unwrap());
    assert_eq!(io::read_to_string(opened_before).unwrap(), "old");

    assert!(first.is_symlink() && second.is_symlink());
    assert_eq!(inner.read_dir().unwrap().count(), 2);
}

#[test]
fn a_loop_of_links_and_a_folder_are_errors() {
    let folder = tempdir().unwrap();
    let link = folder.path().join("loop");
    symlink("loop", &link).unwrap();
    for path in [&link, folder.path()] {
        let saved = Batch::new().save(path);
        assert!(matches!(saved, Err(BatchError::Write { .. })));
    }
    assert!(output::create_folder(&link).is_err());
    assert!(link.is_symlink());
}

#[test]
fn a_named_pipe_is_written_through() {
    let folder = tempdir().unwrap();
    let [pipe, link] = ["pipe", "link"].map(|it| folder.path().join(it));
    assert!(
        Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    symlink(&pipe, &link).unwrap();
    for path in [&pipe, &link] {
        let source = pipe.clone();
        let reader = thread::spawn(|| fs::read(source).unwrap());
        let expected = save(path);
        assert!(path.metadata().unwrap().file_type().is_fifo());
        assert_eq!(reader.join().unwrap(), expected);
    }
}

#[test]
fn a_descriptor_is_written_through() {
    let (mut reader, writer) = io::pipe().unwrap();
    let expected = save(format!("/dev/fd/{}", writer.as_raw_fd()));
    let mut found = vec![0; expected.len()];
    drop(writer);
    reader.read_exact(&mut found).unwrap();
    assert_eq!(found, expected);

    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(b"earlier").unwrap();
    save(format!("/dev/fd/{}", file.as_raw_fd()));
    assert_eq!(fs::read(&file).unwrap(), [b"earlier", &found[..]].concat());
}

/// A terminal stands for any device, since no fault can replace a node in `/dev/pts`.
#[cfg(target_os = "linux")]
#[test]
fn a_device_is_written_through() {
    use std::ffi::CStr;

    let mut options = File::options();
    let mut terminal = options.read(true).write(true).open("/dev/ptmx").unwrap();
    let (mut name, mut found) = ([0_u8; 64], [0; 5]);
    #[allow(unsafe_code)]
    // SAFETY: the descriptor is open, and `name` has the length that is passed with it.
    unsafe {
        let (fd, name_start) = (terminal.as_raw_fd(), name.as_mut_ptr().cast());
        assert_eq!(libc::unlockpt(fd), 0);
        assert_eq!(libc::ptsname_r(fd, name_start, name.len()), 0);
    }
    let name = CStr::from_bytes_until_nul(&name).unwrap().to_str().unwrap();
    output::write(name.as_ref(), |mut file| file.write_all(b"bytes")).unwrap();
    terminal.read_exact(&mut found).unwrap();
    assert_eq!(&found, b"bytes");
}

#[test]
fn a_replaced_file_keeps_its_permissions() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for mode in [0o600, 0o666, 0o440] {
        set_mode(file.path(), mode);
        assert_eq!(save(&file), fs::read(&file).unwrap());
        let found = file.path().metadata().unwrap().permissions().mode();
        assert_eq!(found & 0o777, mode);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_writable_file_in_a_read_only_folder_is_overwritten() {
    let folder = tempdir().unwrap();
    let [open, closed, new] = ["open", "closed", "new"].map(|it| folder.path().join(it));
    let old = "longer than the batch ".repeat(20);
    for (path, mode) in [(&open, 0o666), (&closed, 0o444)] {
        fs::write(path, &old).unwrap();
        set_mode(path, mode);
    }
    set_mode(folder.path(), 0o555);
    let as_a_user = thread::spawn(move || {
        #[allow(unsafe_code)]
        // SAFETY: it takes no pointer. It makes permissions bind this one thread if it is root's.
        unsafe {
            libc::setfsuid(65534)
        };
        fail_halfway(&open);
        assert_eq!(fs::read_to_string(&open).unwrap(), old);
        assert_eq!(save(&open), fs::read(&open).unwrap());
        for path in [closed, new] {
            let error = output::Pending::create(&path).unwrap_err();
            assert_eq!(error.kind(), io::ErrorKind::PermissionDenied);
        }
    });
    let outcome = as_a_user.join();
    set_mode(folder.path(), 0o700);
    outcome.unwrap();
}

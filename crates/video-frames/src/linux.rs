//! Two system calls that the standard library does not wrap.
#![allow(unsafe_code)]

use std::{
    io,
    os::{fd::AsRawFd, unix::process::CommandExt},
    process::{self, ChildStdout, Command},
};

/// Has the kernel kill the child if this process ends with no chance to do so, as on a signal.
pub(crate) fn die_with_parent(command: &mut Command) {
    let parent = process::id();
    let tie = move || {
        // SAFETY: the call takes two integers and touches no memory.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) };
        match std::os::unix::process::parent_id() == parent {
            true => Ok(()),
            false => Err(io::ErrorKind::Interrupted.into()),
        }
    };
    // SAFETY: between `fork` and `exec` the closure makes two system calls, and takes no lock and
    // no memory.
    unsafe { command.pre_exec(tie) };
}

/// Lets a frame pass in a few reads, and not a hundred. If the kernel refuses, nothing changes.
pub(crate) fn widen(pipe: &ChildStdout) {
    // SAFETY: the descriptor is open, and the call touches no memory.
    unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETPIPE_SZ, 1 << 20) };
}

//! Refuses a job whose shards plainly cannot fit the disk, before any is written.

use std::{ops::ControlFlow, path::Path};

use super::{
    Checker, Input,
    error::{Error, Result},
};

/// The rows that are planned before their size is taken for that of the rest.
const SAMPLE_ROWS: u64 = 1000;
/// How many times over the shards must then fit, for the planning to stop.
const MARGIN: f64 = 4.0;

/// Plans rows until they are known not to fit, or seem to fit with ease. So a refusal rests on
/// exact sizes, and an ordinary job plans few rows twice. A pipe cannot be looked ahead in.
pub(super) fn require(
    checker: &Checker,
    input: &Input,
    folder: &Path,
    skip_bad: bool,
) -> Result<()> {
    let (Some(free), Some(_)) = (free_bytes(folder), input.bytes()) else {
        return Ok(());
    };
    let (mut rows, mut bytes, mut expected) = (0, 0u64, 0.0);
    // What is wrong with the input is for the run itself to report, after the rows before it.
    _ = checker.each_row(input, |record, verdict| {
        rows += 1;
        bytes = bytes.saturating_add(verdict.stored_bytes());
        expected = bytes as f64 / record.share_read.unwrap_or(1.0);
        let fits_with_ease = rows >= SAMPLE_ROWS && expected * MARGIN < free as f64;
        let would_stop = verdict.outcome.is_err() && !skip_bad;
        Ok(match bytes > free || fits_with_ease || would_stop {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        })
    });
    match bytes > free {
        true => Err(Error::NoRoom {
            folder: folder.into(),
            rows,
            bytes,
            free,
        }),
        false => Ok(()),
    }
}

/// What the disk has free, and what the folder holds of an earlier run.
fn free_bytes(folder: &Path) -> Option<u64> {
    let entries = folder.read_dir().ok()?.flatten();
    let held = entries.filter_map(|entry| Some(entry.metadata().ok()?.len()));
    // A file system that does not know its size says that it has none.
    let disk = fs4::statvfs(folder)
        .ok()
        .filter(|it| it.total_space() > 0)?;
    Some(held.fold(disk.available_space(), u64::saturating_add))
}

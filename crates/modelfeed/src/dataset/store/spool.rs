//! Values that arrive row by row and leave column by column, in bounded memory.

use std::{
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
    mem,
    ops::Range,
};

use encoding_core::Tensor;
use tempfile::NamedTempFile;

/// The most values that are kept in memory, over all columns.
pub(super) const MAX_HELD_BYTES: usize = 4 << 20;

/// A queue of bytes for each column, whose older part is in one scratch file that all share.
pub(super) struct Spool {
    queues: Vec<Queue>,
    held_bytes: usize,
    scratch: BufWriter<NamedTempFile>,
    scratch_bytes: u64,
}

#[derive(Default)]
struct Queue {
    /// Places in the scratch file.
    spilled: Vec<Range<u64>>,
    /// What follows them.
    held: Vec<u8>,
}

impl Spool {
    pub fn new(scratch: NamedTempFile) -> Self {
        Self {
            queues: Vec::new(),
            held_bytes: 0,
            scratch: BufWriter::new(scratch),
            scratch_bytes: 0,
        }
    }

    /// Whether so many more bytes can be pushed without a write to the scratch file.
    pub fn can_hold(&self, bytes: usize) -> bool {
        self.held_bytes + bytes <= MAX_HELD_BYTES
    }

    pub fn push(&mut self, column: usize, tensor: &Tensor) -> io::Result<()> {
        if column >= self.queues.len() {
            self.queues.resize_with(column + 1, Queue::default);
        }
        let bytes = tensor.byte_len();
        if !self.can_hold(bytes) {
            self.spill_held()?;
        }
        if self.can_hold(bytes) {
            self.held_bytes += bytes;
            tensor.write_bytes(&mut self.queues[column].held)
        } else {
            tensor.write_bytes(&mut self.scratch)?;
            self.note_spilled(column, bytes);
            Ok(())
        }
    }

    /// Moves all that a column has been given to `out`.
    pub fn drain(&mut self, column: usize, out: &mut impl Write) -> io::Result<()> {
        let queue = self.queues.get_mut(column).map(mem::take);
        let Queue { spilled, held } = queue.unwrap_or_default();
        self.scratch.flush()?;
        let mut scratch = self.scratch.get_ref().as_file();
        for place in spilled {
            scratch.seek(SeekFrom::Start(place.start))?;
            let bytes = place.end - place.start;
            if io::copy(&mut scratch.take(bytes), out)? < bytes {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        scratch.seek(SeekFrom::End(0))?;
        self.held_bytes -= held.len();
        out.write_all(&held)
    }

    fn spill_held(&mut self) -> io::Result<()> {
        for column in 0..self.queues.len() {
            let held = mem::take(&mut self.queues[column].held);
            if !held.is_empty() {
                self.scratch.write_all(&held)?;
                self.note_spilled(column, held.len());
            }
        }
        self.held_bytes = 0;
        Ok(())
    }

    fn note_spilled(&mut self, column: usize, bytes: usize) {
        let start = self.scratch_bytes;
        self.scratch_bytes += bytes as u64;
        self.queues[column].spilled.push(start..self.scratch_bytes);
    }
}

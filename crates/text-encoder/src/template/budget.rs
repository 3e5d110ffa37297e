//! Bounds the time, the memory and the stack that one rendering takes.

use std::cell::Cell;

use super::fault::{Cause, Fault, Result, broken};

/// The bytes read or written that make a step.
const STEP_BYTES: u64 = 64;
/// How many expressions, blocks and values may be entered at once. An unoptimised build then still
/// fits the 2 MiB stack of a thread.
const MAX_RECURSION: u32 = 400;

pub(super) struct Budget {
    /// What is left, in bytes.
    left: Cell<u64>,
    recursion: Cell<u32>,
}

impl Budget {
    pub fn new(steps: u64) -> Self {
        Self {
            left: steps.saturating_mul(STEP_BYTES).into(),
            recursion: 0.into(),
        }
    }

    pub fn grant(&self, steps: u64) {
        self.left.set(
            self.left
                .get()
                .saturating_add(steps.saturating_mul(STEP_BYTES)),
        );
    }

    pub fn steps(&self, steps: usize) -> Result<()> {
        self.bytes(steps.saturating_mul(STEP_BYTES as usize))
    }

    pub fn bytes(&self, bytes: usize) -> Result<()> {
        // A size that saturated can never be allocated, however large the budget.
        let left = self
            .left
            .get()
            .checked_sub(bytes as u64)
            .filter(|_| bytes <= isize::MAX as usize);
        self.left
            .set(left.ok_or_else(|| Fault::new(Cause::OutOfSteps))?);
        Ok(())
    }

    /// Pays for going through `text` character by character, which is slower than copying it.
    pub fn scan(&self, text: &str) -> Result<()> {
        self.bytes(text.len().saturating_mul(4))
    }

    /// Takes a step, and one level of recursion until the result is dropped.
    pub fn enter(&self) -> Result<Level<'_>> {
        self.steps(1)?;
        if self.recursion.get() == MAX_RECURSION {
            return broken("the recursion limit was passed");
        }
        self.recursion.set(self.recursion.get() + 1);
        Ok(Level(&self.recursion))
    }
}

pub(super) struct Level<'a>(&'a Cell<u32>);

impl Drop for Level<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() - 1);
    }
}

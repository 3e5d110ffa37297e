//! Memory that is written without being cleared first, and that nothing can read before.

use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::with_room;
use crate::{Element, Error};

/// A part of a buffer, to be written once from front to back.
pub struct Blank<'a, T> {
    rest: &'a mut [MaybeUninit<T>],
    written: usize,
    /// The count of a new buffer's written values, which `written` is added to at the end.
    tally: Option<&'a AtomicUsize>,
}

/// A new buffer of `len` values, from `write`. The outer error is that of the allocation.
///
/// # Panics
///
/// If `write` succeeds and has left a value out.
pub fn written<T: Element, E>(
    len: usize,
    write: impl FnOnce(Blank<T>) -> Result<(), E>,
) -> Result<Result<Vec<T>, E>, Error> {
    written_over(Vec::new(), len, write)
}

/// As [`written`], in the memory of `values` if that has the room. Nothing that it held stays
/// readable: the result has only what `write` wrote, and after an error it is freed.
pub fn written_over<T: Element, E>(
    mut values: Vec<T>,
    len: usize,
    write: impl FnOnce(Blank<T>) -> Result<(), E>,
) -> Result<Result<Vec<T>, E>, Error> {
    values.clear();
    if values.capacity() < len {
        values = with_room(len)?;
        #[cfg(all(target_os = "linux", not(miri)))]
        super::advise_huge_pages(values.as_mut_ptr().cast(), len * size_of::<T>());
    }
    let tally = AtomicUsize::new(0);
    let outcome = write(Blank {
        rest: &mut values.spare_capacity_mut()[..len],
        written: 0,
        tally: Some(&tally),
    });
    Ok(outcome.map(|()| {
        assert_eq!(tally.into_inner(), len, "every value must be written");
        // SAFETY: a value is counted only after it was written, and once, since it then belongs to
        // no blank any more. So all `len` of them are written.
        unsafe { values.set_len(len) };
        values
    }))
}

impl<'a, T: Element> From<&'a mut [T]> for Blank<'a, T> {
    fn from(values: &'a mut [T]) -> Self {
        Self {
            // SAFETY: the layouts are the same, and a blank writes nothing but values of `T`.
            rest: unsafe { &mut *(ptr::from_mut(values) as *mut [MaybeUninit<T>]) },
            written: 0,
            tally: None,
        }
    }
}

impl<'a, T: Element> Blank<'a, T> {
    /// Takes the next `len` values away, to be written apart.
    pub fn split_off(&mut self, len: usize) -> Self {
        Self {
            rest: self.front(len),
            written: 0,
            tally: self.tally,
        }
    }

    /// Makes zeros of what is left.
    pub fn clear(mut self) {
        let zero = MaybeUninit::new(T::default());
        // SAFETY: `fill` writes every value.
        unsafe { self.push_with(self.len(), |out| out.fill(zero)) };
    }

    pub(crate) fn len(&self) -> usize {
        self.rest.len()
    }

    /// Writes the next values.
    pub fn push(&mut self, values: &[T]) {
        // SAFETY: `copy` writes every value of a slice as long as `values`.
        unsafe { self.push_with(values.len(), |out| copy(values, out)) };
    }

    /// Has `write` make the next `len` values, and returns them.
    ///
    /// # Safety
    ///
    /// `write` must give each a value of `T`, and put nothing else there at any time.
    pub(crate) unsafe fn push_with(
        &mut self,
        len: usize,
        write: impl FnOnce(&mut [MaybeUninit<T>]),
    ) -> &'a [T] {
        let front = self.front(len);
        write(front);
        self.written += len;
        // SAFETY: the layouts are the same, and the caller promises that all are written.
        unsafe { &*(ptr::from_ref(front) as *const [T]) }
    }

    fn front(&mut self, len: usize) -> &'a mut [MaybeUninit<T>] {
        let front = self.rest.split_off_mut(..len);
        front.expect("a buffer is as long as what is written to it")
    }
}

impl<T> Drop for Blank<'_, T> {
    fn drop(&mut self) {
        if let Some(tally) = self.tally {
            tally.fetch_add(self.written, Relaxed);
        }
    }
}

/// Copies `values` to `out`, which is as long.
pub(crate) fn copy<T: Copy>(values: &[T], out: &mut [MaybeUninit<T>]) {
    // SAFETY: the layouts are the same, and the slice is only read.
    out.copy_from_slice(unsafe { &*(ptr::from_ref(values) as *const [MaybeUninit<T>]) });
}

#[cfg(test)]
mod tests {
    use std::mem;

    use super::*;

    fn four(write: impl FnOnce(Blank<u8>)) -> Vec<u8> {
        let write = |blank: Blank<u8>| {
            write(blank);
            Ok::<_, ()>(())
        };
        written(4, write).unwrap().unwrap()
    }

    #[test]
    fn parts_may_be_written_in_any_order() {
        let values = four(|mut rest| {
            let mut first = rest.split_off(2);
            rest.push(&[3]);
            rest.clear();
            first.push(&[1, 2]);
        });
        assert_eq!(values, [1, 2, 3, 0]);
    }

    #[test]
    fn a_used_buffer_keeps_its_memory_and_none_of_its_values() {
        let used = vec![9_u8; 6];
        let start = used.as_ptr();
        let write = |mut blank: Blank<u8>| {
            blank.push(&[1, 2]);
            blank.clear();
            Ok::<_, ()>(())
        };
        let values = written_over(used, 4, write).unwrap().unwrap();
        assert_eq!((values.as_ptr(), &values[..]), (start, &[1, 2, 0, 0][..]));
    }

    #[test]
    #[should_panic = "every value must be written"]
    fn a_buffer_with_a_gap_is_not_handed_out() {
        four(|mut blank| blank.push(&[1, 2, 3]));
    }

    #[test]
    #[should_panic = "every value must be written"]
    fn a_forgotten_part_is_a_gap() {
        four(|mut blank| {
            mem::forget(blank.split_off(1));
            blank.clear();
        });
    }
}

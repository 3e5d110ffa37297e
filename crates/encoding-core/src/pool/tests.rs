//! There is one pool in a process, so these tests take turns.

use std::sync::{Barrier, PoisonError};
use std::{panic, thread};

use ndarray::Array1;

use super::*;
use crate::Batch;

const MIB: usize = 1 << 20;

/// The turn of one test, with a new pool of this many MiB that has been asked for bytes.
fn pool_of(mib: usize) -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    with_shelf(|shelf, _| *shelf = Shelf::new());
    set_limit(mib * MIB);
    take::<u8>(MIB);
    turn
}

fn array(mib: usize) -> Array1<u8> {
    Array1::zeros(mib * MIB)
}

fn give(sizes: &[usize]) {
    sizes.iter().for_each(|&mib| recycle(array(mib)));
}

#[test]
fn a_dropped_batch_leaves_its_buffer_empty_to_the_next_output() {
    let _turn = pool_of(8);
    let pixels = array(2);
    let start = pixels.as_ptr();
    drop(Batch::from_iter([("pixels", pixels)]));
    assert_eq!(held(), 2 * MIB);
    let values = take::<u8>(2 * MIB);
    assert_eq!((values.as_ptr(), values.len(), held()), (start, 0, 0));
}

#[test]
fn what_is_taken_out_of_a_batch_is_the_callers() {
    let _turn = pool_of(8);
    let mut batch = Batch::from_iter([("a", array(1)), ("b", array(2))]);
    let removed = batch.remove("a").unwrap();
    let rest = Vec::from_iter(batch);
    assert_eq!((rest.len(), held()), (1, 0));
    recycle(removed);
    assert_eq!(held(), MIB);
}

#[test]
fn an_output_gets_the_smallest_buffer_of_up_to_twice_its_size() {
    let _turn = pool_of(64);
    // In MiB: what is held, what is asked for, the room that comes, and what is left.
    let cases: [(&[usize], _, _, _); 6] = [
        (&[4], 4, 4, 0),
        (&[8], 4, 8, 0),
        (&[9], 4, 0, 9),
        (&[7, 5, 6, 3], 4, 5, 16),
        (&[1], 4, 0, 1),
        (&[2, 3, 1], 4, 0, 3),
    ];
    for (sizes, asked, room, left) in cases {
        set_limit(0);
        set_limit(64 * MIB);
        give(sizes);
        let found = take::<u8>(asked * MIB).capacity();
        assert_eq!((found / MIB, held() / MIB), (room, left), "{sizes:?}");
    }
}

#[test]
fn a_buffer_goes_only_to_its_own_element_type() {
    let _turn = pool_of(8);
    give(&[4]);
    assert_eq!((take::<f32>(MIB).capacity(), held()), (0, 4 * MIB));
}

#[test]
fn what_no_output_could_use_is_not_kept() {
    let _turn = pool_of(8);
    recycle(Array1::<u8>::zeros(MIB - 1));
    recycle(Array1::<f32>::zeros(MIB));
    assert_eq!(held(), 0);
}

#[test]
fn the_oldest_buffers_make_room_and_one_over_the_limit_displaces_none() {
    let _turn = pool_of(8);
    give(&[3, 1, 4]);
    assert_eq!(held(), 8 * MIB);
    give(&[2, 9]);
    assert_eq!(held(), 7 * MIB);
    set_limit(6 * MIB);
    assert_eq!(held(), 6 * MIB);
}

#[test]
fn switching_off_frees_all_and_keeps_nothing() {
    let _turn = pool_of(8);
    give(&[1, 2]);
    set_limit(0);
    assert_eq!((limit(), held()), (0, 0));
    give(&[1]);
    assert_eq!(held(), 0);
}

/// Whether `check` holds in a child of `fork`. One that hangs is killed, and so fails.
#[allow(unsafe_code)]
fn holds_in_a_child(check: fn() -> bool) -> bool {
    // SAFETY: the child uses only the pool and the allocator, which libc keeps whole across a fork,
    // and never returns. `status` outlives the call that writes it.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(60);
            libc::_exit((!panic::catch_unwind(check).unwrap_or(false)).into());
        }
        let mut status = -1;
        child > 0 && libc::waitpid(child, &mut status, 0) == child && status == 0
    }
}

#[test]
fn a_child_starts_with_an_empty_pool_of_its_own() {
    let _turn = pool_of(8);
    give(&[2]);
    assert!(holds_in_a_child(|| {
        let inherited = take::<u8>(2 * MIB).capacity();
        give(&[3]);
        (inherited, held(), limit()) == (0, 3 * MIB, 8 * MIB)
    }));
    assert_eq!(held(), 2 * MIB);
}

#[test]
fn a_child_does_not_wait_for_a_thread_that_held_the_lock_at_the_fork() {
    let _turn = pool_of(8);
    let (locked, forked) = (Barrier::new(2), Barrier::new(2));
    thread::scope(|scope| {
        scope.spawn(|| with_shelf(|_, _| [locked.wait(), forked.wait()]));
        locked.wait();
        let survived = holds_in_a_child(|| {
            give(&[2]);
            let room = take::<u8>(2 * MIB).capacity();
            set_limit(0);
            (room, held(), limit()) == (0, 0, 0)
        });
        forked.wait();
        assert!(survived);
    });
}

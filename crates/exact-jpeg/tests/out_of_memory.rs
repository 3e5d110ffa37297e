//! An allocation that fails is an error, not an abort. The allocator is global, hence this file.

#![allow(unsafe_code)]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    ptr,
};

use exact_jpeg::{Decoder, Error};

const MOST_BYTES: usize = 16 << 20;

struct Stingy;

// SAFETY: every request either goes to the system's allocator unchanged, or fails.
unsafe impl GlobalAlloc for Stingy {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match layout.size() {
            // SAFETY: the caller's promises about `layout` are those that `System` needs.
            ..=MOST_BYTES => unsafe { System.alloc(layout) },
            _ => ptr::null_mut(),
        }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: `memory` came from `System`, with this layout.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Stingy = Stingy;

/// The errors of small files whose headers say 4500x4500, with `padding` bytes added to each.
fn errors(padding: usize) -> [Option<Error>; 3] {
    [
        (&include_bytes!("fixtures/files/baseline.jpg")[..], 0xC0),
        (include_bytes!("fixtures/files/progressive.jpg"), 0xC2),
        (include_bytes!("fixtures/files/lossless-1.jpg"), 0xC3),
    ]
    .map(|(file, frame_marker)| {
        let mut file = [file, &vec![0; padding]].concat();
        let frame = file
            .windows(2)
            .position(|pair| pair == [0xFF, frame_marker]);
        let height_and_width = &mut file[frame.unwrap() + 5..][..4];
        height_and_width.copy_from_slice([4500u16.to_be_bytes(); 2].as_flattened());
        Decoder::new(&file).and_then(|file| file.pixels()).err()
    })
}

#[test]
fn an_image_too_large_for_memory_is_refused() {
    for error in errors(8 << 20) {
        assert!(
            matches!(error, Some(Error::OutOfMemory { bytes }) if bytes > MOST_BYTES as u64),
            "{error:?}"
        );
    }
}

#[test]
fn a_file_too_short_for_its_size_takes_no_memory() {
    assert_eq!(errors(0), [const { Some(Error::Truncated) }; 3]);
}

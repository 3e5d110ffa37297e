//! The C encoder.

#![allow(unsafe_code)]

use std::{
    ffi::{c_int, c_uint, c_ulong},
    ptr, slice,
};

use crate::{Entropy, Quantisers, Recipe, Space, message::Message, script::Scan};

#[repr(C)]
struct Settings<'a> {
    width: u32,
    height: u32,
    space: Space,
    channels: c_int,
    sampling: [[u8; 2]; 4],
    quality: c_int,
    quantisers: Option<&'a [[c_uint; 64]; 4]>,
    scans: *const Scan,
    scan_count: c_int,
    restart_interval: u16,
    optimise: bool,
    arithmetic: bool,
    samples: *const u8,
}

#[repr(C)]
struct Written {
    bytes: *mut u8,
    length: c_ulong,
    message: Message,
}

unsafe extern "C" {
    fn oracle_encode(settings: &Settings, written: &mut Written);
    fn oracle_make_progressive(file: *const u8, length: usize, written: &mut Written);
    fn free(bytes: *mut std::ffi::c_void);
}

impl Recipe {
    /// The file.
    ///
    /// # Panics
    /// If the library refuses the recipe.
    pub fn encode(&self) -> Vec<u8> {
        let mut random = fastrand::Rng::with_seed(self.seed);
        let channels = self.space.channels();
        let scans = self.script.scans(&self.sampling[..channels], &mut random);
        let (quality, quantisers) = match self.quantisers {
            Quantisers::Quality(quality) => (quality, None),
            Quantisers::UpTo(largest) => {
                let table = |_| [(); 64].map(|()| random.u16(1..=largest).into());
                (100, Some([(); 4].map(table)))
            }
        };
        let samples = self
            .content
            .draw(self.width, self.height, channels, &mut random);
        let settings = Settings {
            width: self.width,
            height: self.height,
            space: self.space,
            channels: channels as c_int,
            sampling: self.sampling,
            quality: quality.into(),
            quantisers: quantisers.as_ref(),
            scans: scans.as_ptr(),
            scan_count: scans.len() as c_int,
            restart_interval: self.restart_interval,
            optimise: self.entropy == Entropy::OptimisedHuffman,
            arithmetic: self.entropy == Entropy::Arithmetic,
            samples: samples.as_ptr(),
        };
        // SAFETY: `scans` and `samples` outlive the call, and have the sizes that `settings` gives.
        collect(|written| unsafe { oracle_encode(&settings, written) })
    }
}

/// The same coefficients in the library's usual progressive scans, as from `jpegtran -progressive`.
///
/// # Panics
/// If the library refuses the file.
pub fn make_progressive(file: &[u8]) -> Vec<u8> {
    // SAFETY: the shim reads only within `file`, and keeps no pointer.
    collect(|written| unsafe { oracle_make_progressive(file.as_ptr(), file.len(), written) })
}

/// Takes over the file that a function of the shim writes.
fn collect(write: impl FnOnce(&mut Written)) -> Vec<u8> {
    let mut written = Written {
        bytes: ptr::null_mut(),
        length: 0,
        message: Message::default(),
    };
    write(&mut written);
    let message = written.message.text();
    assert!(message.is_empty(), "libjpeg-turbo: {message}");
    // SAFETY: without a message, these are `length` written bytes from `malloc`, and ours alone.
    unsafe {
        let file = slice::from_raw_parts(written.bytes, written.length as usize).to_vec();
        free(written.bytes.cast());
        file
    }
}

//! Any bytes as a JPEG: every backend of `exact-jpeg` agrees with the C libjpeg-turbo.

#![no_main]

use std::{env, fs};

use jpeg_oracle::{Limits, Strips, Verdict, check, marker, segments};
use libfuzzer_sys::fuzz_target;

const SHORT: Limits = Limits {
    max_pixels: 1 << 14,
    max_scans: 100,
};
/// Under the sanitizer, decoding many more pixels with every backend would pass for a hang.
const LONG: Limits = Limits {
    max_pixels: 1 << 19,
    max_scans: 1,
};
/// Enough for several streams, and for the decoder's window on the data to slide twice.
const LONG_SCAN_BYTES: usize = 80 << 10;

/// Repeats the data of the first scan, and makes the image taller to match. Nearly any bits are
/// Huffman codes, so the joins decode too.
fn stretch(file: &[u8]) -> Option<Vec<u8>> {
    let frame = segments(file).find(|segment| marker::FRAMES.contains(&segment.marker))?;
    let scan = segments(file).find(|segment| segment.marker == marker::SOS)?;
    let (header, data) = (&file[..scan.data.start], &file[scan.data]);
    let copies = LONG_SCAN_BYTES.checked_div(data.len())? + 1;

    let mut long = [header, &data.repeat(copies), &[0xFF, marker::EOI]].concat();
    let height = long.get_mut(frame.body)?.get_mut(1..)?.first_chunk_mut()?;
    // A little short of all, since a join can swallow blocks.
    let taller = usize::from(u16::from_be_bytes(*height)) * copies * 7 / 8;
    *height = u16::try_from(taller).ok()?.to_be_bytes();
    Some(long)
}

fn hold(file: &[u8], limits: Limits, strips: Strips) {
    if let Err(why) = check(file, &Verdict::of(file, limits), limits, strips) {
        let path = env::temp_dir().join("jpeg-disagreement.jpg");
        fs::write(&path, file).unwrap();
        panic!("{why}; see {}", path.display());
    }
}

fuzz_target!(|file: &[u8]| {
    let hash = crc32fast::hash(file);
    let strips = Strips(hash.into());
    hold(file, SHORT, strips);
    if hash.is_multiple_of(64)
        && let Some(long) = stretch(file)
    {
        hold(&long, LONG, strips);
    }
});

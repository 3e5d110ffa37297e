//! Any bytes as an image: the probe and the decoder agree, and no panic reaches the caller.

#![no_main]

use libfuzzer_sys::fuzz_target;
use modelfeed_fuzz::{check_image, let_dependencies_panic};

/// A mutation would hardly ever get a PNG's header or palette past its checksum.
fn mend_checksums(png: &mut [u8]) -> Option<()> {
    let mut rest = png.get_mut(8..)?;
    loop {
        let len = u32::from_be_bytes(*rest.first_chunk()?) as usize;
        let (chunk, after) = rest.split_at_mut_checked(len + 12)?;
        let (body, checksum) = chunk[4..].split_last_chunk_mut()?;
        *checksum = crc32fast::hash(body).to_be_bytes();
        rest = after;
    }
}

fuzz_target!(init: let_dependencies_panic(), |bytes: &[u8]| {
    let mut bytes = bytes.to_vec();
    if bytes.starts_with(b"\x89PNG") {
        mend_checksums(&mut bytes);
    }
    check_image(&bytes);
});

//! The law of an image file.

use std::io::{BufReader, Cursor};

use pixel_ops::{Alpha, Image, Limits, decode, probe_reader};

/// Decodes a file, and checks that the probe foretells its size or gives the same error.
pub fn check_image(bytes: &[u8]) -> Option<Image<'static>> {
    let mut limits = Limits::default();
    limits.max_image_pixels = 1 << 16;
    limits.max_metadata_bytes = 1 << 20;
    let alpha = [Alpha::White, Alpha::Drop][bytes.len() % 2];

    let reader = BufReader::with_capacity(61, Cursor::new(bytes));
    let image = decode(bytes, alpha, &limits);
    match (probe_reader(reader, &limits), &image) {
        (Ok(header), Ok(image)) => assert_eq!(header.size, image.size()),
        (Err(early), _) => assert_eq!(early.to_string(), image.as_ref().unwrap_err().to_string()),
        // Damage among the pixels.
        (Ok(_), Err(_)) => {}
    }
    image.ok()
}

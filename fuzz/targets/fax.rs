//! Any bytes as the strip of a fax TIFF. The order of the bits changes nothing, and what is read can
//! be written by another encoder and read again.

#![no_main]

use fax::{Color, VecWriter, encoder::Encoder};
use libfuzzer_sys::fuzz_target;
use modelfeed_fuzz::check_image;

/// The values of the tags Compression and T4Options.
const CODINGS: [[u32; 2]; 4] = [[2, 0], [3, 0], [3, 1], GROUP_4];
const GROUP_4: [u32; 2] = [4, 0];

fn tiff([width, height]: [u32; 2], coding: [u32; 2], fill_order: u32, strip: &[u8]) -> Vec<u8> {
    let tags = [
        (256, width),
        (257, height),
        (259, coding[0]),
        (266, fill_order),
        (273, 8 + 2 + 7 * 12 + 4),
        (279, strip.len() as u32),
        (292, coding[1]),
    ];
    // Each tag has one value of type 4, which is 32 bits.
    let words = tags.map(|(tag, value)| [tag | 4 << 16, 1, value].map(u32::to_le_bytes));
    let directory = words.as_flattened().as_flattened();
    [b"II*\0\x08\0\0\0\x07\0", directory, &[0; 4], strip].concat()
}

fuzz_target!(|bytes: &[u8]| {
    let &[coding, low, high, rows, ref strip @ ..] = bytes else {
        return;
    };
    let width = 1 + u16::from_le_bytes([low, high]) % 4096;
    let size = [width.into(), 1 + u32::from(rows % 16)];
    let coding = CODINGS[usize::from(coding) % CODINGS.len()];

    let image = check_image(&tiff(size, coding, 1, strip));
    let reversed = Vec::from_iter(strip.iter().map(|byte| byte.reverse_bits()));
    assert_eq!(check_image(&tiff(size, coding, 2, &reversed)), image);

    let Some(image) = image else { return };
    let mut encoder = Encoder::new(VecWriter::new());
    for row in image.as_bytes().chunks(3 * usize::from(width)) {
        let colours = row.iter().step_by(3).map(|&level| match level {
            0 => Color::Black,
            _ => Color::White,
        });
        encoder.encode_line(colours, width).unwrap();
    }
    let strip = encoder.finish().unwrap().finish();
    assert_eq!(check_image(&tiff(size, GROUP_4, 1, &strip)), Some(image));
});

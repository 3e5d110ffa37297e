//! Each cause of refusal gives its own error.

mod common;

use exact_jpeg::{Decoder, Error, Options};

use crate::common::{jpeg, on_each_backend};

const BASELINE_FRAME: u8 = 0xC0;
const HUFFMAN_TABLES: u8 = 0xC4;
const SCAN: u8 = 0xDA;
const END: [u8; 2] = [0xFF, 0xD9];

fn decode(file: &[u8], options: &Options) -> Result<(), Error> {
    Decoder::with_options(file, options)?.pixels().map(drop)
}

/// The offsets of a marker's `FF`.
fn places(file: &[u8], marker: u8) -> impl Iterator<Item = usize> {
    (0..file.len()).filter(move |&at| file[at..].starts_with(&[0xFF, marker]))
}

fn closed_at(file: &[u8], len: usize) -> Vec<u8> {
    [&file[..len], &END].concat()
}

/// Decodes the baseline file with other bytes at an offset from its first such marker.
fn decode_patched(marker: u8, offset: usize, bytes: &[u8]) -> Result<(), Error> {
    let mut file = jpeg("baseline");
    let at = places(&file, marker).next().unwrap() + offset;
    file[at..][..bytes.len()].copy_from_slice(bytes);
    decode(&file, &Options::default())
}

#[test]
fn a_cut_anywhere_before_the_end_of_the_data_is_truncation() {
    for name in [
        "baseline",
        "restarts",
        "several-scans",
        "grey-progressive",
        "arithmetic",
        "arithmetic-restarts",
        "arithmetic-progressive",
        "lossless-restarts",
    ] {
        let file = jpeg(name);
        for len in 0..file.len() - END.len() {
            let outcome = decode(&file[..len], &Options::default());
            assert_eq!(outcome, Err(Error::Truncated), "{name} cut at {len}");
        }
    }
}

#[test]
fn an_end_marker_does_not_make_up_for_huffman_data() {
    for name in ["baseline", "restarts", "progressive", "lossless-1", "large"] {
        let file = jpeg(name);
        let short = closed_at(&file, file.len() - END.len() - 1);
        for options in on_each_backend() {
            assert_eq!(decode(&short, &options), Err(Error::Truncated), "{name}");
        }
    }
}

#[test]
fn an_end_marker_does_not_make_up_for_half_of_an_arithmetic_scan() {
    let file = jpeg("arithmetic");
    let middle = places(&file, SCAN).next().unwrap().midpoint(file.len());
    let outcome = decode(&closed_at(&file, middle), &Options::default());
    assert_eq!(outcome, Err(Error::Truncated));
}

#[test]
fn a_component_without_a_scan_is_truncation() {
    for name in [
        "several-scans",
        "arithmetic-several-scans",
        "lossless-several-scans",
    ] {
        let file = jpeg(name);
        let second_scan = places(&file, SCAN).nth(1).unwrap();
        let outcome = decode(&closed_at(&file, second_scan), &Options::default());
        assert_eq!(outcome, Err(Error::Truncated), "{name}");
    }
}

#[test]
fn finishing_finds_a_cut_below_the_rows_that_were_read() {
    let file = jpeg("large");
    let decoder = Decoder::new(&file[..file.len() - 100]).unwrap();
    let mut rows = decoder.rows(0).unwrap();
    let mut row = vec![0; decoder.width() as usize * 3];
    let outcome = rows.read(&mut row).and_then(|()| rows.finish());
    assert_eq!(outcome, Err(Error::Truncated));
}

#[test]
fn a_broken_header_is_damage() {
    for (what, marker, offset, bytes) in [
        ("a width of 0", BASELINE_FRAME, 7, &[0, 0][..]),
        ("a sampling factor of 5", BASELINE_FRAME, 11, &[0x51]),
        ("too many blocks in an MCU", BASELINE_FRAME, 11, &[0x44]),
        ("undefined quantisers", BASELINE_FRAME, 12, &[3]),
        ("three codes of one bit", HUFFMAN_TABLES, 5, &[3, 0, 3]),
        ("an unknown marker", HUFFMAN_TABLES, 1, &[0x02]),
        ("an unknown component", SCAN, 5, &[9]),
        ("an undefined Huffman table", SCAN, 6, &[0x33]),
    ] {
        let outcome = decode_patched(marker, offset, bytes);
        assert!(
            matches!(outcome, Err(Error::Damaged(_))),
            "{what}: {outcome:?}"
        );
    }
}

#[test]
fn what_pillow_cannot_read_is_unsupported() {
    for (what, offset, bytes) in [
        ("hierarchical coding", 1, &[0xC5][..]),
        ("lossless arithmetic coding", 1, &[0xCB]),
        ("12 bits", 4, &[12]),
        ("a height over 65,500", 5, &[0xFF, 0xFF]),
        ("subsampling by a fraction", 14, &[0x31]),
    ] {
        let outcome = decode_patched(BASELINE_FRAME, offset, bytes);
        assert!(
            matches!(outcome, Err(Error::Unsupported(_))),
            "{what}: {outcome:?}"
        );
    }
}

#[test]
fn max_pixels_is_the_most_allowed() {
    let (file, pixels) = (jpeg("baseline"), 37 * 35);
    let mut options = Options::default();
    options.max_pixels = pixels;
    assert_eq!(decode(&file, &options), Ok(()));
    options.max_pixels -= 1;
    let limit = options.max_pixels;
    assert_eq!(
        decode(&file, &options),
        Err(Error::TooManyPixels { pixels, limit })
    );
}

#[test]
fn max_scans_is_the_most_allowed() {
    for name in ["baseline", "progressive"] {
        let file = jpeg(name);
        let mut options = Options::default();
        options.max_scans = places(&file, SCAN).count() as u64;
        assert_eq!(decode(&file, &options), Ok(()), "{name}");
        options.max_scans -= 1;
        let limit = options.max_scans;
        assert_eq!(
            decode(&file, &options),
            Err(Error::TooManyScans { limit }),
            "{name}"
        );
    }
}

#[test]
fn a_first_row_below_the_image_is_refused() {
    let file = jpeg("baseline");
    let decoder = Decoder::new(&file).unwrap();
    let (row, height) = (decoder.height() + 1, decoder.height());
    assert_eq!(
        decoder.rows(row).err(),
        Some(Error::NoSuchRow { row, height })
    );
}

#[test]
fn a_buffer_must_hold_whole_rows_that_are_left() {
    let file = jpeg("baseline");
    let decoder = Decoder::new(&file).unwrap();
    let (row_bytes, rows_left) = (decoder.width() as usize * 3, 2);
    let mut rows = decoder.rows(decoder.height() - rows_left as u32).unwrap();
    for bytes in [row_bytes - 1, row_bytes + 1, 3 * row_bytes] {
        let expected = Error::BufferLength {
            bytes,
            row_bytes,
            rows_left,
        };
        assert_eq!(rows.read(&mut vec![0; bytes]), Err(expected));
    }
    assert_eq!(rows.read(&mut vec![0; rows_left * row_bytes]), Ok(()));
}

//! What the headers of a file show to be unreadable, `probe` rejects, and as `decode` does.
#![cfg(feature = "decode")]

use std::fs;
use std::io::{BufReader, Cursor};
use std::path::Path;

use pixel_ops::{Alpha, Error, Limits, decode, probe, probe_reader};

const FILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/files");

fn file(name: &str) -> Vec<u8> {
    fs::read(Path::new(FILES).join(name)).unwrap()
}

/// A fixture with `bytes` written `distance` after the start of the first `anchor`.
fn changed(name: &str, anchor: &[u8], distance: usize, bytes: &[u8]) -> Vec<u8> {
    let mut file = file(name);
    let at = file.windows(anchor.len()).position(|it| it == anchor);
    file[at.unwrap() + distance..][..bytes.len()].copy_from_slice(bytes);
    file
}

fn cut(name: &str, len: usize) -> Vec<u8> {
    file(name)[..len].to_vec()
}

/// A grey PNG of 21x19 with other fields of its header, whose checksum is right.
fn png(fields: [u8; 5]) -> Vec<u8> {
    let mut png = changed("grey-8.png", b"IHDR", 12, &fields);
    let checksum = crc32fast::hash(&png[12..29]);
    png[29..33].copy_from_slice(&checksum.to_be_bytes());
    png
}

/// A TIFF of 8x2 grey pixels in one strip, but for these tags. A tag with no value is left out.
fn tiff(changes: &[(u16, &[u16])]) -> Vec<u8> {
    let plain: [(u16, &[u16]); 6] = [
        (256, &[8]),
        (257, &[2]),
        (258, &[8]),
        (262, &[1]),
        (273, &[8]),
        (279, &[16]),
    ];
    let mut tags = std::collections::BTreeMap::from(plain);
    tags.extend(changes.iter().copied());
    tags.retain(|_, values| !values.is_empty());
    let mut words = [&[0x4949, 42, 136, 0][..], &[0; 64], &[tags.len() as u16]].concat();
    for (tag, values) in tags {
        let second = values.get(1).copied().unwrap_or(0);
        words.extend([tag, 3, values.len() as u16, 0, values[0], second]);
    }
    words.into_iter().flat_map(u16::to_le_bytes).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Unsupported,
    Damaged,
    Truncated,
    Limit,
}

#[track_caller]
fn check(bytes: Vec<u8>, kind: Kind, cause: &str) {
    let limits = Limits::default();
    let error = probe(&bytes, &limits).unwrap_err();
    let found = match error {
        Error::UnsupportedFeature { .. } => Kind::Unsupported,
        Error::Damaged { .. } => Kind::Damaged,
        Error::Truncated { .. } => Kind::Truncated,
        Error::Limit { .. } => Kind::Limit,
        _ => panic!("{error}"),
    };
    let message = error.to_string();
    assert!(found == kind && message.contains(cause), "{message}");
    let reader = BufReader::with_capacity(7, Cursor::new(&bytes));
    let read = probe_reader(reader, &limits).unwrap_err();
    let decoded = decode(&bytes, Alpha::White, &limits).unwrap_err();
    assert_eq!([read, decoded].map(|it| it.to_string()), [&*message; 2]);
}

#[test]
fn a_kind_of_tiff_that_is_not_read_is_rejected_by_the_probe() {
    decode(&tiff(&[]), Alpha::White, &Limits::default()).unwrap();
    for (tags, cause) in [
        (&[(259, &[6][..])][..], "old-style JPEG compression"),
        (&[(259, &[50000])], "Zstandard compression"),
        (&[(259, &[32809])], "compression 32809"),
        (&[(262, &[8]), (277, &[3])], "Lab"),
        (&[(262, &[32803])], "photometric interpretation 32803"),
        (&[(262, &[6]), (277, &[3])], "YCbCr with 3 x 8 bits"),
        (&[(262, &[2])], "RGB with 1 x 8 bits"),
        (&[(262, &[0]), (277, &[2])], "inverted grey with 2 x 8 bits"),
        (&[(262, &[3]), (258, &[16])], "a palette with 1 x 16 bits"),
        (&[(277, &[2]), (258, &[4])], "grey with 2 x 4 bits"),
        (&[(277, &[2]), (258, &[8, 16])], "different depths"),
        (&[(277, &[60000])], "60000 samples"),
        (&[(258, &[12])], "samples of 12 bits"),
        (&[(258, &[32]), (339, &[3])], "floating-point"),
        (&[(258, &[16]), (339, &[2])], "signed"),
        (&[(259, &[5]), (258, &[1]), (317, &[2])], "a predictor"),
        (
            &[(259, &[7]), (262, &[5]), (277, &[4])],
            "JPEG compression of CMYK",
        ),
    ] {
        check(tiff(tags), Kind::Unsupported, cause);
    }
}

#[test]
fn a_tiff_with_faulty_tags_is_rejected_by_the_probe() {
    for (tags, cause) in [
        (&[(256, &[][..])][..], "no ImageWidth"),
        (&[(257, &[0])], "ImageLength"),
        (&[(259, &[3])], "a fax of grey with 1 x 8 bits"),
        (&[(259, &[5]), (317, &[3])], "Predictor"),
        (&[(262, &[3])], "no ColorMap"),
        (&[(266, &[3])], "FillOrder"),
        (&[(277, &[0])], "SamplesPerPixel"),
        (&[(284, &[3])], "PlanarConfiguration"),
        (&[(273, &[])], "no StripOffsets"),
        (&[(278, &[0])], "RowsPerStrip"),
        (&[(278, &[1])], "StripOffsets tag has 1 values instead of 2"),
        (
            &[(259, &[5]), (278, &[1]), (273, &[8, 9]), (279, &[])],
            "no StripByteCounts",
        ),
        (
            &[(259, &[5]), (278, &[1]), (273, &[8, 9]), (279, &[1, 0])],
            "empty strip",
        ),
        (
            &[(259, &[5]), (278, &[1]), (273, &[8, 8]), (279, &[200, 200])],
            "overlap",
        ),
        (&[(259, &[5]), (322, &[16])], "both strips and tiles"),
        (&[(273, &[]), (322, &[16])], "no TileLength"),
        (&[(273, &[]), (322, &[16]), (323, &[16])], "no TileOffsets"),
    ] {
        check(tiff(tags), Kind::Damaged, cause);
    }
    check(tiff(&[(273, &[200])]), Kind::Truncated, "TIFF");
    check(tiff(&[(259, &[5]), (279, &[999])]), Kind::Truncated, "TIFF");
    let huge_tile = tiff(&[(273, &[]), (322, &[60000]), (323, &[60000])]);
    check(huge_tile, Kind::Limit, "max_image_pixels");
    let tall_tiles = tiff(&[(256, &[60000]), (273, &[]), (322, &[16]), (323, &[60000])]);
    check(tall_tiles, Kind::Limit, "max_image_pixels");
    let endless_palette = changed("palette-4.tiff", b"\x01\x40\0\x03", 4, &[0xff; 4]);
    check(endless_palette, Kind::Damaged, "ColorMap");
    let no_table = changed("jpeg.tiff", b"\xff\xdb", 1, b"\xfe");
    check(no_table, Kind::Damaged, "a quantisation table is missing");
}

#[test]
fn faulty_jpeg_headers_are_rejected_by_the_probe() {
    let frame = |distance, bytes| changed("plain.jpg", b"\xff\xc0", distance, bytes);
    check(frame(1, b"\xc5"), Kind::Unsupported, "hierarchical");
    check(frame(1, b"\xcb"), Kind::Unsupported, "lossless arithmetic");
    check(frame(14, b"\x31"), Kind::Unsupported, "by a fraction");
    check(frame(11, b"\x05"), Kind::Damaged, "sampling factor");
    check(frame(12, b"\x03"), Kind::Damaged, "quantisation table");
    for name in ["plain.jpg", "progressive.jpg"] {
        let scan = |distance, bytes| changed(name, b"\xff\xda", distance, bytes);
        check(scan(5, b"\x09"), Kind::Damaged, "wrong components");
        check(scan(6, b"\x33"), Kind::Damaged, "Huffman table is missing");
    }
    let no_ac_table = changed("plain.jpg", b"\xff\xda", 6, b"\x03");
    check(no_ac_table, Kind::Damaged, "Huffman table is missing");
    let overfull = changed("plain.jpg", b"\xff\xc4", 5, &[2, 1, 3]);
    check(overfull, Kind::Damaged, "too many codes");
}

#[test]
fn faulty_headers_of_the_other_formats_are_rejected_by_the_probe() {
    check(png([3, 0, 0, 0, 0]), Kind::Damaged, "bit depth");
    check(png([4, 2, 0, 0, 0]), Kind::Damaged, "color/depth");
    check(png([8, 0, 1, 0, 0]), Kind::Damaged, "compression");
    check(png([8, 0, 0, 0, 2]), Kind::Damaged, "interlace");
    check(png([8, 3, 0, 0, 0]), Kind::Damaged, "no palette");

    let gif = changed("plain.gif", b",\0\0\0\0\x15\0", 10, &[12]);
    check(gif, Kind::Damaged, "code size");

    for name in ["rgb.bmp", "p.bmp", "os2.bmp", "short-offset.bmp"] {
        check(cut(name, file(name).len() - 1), Kind::Truncated, "BMP");
    }
    let far = changed("runs-with-a-gap.bmp", b"BM", 11, &[1]);
    check(far, Kind::Truncated, "BMP");
    let nowhere = changed("rgb.bmp", b"BM", 10, &[0; 4]);
    check(nowhere, Kind::Damaged, "where its pixels are");
    check(
        changed("rgb.bmp", b"BM", 30, &[4]),
        Kind::Unsupported,
        "JPEG",
    );

    for name in ["lossy-rgb.webp", "lossless-rgb.webp", "lossy-rgba.webp"] {
        check(cut(name, file(name).len() - 9), Kind::Truncated, "WebP");
    }
    let animated = |anchor, distance, bytes| changed("animated-rgb.webp", anchor, distance, bytes);
    check(animated(b"ANIM", 0, b"JUNK"), Kind::Damaged, "missing");
    check(animated(b"ANMF", 8, &[1]), Kind::Damaged, "at 2, 0");
    check(animated(b"VP8 ", 11, &[0]), Kind::Damaged, "does not start");
    check(
        changed("exif.webp", b"VP8 ", 0, b"JUNK"),
        Kind::Damaged,
        "missing",
    );
}

/// Only damage among the pixels is left for `decode` to find, and no decoder panics.
#[test]
fn probe_and_decode_agree_on_changed_files() {
    let mut limits = Limits::default();
    limits.max_image_pixels = 1 << 17;
    for entry in fs::read_dir(FILES).unwrap() {
        let path = entry.unwrap().path();
        let whole = fs::read(&path).unwrap();
        // Headers are at the start, and the tags of a TIFF often at the end.
        for at in (0..whole.len()).filter(|&at| at < 200 || at + 200 > whole.len()) {
            let mut bytes = whole.clone();
            bytes[at] ^= 1 << (at % 8);
            let agree = match (
                probe(&bytes, &limits),
                decode(&bytes, Alpha::White, &limits),
            ) {
                (Ok(header), Ok(image)) => header.size == image.size(),
                (Ok(_), Err(Error::Damaged { reason, .. })) => !reason.contains("panicked"),
                (Ok(_), Err(error)) => matches!(error, Error::Truncated { .. }),
                (Err(first), Err(second)) => first.to_string() == second.to_string(),
                (Err(_), Ok(_)) => false,
            };
            assert!(agree, "{} at {at}", path.display());
        }
    }
}

#[test]
fn a_fax_row_of_the_wrong_length_is_rejected() {
    // The directory starts with the width, which is 203.
    for name in ["fax-1d-rtc.tiff", "fax-2d-rtc.tiff"] {
        for width in [202, 204] {
            let fax = changed(name, b"\x01\0\0\x03\0\0\0\x01\0\xcb", 9, &[width]);
            let error = decode(&fax, Alpha::White, &Limits::default()).unwrap_err();
            assert!(matches!(error, Error::Damaged { .. }), "{name}: {error}");
        }
    }
}

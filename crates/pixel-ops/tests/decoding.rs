//! Files against Pillow, and files that are refused.
#![cfg(feature = "decode")]

mod common;
mod refused;

use std::error::Error as _;
use std::fs::File;
use std::io::{self, BufReader, Cursor};

use common::{cases, digest, fixture};
use pixel_ops::{Alpha, Error, Format, Image, Limits, Size, decode, probe, probe_reader};
use refused::assert_refused;
use serde::Deserialize;

#[derive(Deserialize)]
struct Case {
    name: String,
    size: (u32, u32),
    white: String,
    drop: String,
}

fn file(name: &str) -> Vec<u8> {
    std::fs::read(fixture("files").join(name)).unwrap()
}

fn open(bytes: &[u8]) -> Result<Image<'static>, Error> {
    decode(bytes, Alpha::White, &Limits::default())
}

fn find(bytes: &[u8], needle: &[u8]) -> usize {
    bytes
        .windows(needle.len())
        .position(|window| window == needle)
        .unwrap()
}

fn limited(change: impl FnOnce(&mut Limits)) -> Limits {
    let mut limits = Limits::default();
    change(&mut limits);
    limits
}

fn open_within(bytes: &[u8], limits: Limits) -> Result<Image<'static>, Error> {
    decode(bytes, Alpha::White, &limits)
}

#[test]
fn every_file_equals_pillow() {
    let limits = Limits::default();
    for Case {
        name,
        size,
        white,
        drop,
    } in cases("files.jsonl")
    {
        let (bytes, size) = (file(&name), Size::new(size.0, size.1));
        for (alpha, expected) in [(Alpha::White, white), (Alpha::Drop, drop)] {
            let image =
                decode(&bytes, alpha, &limits).unwrap_or_else(|why| panic!("{name}: {why}"));
            assert_eq!(
                (image.size(), digest(image.as_bytes())),
                (size, expected),
                "{name}, {alpha:?}"
            );
        }
        let header = probe(&bytes, &limits).unwrap();
        assert_eq!(header.size, size, "{name}");
        let extension = header
            .format
            .to_string()
            .to_lowercase()
            .replace("jpeg", "jpg");
        assert!(name.ends_with(&extension), "{name} is no {}", header.format);
        let reader = BufReader::with_capacity(7, Cursor::new(&bytes));
        assert_eq!(probe_reader(reader, &limits).unwrap(), header, "{name}");
    }
}

#[test]
fn a_file_cut_anywhere_is_refused_or_whole() {
    for Case { name, white, .. } in cases("files.jsonl") {
        let bytes = file(&name);
        // The cut takes away an orientation that nothing announced.
        if name == "exif-after-pixels.png" {
            continue;
        }
        for len in (0..bytes.len()).step_by(7) {
            if let Ok(image) = open(&bytes[..len]) {
                assert_eq!(digest(image.as_bytes()), white, "{name} cut to {len}");
            }
        }
    }
}

#[test]
fn a_jpeg_that_ends_early_is_refused_even_with_an_end_marker() {
    for name in [
        "plain.jpg",
        "grey.jpg",
        "cmyk.jpg",
        "restarts.jpg",
        "progressive.jpg",
    ] {
        let bytes = file(name);
        for end in [&[][..], &[0xff, 0xd9]] {
            let outcome = open(&[&bytes[..bytes.len() - 30], end].concat());
            assert!(
                matches!(
                    outcome,
                    Err(Error::Truncated {
                        format: Format::Jpeg
                    })
                ),
                "{name}: {outcome:?}"
            );
        }
    }
}

#[test]
fn other_formats_are_named() {
    let unknown = "not a JPEG, PNG, WebP, GIF, BMP, TIFF or AVIF image: it starts with";
    assert_refused!(open(b""), Error::EmptyFile, "the file is empty");
    assert_refused!(
        open(b"<html>\n<svg></svg>"),
        Error::UnknownFormat { .. },
        &format!("{unknown} \"<html>\\n<svg></sv\""),
    );
    for (start, name) in [
        (&b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"[..], "HEIC"),
        (b"%PDF-1.7\n", "PDF"),
        (
            b"\xef\xbb\xbf<?xml version=\"1.0\"?>\r\n<!-- A logo -->\r\n<svg/>",
            "SVG",
        ),
        (b"\xff\x0a\xfa\x7f", "JPEG XL"),
    ] {
        assert_refused!(
            open(start),
            Error::UnsupportedFormat { .. },
            &format!("{name} is not supported; convert it to PNG or JPEG"),
        );
    }
}

#[test]
fn damage_and_rare_features_are_named() {
    let mut png = file("palette-8.png");
    let palette = find(&png, b"PLTE");
    png[palette + 9] ^= 1;
    assert_refused!(
        open(&png),
        Error::Damaged {
            format: Format::Png,
            ..
        },
        "the PNG is damaged: its PLTE chunk fails its checksum",
    );

    let mut png = file("grey-8.png");
    png[200] ^= 1;
    assert!(matches!(
        open(&png),
        Err(Error::Damaged {
            format: Format::Png,
            ..
        })
    ));

    let mut jpeg = file("plain.jpg");
    let frame = find(&jpeg, b"\xff\xc0");
    jpeg[frame + 6] = 0;
    assert_refused!(
        open(&jpeg),
        Error::Damaged {
            format: Format::Jpeg,
            ..
        },
        "the JPEG is damaged: its width or height is 0",
    );
    jpeg[frame + 4] = 12;
    assert_refused!(
        open(&jpeg),
        Error::UnsupportedFeature {
            format: Format::Jpeg,
            ..
        },
        "this kind of JPEG is not supported: 3 components of 12 bits",
    );
}

#[test]
fn lossy_webp_data_has_the_size_of_its_frame() {
    let still = file("lossy-rgba.webp");
    let (head, chunks) = still.split_at(find(&still, b"ALPH"));
    let frame = [&[0; 6], &head[24..30], &[0; 4], chunks].concat();
    let len = (frame.len() as u32).to_le_bytes();
    let mut animated = [head, b"ANIM\x06\0\0\0\0\0\0\0\0\0ANMF", &len, &frame].concat();
    let len = (animated.len() as u32 - 8).to_le_bytes();
    animated[4..8].copy_from_slice(&len);
    animated[20] |= 2;
    assert_eq!(open(&animated).unwrap(), open(&still).unwrap());

    for mut webp in [still, animated] {
        let sides = find(&webp, b"\x9d\x01\x2a") + 3;
        for side in [1_u16, 16383] {
            webp[sides..][..4].copy_from_slice(&side.to_le_bytes().repeat(2));
            let message =
                format!("the WebP is damaged: it gives both 21x19 and {side}x{side} as its size");
            assert_refused!(
                open(&webp),
                Error::Damaged {
                    format: Format::WebP,
                    ..
                },
                &message
            );
        }
    }
}

#[test]
fn each_limit_is_named_with_both_numbers() {
    let default = Limits::default();
    let over = |count: &str, limit: u64, field: &str| {
        format!("the image has {count}, over the limit of {limit}; raise {field} to allow it")
    };
    for name in [
        "plain.jpg",
        "plain.png",
        "lossy-rgb.webp",
        "plain.gif",
        "rgb.bmp",
        "rgb.tiff",
    ] {
        let bytes = file(name);
        let len = bytes.len() as u64;
        let exact =
            limited(|limits| (limits.max_image_pixels, limits.max_image_bytes) = (399, len));
        decode(&bytes, Alpha::White, &exact).unwrap();
        assert_refused!(
            open_within(&bytes, limited(|limits| limits.max_image_pixels = 398)),
            Error::Limit {
                field: "max_image_pixels",
                ..
            },
            &over("399 pixels", 398, "max_image_pixels"),
        );
        assert_refused!(
            open_within(&bytes, limited(|limits| limits.max_image_side = 20)),
            Error::Limit {
                field: "max_image_side",
                ..
            },
            &over("21 pixels on a side", 20, "max_image_side"),
        );
        let message = over(&format!("{len} bytes"), len - 1, "max_image_bytes");
        assert_refused!(
            open_within(&bytes, limited(|limits| limits.max_image_bytes = len - 1)),
            Error::Limit {
                field: "max_image_bytes",
                ..
            },
            &message,
        );
    }

    let jpeg = file("progressive.jpg");
    decode(
        &jpeg,
        Alpha::White,
        &limited(|limits| limits.max_scans = 10),
    )
    .unwrap();
    let (scans, end) = jpeg.split_at(jpeg.len() - 2);
    let empty_scan = b"\xff\xda\0\x08\x01\x01\0\x01\x3f\0";
    let bomb = [scans, &empty_scan.repeat(4990), end].concat();
    assert_refused!(
        open_within(&bomb, default),
        Error::Limit {
            field: "max_scans",
            ..
        },
        &over("5000 scans", 500, "max_scans")
    );

    let message = over("1001 or more bytes of metadata", 1000, "max_metadata_bytes");
    assert_refused!(
        open_within(
            &file("profile.png"),
            limited(|limits| limits.max_metadata_bytes = 1000)
        ),
        Error::Limit {
            field: "max_metadata_bytes",
            ..
        },
        &message,
    );
    for name in ["exif-6.jpg", "exif.png", "exif.webp", "xmp.tiff"] {
        let outcome = probe(
            &file(name),
            &limited(|limits| limits.max_metadata_bytes = 20),
        );
        assert!(
            matches!(
                outcome,
                Err(Error::Limit {
                    field: "max_metadata_bytes",
                    ..
                })
            ),
            "{name}"
        );
    }
}

#[test]
fn a_failing_reader_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.png");
    std::fs::write(&path, file("plain.png")).unwrap();
    let write_only = File::options().write(true).open(path).unwrap();
    let outcome = probe_reader(BufReader::new(write_only), &Limits::default());
    assert!(matches!(outcome, Err(Error::Read(_))), "{outcome:?}");
    let error = outcome.unwrap_err();
    assert!(error.source().unwrap().is::<io::Error>());
}

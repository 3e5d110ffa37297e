//! AVIF files against Pillow, and those that are rejected.
#![cfg(feature = "decode")]

mod refused;

#[cfg(feature = "avif")]
mod common;

use pixel_ops::{Error, Limits, probe};
use refused::assert_refused;

#[test]
fn other_kinds_of_heif_are_named() {
    assert_refused!(
        probe(b"\0\0\0\x14ftypmif1\0\0\0\0heicavif", &Limits::default()),
        Error::UnsupportedFormat { .. },
        "HEIC is not supported; convert it to PNG or JPEG",
    );
}

#[cfg(not(feature = "avif"))]
#[test]
fn the_missing_feature_is_named() {
    assert_refused!(
        probe(
            include_bytes!("fixtures/avif/420-8.avif"),
            &Limits::default()
        ),
        Error::UnsupportedFormat { .. },
        "AVIF without the `avif` feature is not supported; convert it to PNG or JPEG",
    );
}

#[cfg(feature = "avif")]
mod with_the_feature {
    use std::fs::{self, File};
    use std::io::BufReader;
    use std::path::PathBuf;
    use std::process::Command;

    use pixel_ops::{Alpha, Format, Image, Size, decode, probe_reader};
    use serde::Deserialize;

    use super::common::{cases, digest, fixture};
    use super::*;

    #[derive(Deserialize)]
    struct Case {
        name: String,
        size: (u32, u32),
        white: String,
        drop: String,
    }

    /// Between them they have every box that is read.
    const VARIED: [&str; 8] = [
        "420-12-alpha",
        "animated-alpha-turned",
        "form-idat",
        "form-wide",
        "grid-444-odd",
        "layers-first",
        "long-header",
        "xmp-and-other-exif",
    ];

    fn path(name: &str) -> PathBuf {
        fixture("avif").join(format!("{name}.avif"))
    }

    fn file(name: &str) -> Vec<u8> {
        fs::read(path(name)).unwrap()
    }

    fn open(bytes: &[u8]) -> Result<Image<'static>, Error> {
        decode(bytes, Alpha::White, &Limits::default())
    }

    #[test]
    fn every_file_equals_pillow() {
        let limits = Limits::default();
        for case in cases::<Case>("avif.jsonl") {
            let (name, size) = (&case.name, Size::new(case.size.0, case.size.1));
            let header = probe_reader(BufReader::new(File::open(path(name)).unwrap()), &limits);
            let header = header.unwrap_or_else(|why| panic!("{name}: {why}"));
            assert_eq!((header.format, header.size), (Format::Avif, size), "{name}");
            for (alpha, expected) in [(Alpha::White, case.white), (Alpha::Drop, case.drop)] {
                let image = decode(&file(name), alpha, &limits).unwrap();
                let found = (image.size(), digest(image.as_bytes()));
                assert_eq!(found, (size, expected), "{name}, {alpha:?}");
            }
        }
    }

    #[test]
    fn the_probe_rejects_what_the_headers_show_to_be_unreadable() {
        let probed = |name| probe(&file(&format!("bad-{name}")), &Limits::default());
        for (name, feature) in [
            ("matrix", "matrix coefficients 10"),
            (
                "identity-420",
                "matrix coefficients 0 with subsampled chroma",
            ),
            ("scaled", "a frame of 13x7 to be scaled to 26x14"),
            ("large-frame", "a frame of 64x64 to be scaled to 2x2"),
            ("essential", "the essential property must"),
            ("overlay", "an image of type iovl"),
            ("alpha-depth", "colour of 8 bits with alpha of 10"),
        ] {
            assert_refused!(
                probed(name),
                Error::UnsupportedFeature { .. },
                &format!("this kind of AVIF is not supported: {feature}"),
            );
        }
        for (name, reason) in [
            (
                "not-grey",
                "its av1C box and its AV1 data disagree on whether it is grey",
            ),
            ("forbidden-bit", "its AV1 data has no sequence header"),
            ("grid-gap", "2 tiles of 64x64 make no valid grid of 130x64"),
            ("grid-mixed", "its tiles differ in size or in format"),
            (
                "grid-repeated",
                "its grid does not have 2x1 different tiles",
            ),
        ] {
            assert_refused!(
                probed(name),
                Error::Damaged { .. },
                &format!("the AVIF is damaged: {reason}"),
            );
        }
    }

    #[test]
    fn faults_past_the_headers_show_in_decoding() {
        assert_refused!(
            open(&file("bad-many-frames")),
            Error::UnsupportedFeature { .. },
            "this kind of AVIF is not supported: an image of over 16 frames or 65536 packets",
        );
        for (name, reason) in [
            ("bad-no-layer", "has no layer 3"),
            ("bad-two-sequences", "has two sequence headers"),
        ] {
            assert_refused!(
                open(&file(name)),
                Error::Damaged { .. },
                &format!("the AVIF is damaged: its AV1 data {reason}"),
            );
        }
    }

    #[test]
    fn the_limits_count_what_is_decoded_and_not_what_is_shown() {
        let passed = |bytes: &[u8], change: fn(&mut Limits)| {
            let mut limits = Limits::default();
            change(&mut limits);
            match probe(bytes, &limits) {
                Err(Error::Limit { field, actual, .. }) => (field, actual),
                other => panic!("{other:?}"),
            }
        };
        // The grid shows 130x66 of 192x128, and the other file 2x2 of 64x64.
        let (grid, large) = (file("grid"), file("bad-large-frame"));
        let pixels = passed(&grid, |limits| limits.max_image_pixels = 130 * 66);
        assert_eq!(pixels, ("max_image_pixels", 192 * 128));
        let pixels = passed(&large, |limits| limits.max_image_pixels = 4);
        assert_eq!(pixels, ("max_image_pixels", 64 * 64));
        let side = passed(&large, |limits| limits.max_image_side = 2);
        assert_eq!(side, ("max_image_side", 64));
        let (field, _) = passed(&grid, |limits| limits.max_metadata_bytes = 100);
        assert_eq!(field, "max_metadata_bytes");

        let shared = file("bad-shared-bytes");
        assert!(shared.len() < 3000);
        let (field, _) = passed(&shared, |limits| limits.max_image_bytes = 3000);
        assert_eq!(field, "max_image_bytes");
    }

    #[test]
    fn a_file_that_is_cut_anywhere_is_truncated() {
        const BRAND_END: usize = 12;
        for name in VARIED {
            let bytes = file(name);
            for len in BRAND_END..bytes.len() {
                let outcome = probe(&bytes[..len], &Limits::default());
                let truncated = matches!(outcome, Err(Error::Truncated { .. }));
                assert!(truncated, "{name} at {len}: {outcome:?}");
            }
        }
    }

    #[test]
    fn a_changed_byte_gives_an_error_or_the_probed_size() {
        let mut limits = Limits::default();
        limits.max_image_pixels = 1 << 14;
        let (mut decoded, mut rejected) = (0, 0);
        for name in VARIED {
            let original = file(name);
            for at in 0..original.len() {
                let mut bytes = original.clone();
                bytes[at] ^= [0x01, 0xff, 0x10, 0x80, 0x04][at % 5];
                match decode(&bytes, Alpha::White, &limits) {
                    Ok(image) => {
                        let size = probe(&bytes, &limits).unwrap().size;
                        assert_eq!(image.size(), size, "{name} at {at}");
                        decoded += 1;
                    }
                    Err(error) => {
                        let panicked = error.to_string().contains("panicked");
                        assert!(!panicked, "{name} at {at}: {error}");
                        rejected += 1;
                    }
                }
            }
        }
        assert!(decoded > 100 && rejected > 100, "{decoded} and {rejected}");
    }

    /// The decoder has a logger, which would write past the capture of the test harness. So a test
    /// that gives it something to report runs in a process of its own.
    #[test]
    fn the_decoder_prints_nothing() {
        let run = Command::new(std::env::current_exe().unwrap())
            .args([
                "--exact",
                "with_the_feature::a_frame_larger_than_announced_is_damage",
            ])
            .output()
            .unwrap();
        assert!(String::from_utf8_lossy(&run.stdout).contains("1 passed"));
        assert_eq!(String::from_utf8_lossy(&run.stderr), "");
    }

    #[test]
    fn a_frame_larger_than_announced_is_damage() {
        assert_refused!(
            open(&file("bad-overridden-size")),
            Error::Damaged { .. },
            "the AVIF is damaged: its AV1 data does not decode to an image",
        );
    }
}

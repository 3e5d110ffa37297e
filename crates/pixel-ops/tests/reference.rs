//! Exact agreement with torchvision, Pillow 13, Pillow 12 and transformers, on every backend.

mod backends;
mod common;

use backends::backends;
use common::{cases, digest};
use half::{bf16, f16};
use pixel_ops::{
    Alpha, Element, Filter, Image, Layout, Levels, Normalise, Profile, Resampler, Size, View,
};
use serde::Deserialize;

type MeanStd = ([f64; 3], [f64; 3]);

/// The picture that the generator gave the reference.
fn noise(size: Size) -> Image<'static> {
    let byte = |index: u32| {
        let state = index.wrapping_mul(0x9e37_79b1);
        let state = (state ^ state >> 15).wrapping_mul(0x85eb_ca6b);
        (state >> 23).saturating_sub(128).min(255) as u8
    };
    Image::new(
        size,
        (0..3 * size.area() as u32).map(byte).collect::<Vec<_>>(),
    )
    .unwrap()
}

fn profile(name: &str) -> Profile {
    match name {
        "torchvision" => Profile::Torchvision,
        "pillow" => Profile::Pillow,
        _ => panic!("unknown profile {name}"),
    }
}

/// The digest of `views`, one after another.
fn written<T: Element, const N: usize>(
    resampler: Resampler,
    image: &Image,
    views: &[View],
    levels: &Levels<T>,
    to_bytes: fn(T) -> [u8; N],
) -> String {
    let mut outputs: Vec<_> = views
        .iter()
        .map(|view| vec![T::default(); view.len().unwrap()])
        .collect();
    let mut targets: Vec<_> = views
        .iter()
        .zip(outputs.iter_mut().map(Vec::as_mut_slice))
        .collect();
    resampler.write_all(image, levels, &mut targets).unwrap();
    digest(
        &outputs
            .into_iter()
            .flatten()
            .flat_map(to_bytes)
            .collect::<Vec<_>>(),
    )
}

#[test]
fn resizing() {
    #[derive(Debug, Deserialize)]
    struct Case {
        filter: String,
        from: (u32, u32),
        to: (u32, u32),
        torchvision: String,
        pillow: String,
        pillow12: String,
    }
    for case in cases::<Case>("resize.jsonl") {
        let filter = match case.filter.as_str() {
            "bilinear" => Filter::Bilinear,
            "bicubic" => Filter::Bicubic,
            "lanczos" => Filter::Lanczos,
            other => panic!("unknown filter {other}"),
        };
        let image = noise(Size::new(case.from.0, case.from.1));
        for (profile, expected) in [
            (Profile::Torchvision, &case.torchvision),
            (Profile::Pillow, &case.pillow),
            (Profile::Pillow12, &case.pillow12),
        ] {
            for backend in backends() {
                let resampler = Resampler::new(filter, profile).with_backend(backend);
                let resized = resampler
                    .resize(&image, Size::new(case.to.0, case.to.1))
                    .unwrap();
                assert_eq!(
                    &digest(resized.as_bytes()),
                    expected,
                    "{profile:?}, {backend}: {case:?}"
                );
            }
        }
    }
}

#[test]
fn levels() {
    #[derive(Debug, Deserialize)]
    struct Case {
        profile: String,
        rescale: Option<f64>,
        mean_std: Option<MeanStd>,
        f32: String,
        bf16: String,
        f16: String,
    }
    let size = Size::square(16);
    let ramp = Image::from_channels(size, &Vec::from_iter(0..=255), 1, Alpha::Drop).unwrap();
    let views = [View::stretched(size, Layout::Tiles { tile: size })];
    for case in cases::<Case>("levels.jsonl") {
        let steps = Normalise {
            rescale: case.rescale,
            mean_std: case.mean_std,
        };
        let profile = profile(&case.profile);
        for backend in backends() {
            let resampler = Resampler::new(Filter::Bicubic, profile).with_backend(backend);
            let found = [
                written(
                    resampler,
                    &ramp,
                    &views,
                    &Levels::new(&steps, profile),
                    f32::to_le_bytes,
                ),
                written(
                    resampler,
                    &ramp,
                    &views,
                    &Levels::new(&steps, profile),
                    bf16::to_le_bytes,
                ),
                written(
                    resampler,
                    &ramp,
                    &views,
                    &Levels::new(&steps, profile),
                    f16::to_le_bytes,
                ),
            ];
            assert_eq!(
                found,
                [&*case.f32, &*case.bf16, &*case.f16],
                "{backend}: {case:?}"
            );
        }
    }
}

#[test]
fn patches_crops_and_tiles() {
    #[derive(Debug, Deserialize)]
    struct Case {
        name: String,
        profile: String,
        mean_std: MeanStd,
        f32: String,
    }
    let image = noise(Size::new(131, 90));
    let square = View::stretched(
        Size::square(48),
        Layout::Tiles {
            tile: Size::square(48),
        },
    );
    for case in cases::<Case>("views.jsonl") {
        let views = match case.name.as_str() {
            "patches" => vec![View::stretched(
                Size::new(140, 84),
                Layout::Patches {
                    patch: 14,
                    merge: 2,
                    frames: 2,
                },
            )],
            "crop" => vec![View {
                resized: Size::new(69, 48),
                left: -10,
                ..square
            }],
            "tiles" => vec![
                square.clone(),
                View {
                    resized: Size::new(96, 66),
                    canvas: Size::square(96),
                    top: 15,
                    ..square
                },
            ],
            other => panic!("unknown case {other}"),
        };
        let profile = profile(&case.profile);
        let steps = Normalise {
            rescale: Some(1.0 / 255.0),
            mean_std: Some(case.mean_std),
        };
        let levels = Levels::new(&steps, profile);
        for backend in backends() {
            let resampler = Resampler::new(Filter::Bicubic, profile).with_backend(backend);
            let found = written(resampler, &image, &views, &levels, f32::to_le_bytes);
            assert_eq!(found, case.f32, "{backend}: {case:?}");
        }
    }
}

#[test]
fn every_colour_at_every_opacity() {
    #[derive(Debug, Deserialize)]
    struct Case {
        channels: usize,
        white: String,
        drop: String,
    }
    for case in cases::<Case>("channels.jsonl") {
        let pixel = |[opacity, colour]: [u8; 2]| match case.channels {
            1 => vec![colour],
            2 => vec![colour, opacity],
            3 => vec![colour, !colour, opacity],
            _ => vec![colour, !colour, colour / 2, opacity],
        };
        let bytes: Vec<_> = (0..=u16::MAX)
            .map(u16::to_be_bytes)
            .flat_map(pixel)
            .collect();
        for (alpha, expected) in [(Alpha::White, &case.white), (Alpha::Drop, &case.drop)] {
            let image = Image::from_channels(Size::square(256), &bytes, case.channels, alpha);
            assert_eq!(
                &digest(image.unwrap().as_bytes()),
                expected,
                "{alpha:?}: {case:?}"
            );
        }
    }
}

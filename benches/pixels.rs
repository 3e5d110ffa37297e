//! The pixel path: each backend on the work of real model families, and decoding.
//!
//! Decoding runs on the pictures in the folder `MODELFEED_PICTURES`, or else on three tiny ones.

use std::fs;
use std::hint::black_box;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use half::{bf16, f16};
use pixel_ops::{
    Alpha, Backend, Element, Filter, Image, Layout, Levels, Limits, Normalise, Profile, Resampler,
    Size, View,
};

const PHOTO: Size = Size::new(1800, 1200);
const STEPS: Normalise = Normalise {
    rescale: Some(1.0 / 255.0),
    mean_std: Some(([0.5; 3], [0.5; 3])),
};

/// Any pixels would do: the time does not depend on them.
fn picture() -> Image<'static> {
    let bytes: Vec<_> = (0..3 * PHOTO.area()).map(|index| index as u8).collect();
    Image::new(PHOTO, bytes).unwrap()
}

/// What Qwen2.5-VL asks for.
fn patches() -> Vec<View> {
    vec![View::stretched(
        Size::new(1792, 1204),
        Layout::Patches {
            patch: 14,
            merge: 2,
            frames: 2,
        },
    )]
}

/// What LLaVA-NeXT asks for.
fn overview_and_tiles() -> Vec<View> {
    let tile = Size::square(336);
    let overview = View::stretched(tile, Layout::Tiles { tile });
    let tiles = View {
        resized: Size::new(672, 448),
        canvas: Size::square(672),
        top: 112,
        ..overview
    };
    vec![overview, tiles]
}

/// Writes `views` to new buffers.
fn write<T: Element>(
    resampler: Resampler,
    image: &Image,
    views: &[View],
    levels: &Levels<T>,
) -> Vec<Vec<T>> {
    let buffer = |view: &View| pixel_ops::zeroed(view.len().unwrap()).unwrap();
    let mut outputs: Vec<_> = views.iter().map(buffer).collect();
    let mut targets: Vec<_> = views
        .iter()
        .zip(outputs.iter_mut().map(Vec::as_mut_slice))
        .collect();
    resampler.write_all(image, levels, &mut targets).unwrap();
    outputs
}

fn backends(c: &mut Criterion) {
    let image = picture();
    for (name, views) in [("patches", patches()), ("tiles", overview_and_tiles())] {
        let mut group = c.benchmark_group(name);
        group.throughput(Throughput::Elements(PHOTO.area()));
        for profile in [Profile::Torchvision, Profile::Pillow] {
            let levels = Levels::<f32>::new(&STEPS, profile);
            for backend in Backend::available() {
                let resampler = Resampler::new(Filter::Bicubic, profile).with_backend(backend);
                group.bench_function(BenchmarkId::new(format!("{profile:?}"), backend), |b| {
                    b.iter(|| write(resampler, &image, &views, &levels));
                });
            }
        }
    }
}

fn elements_and_threads(c: &mut Criterion) {
    fn bench<T: Element>(c: &mut Criterion, element: &str, threads: usize) {
        let (image, views) = (picture(), patches());
        let levels = Levels::<T>::new(&STEPS, Profile::Torchvision);
        let resampler = Resampler::new(Filter::Bicubic, Profile::Torchvision)
            .with_threads(NonZeroUsize::new(threads).unwrap());
        c.bench_function(&format!("output/{element}/threads={threads}"), |b| {
            b.iter(|| write(resampler, &image, &views, &levels));
        });
    }
    bench::<u8>(c, "u8", 1);
    bench::<f16>(c, "f16", 1);
    bench::<bf16>(c, "bf16", 1);
    bench::<f32>(c, "f32", 1);
    bench::<f32>(c, "f32", 2);
}

fn decoding(c: &mut Criterion) {
    let fixtures = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../crates/pixel-ops/tests/fixtures/files"
    );
    let mut paths: Vec<_> = match std::env::var_os("MODELFEED_PICTURES") {
        Some(folder) => fs::read_dir(folder)
            .unwrap()
            .map(|file| file.unwrap().path())
            .collect(),
        None => ["plain.jpg", "exif-6.jpg", "plain.png"]
            .map(|name| Path::new(fixtures).join(name))
            .into(),
    };
    paths.sort();
    let limits = Limits::default();
    for path in paths {
        let (name, bytes) = (
            path.file_name().unwrap().display(),
            fs::read(&path).unwrap(),
        );
        c.bench_function(&format!("probe/{name}"), |b| {
            b.iter(|| pixel_ops::probe(black_box(&bytes), &limits).unwrap());
        });
        c.bench_function(&format!("decode/{name}"), |b| {
            b.iter(|| pixel_ops::decode(&bytes, Alpha::White, &limits).unwrap());
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    targets = backends, elements_and_threads, decoding
}
criterion_main!(benches);

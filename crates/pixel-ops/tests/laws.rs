//! The bytes depend on neither backend nor threads, and `write` is `resize` and then the layout.

mod backends;
mod strategies;

use std::num::NonZeroUsize;

use backends::backends;
use half::{bf16, f16};
use pixel_ops::{
    Backend, Element, Filter, Image, Layout, Levels, Normalise, Profile, Resampler, Size, View,
};
use proptest::prelude::*;
use strategies::{arithmetic, image, seeded, small_size, view};

const STEPS: Normalise = Normalise {
    rescale: Some(1.0 / 255.0),
    mean_std: Some(([0.48, 0.45, 0.4], [0.26, 0.27, 0.28])),
};

/// Sizes that are worth several threads.
fn large_size() -> impl Strategy<Value = Size> {
    (1000..1300_u32, 1100..1200_u32).prop_map(|(width, height)| Size::new(width, height))
}

/// The column, row and channel on the canvas of the value at `index`.
fn place(view: &View, index: usize) -> (usize, usize, usize) {
    let mut rest = index;
    let mut digit = |base: u32| {
        let digit = rest % base as usize;
        rest /= base as usize;
        digit
    };
    match view.layout {
        Layout::Tiles { tile } => {
            let [x, y, channel, column, row] = [
                tile.width,
                tile.height,
                3,
                view.canvas.width / tile.width,
                u32::MAX,
            ]
            .map(&mut digit);
            (
                column * tile.width as usize + x,
                row * tile.height as usize + y,
                channel,
            )
        }
        Layout::Patches {
            patch,
            merge,
            frames,
        } => {
            let across = view.canvas.width / patch / merge;
            let [x, y, _frame, channel, inner_column, inner_row, column, row] =
                [patch, patch, frames, 3, merge, merge, across, u32::MAX].map(&mut digit);
            let at =
                |outer, inner, pixel| (outer * merge as usize + inner) * patch as usize + pixel;
            (at(column, inner_column, x), at(row, inner_row, y), channel)
        }
    }
}

/// What `view` means, one value at a time.
fn laid_out<T: Element>(resized: &Image, view: &View, levels: &Levels<T>) -> Vec<T> {
    let within = |at: usize, offset: i64, len: u32| {
        usize::try_from(at as i128 - i128::from(offset))
            .ok()
            .filter(|&at| at < len as usize)
    };
    let Size { width, height } = view.resized;
    let value = |(x, y, channel): (usize, usize, usize)| {
        let byte = match (within(x, view.left, width), within(y, view.top, height)) {
            (Some(x), Some(y)) => resized.as_bytes()[3 * (y * width as usize + x) + channel],
            _ => view.fill[channel],
        };
        levels.get(channel, byte)
    };
    (0..view.len().unwrap())
        .map(|index| value(place(view, index)))
        .collect()
}

#[track_caller]
fn assert_same<T: Element>(found: &[T], expected: &[T], resampler: Resampler) {
    assert_eq!(found.len(), expected.len());
    if let Some(at) = found.iter().zip(expected).position(|(a, b)| a != b) {
        panic!(
            "value {at} is {:?}, not {:?}, with {resampler:?}",
            found[at], expected[at]
        );
    }
}

/// Holds every backend, on `threads`, to the scalar `resize` on one. Buffers start as `stale`.
fn check<T: Element>(
    (filter, profile): (Filter, Profile),
    threads: usize,
    image: &Image,
    views: &[View],
    stale: T,
) {
    let plain = Resampler::new(filter, profile).with_backend(Backend::SCALAR);
    let levels = Levels::<T>::new(&STEPS, profile);
    let resized: Vec<_> = views
        .iter()
        .map(|view| plain.resize(image, view.resized).unwrap())
        .collect();
    for backend in backends() {
        let resampler = plain
            .with_backend(backend)
            .with_threads(NonZeroUsize::new(threads).unwrap());
        let mut outputs: Vec<_> = views
            .iter()
            .map(|view| vec![stale; view.len().unwrap()])
            .collect();
        let mut targets: Vec<_> = views
            .iter()
            .zip(outputs.iter_mut().map(Vec::as_mut_slice))
            .collect();
        resampler.write_all(image, &levels, &mut targets).unwrap();
        for ((view, resized), output) in views.iter().zip(&resized).zip(&outputs) {
            let again = resampler.resize(image, view.resized).unwrap();
            assert_same(again.as_bytes(), resized.as_bytes(), resampler);
            assert_same(output, &laid_out(resized, view, &levels), resampler);
        }
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn every_backend_writes_the_resized_picture_in_its_layout(
        arithmetic in arithmetic(),
        image in image(small_size()),
        views in prop::collection::vec(view(), 0..4),
        element in 0..4,
    ) {
        match element {
            0 => check(arithmetic, 1, &image, &views, f32::NAN),
            1 => check(arithmetic, 1, &image, &views, bf16::NAN),
            2 => check(arithmetic, 1, &image, &views, f16::NAN),
            _ => check(arithmetic, 1, &image, &views, 0x55_u8),
        }
    }

    #[test]
    fn an_axis_that_stays_is_cropped_like_any_other(
        arithmetic in arithmetic(),
        image in image(small_size()),
        view in view(),
    ) {
        let (kept, other) = (image.size(), view.resized);
        let sizes = [kept, Size::new(kept.width, other.height), Size::new(other.width, kept.height)];
        check(arithmetic, 1, &image, &sizes.map(|resized| View { resized, ..view }), f32::NAN);
    }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn threads_change_nothing(
        arithmetic in arithmetic(),
        threads in prop_oneof![2..6_usize, Just(usize::MAX)],
        image in image(large_size()),
        views in prop::collection::vec(view(), 3),
    ) {
        check(arithmetic, threads, &image, &views, f32::NAN);
    }
}

#[test]
fn more_threads_than_rows_change_nothing() {
    let size = Size::new(1500, 1500);
    let bytes = (0..3 * size.area()).map(|at| (at % 251) as u8);
    let image = Image::new(size, Vec::from_iter(bytes)).unwrap();
    let tile = Size::new(8, 2);
    let view = View::stretched(tile, Layout::Tiles { tile });
    let arithmetic = (Filter::Bilinear, Profile::Pillow);
    check(arithmetic, usize::MAX, &image, &[view], f32::NAN);
}

/// Such outputs are written past the cache, in a way that depends on how their parts are aligned.
#[test]
fn large_patches_are_written_like_small_ones() {
    let size = Size::new(61, 47);
    let bytes = (0..3 * size.area()).map(|at| (at * at % 251) as u8);
    let image = Image::new(size, Vec::from_iter(bytes)).unwrap();
    let patches = |patch, frames| {
        let layout = Layout::Patches {
            patch,
            merge: 2,
            frames,
        };
        [View::stretched(Size::new(630, 420), layout)]
    };
    let arithmetic = (Filter::Bilinear, Profile::Torchvision);
    check(arithmetic, 2, &image, &patches(7, 6), f32::NAN);
    check(arithmetic, 1, &image, &patches(15, 11), bf16::NAN);
}

/// Without this, the comparisons of backends could pass on Arm without running its kernels.
#[test]
#[cfg(target_arch = "aarch64")]
fn neon_is_the_default_on_arm() {
    assert_eq!(Backend::default().to_string(), "neon");
}

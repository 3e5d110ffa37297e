//! Generators for the property tests.

use pixel_ops::{Filter, Image, Layout, Profile, Size, View};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Sizes of tiny sides, sides around the lane counts, and others.
pub fn small_size() -> impl Strategy<Value = Size> {
    let side = || {
        prop_oneof![
            1..=5_u32,
            14..=18_u32,
            30..=34_u32,
            46..=50_u32,
            1..=200_u32
        ]
    };
    (side(), side()).prop_map(|(width, height)| Size::new(width, height))
}

pub fn image(size: impl Strategy<Value = Size>) -> impl Strategy<Value = Image<'static>> {
    size.prop_perturb(|size, mut random| {
        let mut bytes = vec![0; 3 * size.area() as usize];
        random.fill_bytes(&mut bytes);
        // Half of them black or white, so that the filters overshoot.
        bytes
            .iter_mut()
            .for_each(|byte| *byte = byte.saturating_sub(64).saturating_mul(2));
        Image::new(size, bytes).unwrap()
    })
}

pub fn view() -> impl Strategy<Value = View> {
    let tiles = (1..50_u32, 1..50_u32).prop_map(|(width, height)| {
        let tile = Size::new(width, height);
        (Layout::Tiles { tile }, tile)
    });
    let patches = (1..20_u32, 1..4_u32, 1..4_u32).prop_map(|(patch, merge, frames)| {
        (
            Layout::Patches {
                patch,
                merge,
                frames,
            },
            Size::square(patch * merge),
        )
    });
    let offset =
        || prop_oneof![4 => Just(0), 12 => -40..40_i64, 1 => select(&[i64::MIN, i64::MAX][..])];
    (
        prop_oneof![tiles, patches],
        1..4_u32,
        1..4_u32,
        small_size(),
        offset(),
        offset(),
        any::<[u8; 3]>(),
    )
        .prop_map(|((layout, cell), across, down, resized, left, top, fill)| {
            let canvas = Size::new(cell.width * across, cell.height * down);
            View {
                resized,
                canvas,
                left,
                top,
                fill,
                layout,
            }
        })
}

pub fn arithmetic() -> impl Strategy<Value = (Filter, Profile)> {
    let filters = &[Filter::Bilinear, Filter::Bicubic, Filter::Lanczos][..];
    (
        select(filters),
        select(&[Profile::Torchvision, Profile::Pillow, Profile::Pillow12][..]),
    )
}

//! Every backend equals the scalar one.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Backend, Chroma, Halved, SLACK};
use crate::block::{AREA, Block, BlockRow, SIDE};

/// Mostly zeros, and else values of up to a number of bits, which reaches far past an overflow.
fn block() -> impl Strategy<Value = Block> {
    (0..16_u32, 1..40_u32).prop_flat_map(|(dropped, zeros)| {
        let value = any::<i16>().prop_map(move |value| value >> dropped);
        let values = vec(prop_oneof![zeros => Just(0), 2 => value], AREA);
        values.prop_map(|values| values.try_into().unwrap())
    })
}

fn converted(backend: Backend, luma: &[u8], chroma: Chroma, width: usize) -> Vec<u8> {
    let mut out = vec![0; 3 * width];
    backend.ycc(luma, chroma, &mut out);
    out
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_idct_is_the_scalar_one(blocks in vec(block(), 1..4), quantisers in vec(1..4_u16, AREA)) {
        let (width, quantisers) = (SIDE * blocks.len(), quantisers.try_into().unwrap());
        let lines = |backend: Backend| {
            let mut out = vec![0; SIDE * (width + SLACK)];
            backend.idct(BlockRow::new(&blocks), &quantisers, &mut out, width + SLACK);
            Vec::from_iter(out.chunks(width + SLACK).map(|line| line[..width].to_vec()))
        };
        for backend in Backend::available() {
            prop_assert_eq!(lines(backend), lines(Backend::SCALAR), "{}", backend);
        }
    }

    #[test]
    fn upsampling_is_the_scalar_one(
        width in 1..140_usize,
        lines in vec(vec(any::<u8>(), 140 + SLACK), 5),
        biases in prop_oneof![Just([8, 7]), Just([4, 8])],
    ) {
        let line = |index: usize| &lines[index][..1 + width.div_ceil(2) + SLACK];
        let halved = |index| Halved { near: line(index), far: line(index + 1), biases };
        let (luma, chroma) = (&lines[0][..width + SLACK], Chroma::Halved([halved(1), halved(3)]));
        let expected = converted(Backend::SCALAR, luma, chroma, width);
        for backend in Backend::available() {
            prop_assert_eq!(&converted(backend, luma, chroma, width), &expected, "{}", backend);
        }
    }
}

#[test]
fn every_chroma_converts_as_in_scalar() {
    let width = 1 << 16;
    let line = |shift: usize| Vec::from_iter((0..width + SLACK).map(|x| (x >> shift) as u8));
    let (blue, red) = (line(0), line(8));
    // No chroma is clamped with both black and white.
    for luma in [0, 128, 255].map(|level| vec![level; width + SLACK]) {
        let convert = |backend| converted(backend, &luma, Chroma::Full([&blue, &red]), width);
        for backend in Backend::available() {
            assert!(convert(backend) == convert(Backend::SCALAR), "{backend}");
        }
    }
}

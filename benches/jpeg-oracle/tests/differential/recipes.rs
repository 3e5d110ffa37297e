//! Strategies for recipes.

use jpeg_oracle::{Content, Entropy, Quantisers, Recipe, Script, Space};
use proptest::{prelude::*, sample::select};

/// Any kind of file, with sides around the edges of blocks, MCUs and SIMD lanes.
pub fn small() -> impl Strategy<Value = Recipe> {
    let around = |edges: &'static [u32]| (select(edges), 0..5u32).prop_map(|(at, by)| at + by - 2);
    let width = prop_oneof![
        1..9u32,
        1..200u32,
        around(&[8, 16, 32, 48, 64, 96, 128, 256])
    ];
    let height = prop_oneof![1..9u32, 1..80u32, around(&[8, 16, 24, 32, 64])];
    of_size(width, height)
}

/// Any kind of file, short enough to be cut at every byte.
pub fn tiny() -> impl Strategy<Value = Recipe> {
    of_size(1..25u32, 1..25u32)
}

/// Files with some hundred KB of data, mostly in the one Huffman scan that is read as several
/// streams.
pub fn large() -> impl Strategy<Value = Recipe> {
    let content = select(&[Content::Noise, Content::Photo, Content::PhotoOnWhite][..]);
    let huffman = select(&[Entropy::DefaultHuffman, Entropy::OptimisedHuffman][..]);
    let sized = || of_size(400..900u32, 300..600u32);
    let restart_interval = prop_oneof![3 => Just(0), 1 => 1..2000u16];
    let common = (sized(), content, huffman, 70..=100u8, restart_interval).prop_map(
        |(recipe, content, entropy, quality, restart_interval)| Recipe {
            content,
            entropy,
            restart_interval,
            quantisers: Quantisers::Quality(quality),
            script: Script::Sequential,
            ..recipe
        },
    );
    prop_oneof![4 => common, 1 => sized()]
}

fn of_size(
    width: impl Strategy<Value = u32>,
    height: impl Strategy<Value = u32>,
) -> impl Strategy<Value = Recipe> {
    use {Entropy::*, Space::*};
    let space = select(&[Grey, YCbCr, YCbCr, YCbCr, Rgb, Cmyk, Ycck][..]);
    let entropy = select(&[DefaultHuffman, OptimisedHuffman, Arithmetic][..]);
    let restart_interval = prop_oneof![2 => Just(0), 1 => 1..4u16, 1 => 1..40u16];
    let image = (width, height, select(&Content::ALL[..]), space, sampling());
    let coding = (quantisers(), script(), entropy, restart_interval);
    (image, coding, any::<u64>()).prop_map(|(image, coding, seed)| {
        let (width, height, content, space, sampling) = image;
        let (quantisers, script, entropy, restart_interval) = coding;
        made_valid(Recipe {
            width,
            height,
            content,
            space,
            sampling,
            quantisers,
            script,
            entropy,
            restart_interval,
            seed,
        })
    })
}

/// Lossless files have no colour conversion, no arithmetic coding, and restarts only between rows.
fn made_valid(recipe: Recipe) -> Recipe {
    let Script::Lossless { .. } = recipe.script else {
        return recipe;
    };
    Recipe {
        space: match recipe.space {
            Space::YCbCr => Space::Rgb,
            Space::Ycck => Space::Cmyk,
            space => space,
        },
        sampling: [[1, 1]; 4],
        entropy: Entropy::OptimisedHuffman,
        restart_interval: recipe.restart_interval * recipe.width as u16,
        ..recipe
    }
}

fn sampling() -> impl Strategy<Value = [[u8; 2]; 4]> {
    const DIVISORS: &[&[u8]] = &[&[1], &[1, 2], &[1, 2], &[1, 3], &[1, 2, 4]];
    let usual = select(&[[1, 1], [2, 2], [2, 1], [1, 2]][..]);
    let axis = select(DIVISORS).prop_flat_map(|divisors| prop::array::uniform4(select(divisors)));
    prop_oneof![
        usual.prop_map(|luma| [luma, [1, 1], [1, 1], luma]),
        (axis.clone(), axis).prop_map(|(h, v)| std::array::from_fn(|at| [h[at], v[at]])),
    ]
}

fn quantisers() -> impl Strategy<Value = Quantisers> {
    prop_oneof![
        4 => (1..=100u8).prop_map(Quantisers::Quality),
        1 => Just(Quantisers::Quality(100)),
        2 => select(&[4, 40, 255, 1000, 8191][..]).prop_map(Quantisers::UpTo),
    ]
}

fn script() -> impl Strategy<Value = Script> {
    let lossless = (1..=7u8, prop_oneof![Just(0), 0..8u8], any::<bool>());
    prop_oneof![
        4 => Just(Script::Sequential),
        1 => Just(Script::SequentialInGroups),
        2 => Just(Script::Progressive { percent: 100 }),
        2 => (0..100u8).prop_map(|percent| Script::Progressive { percent }),
        1 => lossless.prop_map(|(predictor, point_transform, in_groups)| Script::Lossless {
            predictor,
            point_transform,
            in_groups,
        }),
    ]
}

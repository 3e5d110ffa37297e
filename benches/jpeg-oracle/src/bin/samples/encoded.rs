//! Files as the encoder writes them.

use jpeg_oracle::{Content, Entropy, Quantisers, Recipe, Script, Space};

const BASELINE: Recipe = Recipe::BASELINE;

pub const PROGRESSIVE: Recipe = Recipe {
    script: Script::Progressive { percent: 100 },
    ..BASELINE
};
pub const ARITHMETIC: Recipe = Recipe {
    entropy: Entropy::Arithmetic,
    ..BASELINE
};
pub const RESTARTS: Recipe = Recipe {
    restart_interval: 1,
    ..BASELINE
};

pub const fn lossless(predictor: u8, point_transform: u8, in_groups: bool) -> Recipe {
    Recipe {
        width: 13,
        height: 9,
        space: Space::Rgb,
        sampling: [[1, 1]; 4],
        script: Script::Lossless {
            predictor,
            point_transform,
            in_groups,
        },
        ..BASELINE
    }
}

pub fn recipes() -> impl Iterator<Item = (String, Recipe)> {
    let named = codings()
        .chain(smoothed())
        .chain(colours())
        .chain(extremes());
    let predictors =
        (1..=7).map(|number| (format!("lossless-{number}"), lossless(number, 0, false)));
    named
        .map(|(name, recipe)| (name.into(), recipe))
        .chain(predictors)
        .chain(samplings())
}

type Named = (&'static str, Recipe);

#[rustfmt::skip]
fn codings() -> impl Iterator<Item = Named> {
    let (entropy, script) = (Entropy::Arithmetic, Script::SequentialInGroups);
    [
        ("baseline", BASELINE),
        ("optimised", Recipe { entropy: Entropy::OptimisedHuffman, ..BASELINE }),
        ("restarts", RESTARTS),
        ("several-scans", Recipe { script, seed: 2, ..BASELINE }),
        ("progressive", PROGRESSIVE),
        ("progressive-restarts", Recipe { restart_interval: 4, seed: 1, ..PROGRESSIVE }),
        ("arithmetic", ARITHMETIC),
        ("arithmetic-restarts", Recipe { entropy, ..RESTARTS }),
        ("arithmetic-several-scans", Recipe { script, seed: 2, ..ARITHMETIC }),
        ("arithmetic-progressive", Recipe { entropy, ..PROGRESSIVE }),
        // A refinement of its DC values ends in a cycle, for which the encoder drops many zeros.
        ("arithmetic-dropped-zeros", Recipe {
            width: 184,
            height: 2,
            content: Content::Flat,
            sampling: [[2, 2], [2, 1], [2, 1], [2, 1]],
            quantisers: Quantisers::Quality(4),
            entropy,
            restart_interval: 29,
            seed: 3_861_637_041_861_688_170,
            ..PROGRESSIVE
        }),
        ("lossless-point-transform", lossless(4, 3, false)),
        ("lossless-restarts", Recipe { restart_interval: 26, ..lossless(6, 0, false) }),
        ("lossless-several-scans", Recipe { seed: 2, ..lossless(7, 0, true) }),
    ]
    .into_iter()
}

#[rustfmt::skip]
fn smoothed() -> impl Iterator<Item = Named> {
    let part = |percent| Recipe { script: Script::Progressive { percent }, height: 67, ..BASELINE };
    [
        ("smoothed-dc-only", part(0)),
        ("smoothed-early", part(30)),
        ("smoothed-late", part(70)),
        ("smoothed-two-blocks-wide", Recipe { width: 16, ..part(20) }),
        ("smoothed-arithmetic", Recipe { entropy: Entropy::Arithmetic, seed: 1, ..part(40) }),
    ]
    .into_iter()
}

#[rustfmt::skip]
fn colours() -> impl Iterator<Item = Named> {
    [
        ("grey", Recipe { space: Space::Grey, ..BASELINE }),
        ("grey-progressive", Recipe { space: Space::Grey, ..PROGRESSIVE }),
        ("grey-lossless", Recipe { space: Space::Grey, ..lossless(5, 0, false) }),
        ("rgb", Recipe { space: Space::Rgb, ..BASELINE }),
        ("cmyk", Recipe { space: Space::Cmyk, sampling: [[1, 1]; 4], ..BASELINE }),
        ("cmyk-lossless", Recipe { space: Space::Cmyk, ..lossless(4, 0, false) }),
        ("ycck", Recipe { space: Space::Ycck, ..BASELINE }),
    ]
    .into_iter()
}

#[rustfmt::skip]
fn extremes() -> impl Iterator<Item = Named> {
    let harsh = |quantisers| Recipe { content: Content::Extremes, quantisers, ..BASELINE };
    [
        ("one-pixel", Recipe { width: 1, height: 1, ..BASELINE }),
        // Chroma of at most two columns is repeated, not interpolated.
        ("four-pixels-wide", Recipe { width: 4, ..BASELINE }),
        ("quality-100", harsh(Quantisers::Quality(100))),
        ("quantisers-of-16-bits", harsh(Quantisers::UpTo(600))),
        // Enough data for several streams, and for the window on it to slide a few times.
        ("large", Recipe { width: 501, height: 331, quantisers: Quantisers::Quality(90), ..BASELINE }),
    ]
    .into_iter()
}

/// Wide enough for a whole register of every backend, and a remainder.
fn samplings() -> impl Iterator<Item = (String, Recipe)> {
    let luma = [
        [1, 1],
        [2, 1],
        [1, 2],
        [2, 2],
        [3, 1],
        [4, 1],
        [1, 4],
        [4, 2],
    ];
    let mixed = [
        [[2, 2], [2, 1], [1, 2]],
        [[1, 1], [2, 2], [1, 1]],
        [[2, 1], [2, 1], [2, 1]],
        [[4, 4], [2, 2], [1, 2]],
    ];
    let all = luma
        .map(|luma| [luma, [1, 1], [1, 1]])
        .into_iter()
        .chain(mixed);
    all.map(|[y, cb, cr]| {
        let factors = [y, cb, cr].map(|[h, v]| format!("{h}x{v}")).join("-");
        let recipe = Recipe {
            width: 147,
            height: 19,
            sampling: [y, cb, cr, y],
            ..BASELINE
        };
        (format!("sampling-{factors}"), recipe)
    })
}

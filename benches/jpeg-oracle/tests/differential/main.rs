//! `exact-jpeg` against the C library, on generated files.

mod damage;
mod recipes;

use std::{env, fs, path::Path};

use jpeg_oracle::{Limits, Recipe, Strips, Verdict, check, segments};
use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};

use crate::damage::{Damage, damage, quantisers, requantise, unaimed_damage};

const LIMITS: Limits = Limits {
    max_pixels: 1 << 21,
    max_scans: 1000,
};

/// `ORACLE_SEED` chooses other cases.
fn config(cases: u32) -> ProptestConfig {
    let seed = env::var("ORACLE_SEED").map_or(0, |seed| seed.parse().expect("a number"));
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    }
}

/// Saves a file that fails under the test's name. The last one saved is the smallest.
fn hold(test: &str, file: &[u8], verdict: &Verdict, strips: u64) -> Result<(), TestCaseError> {
    check(file, verdict, LIMITS, Strips(strips)).map_err(|why| {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{test}.jpg"));
        fs::write(&path, file).unwrap();
        TestCaseError::fail(format!("{why}; see {}", path.display()))
    })
}

/// For a file that is known to have all its data.
fn decodes_as_in_c(test: &str, file: &[u8], strips: u64) -> Result<(), TestCaseError> {
    let (Verdict::Decode(image) | Verdict::DecodeUnlessCut(image)) = Verdict::of(file, LIMITS)
    else {
        return Err(TestCaseError::fail("C must decode it"));
    };
    hold(test, file, &Verdict::Decode(image), strips)
}

fn is_refused(test: &str, file: &[u8], strips: u64) -> Result<(), TestCaseError> {
    let verdict = Verdict::of(file, LIMITS);
    prop_assert!(matches!(verdict, Verdict::Refuse(_)), "C must lack data");
    hold(test, file, &verdict, strips)
}

/// The lengths at which a file lacks some of its entropy data.
fn cuts(file: &[u8]) -> Vec<usize> {
    segments(file).flat_map(|segment| segment.data).collect()
}

fn damaged(recipe: Recipe, damages: &[Damage]) -> Vec<u8> {
    let mut file = recipe.encode();
    damages.iter().for_each(|damage| damage.apply(&mut file));
    file
}

proptest! {
    #![proptest_config(config(4000))]

    #[test]
    fn small_files_decode_as_in_c(recipe in recipes::small(), strips: u64) {
        decodes_as_in_c("small", &recipe.encode(), strips)?;
    }
}

proptest! {
    #![proptest_config(config(1000))]

    #[test]
    fn overflow_is_that_of_the_simd_path(
        recipe in recipes::small(),
        tables in quantisers(),
        strips: u64,
    ) {
        let mut file = recipe.encode();
        requantise(&mut file, &tables);
        decodes_as_in_c("overflow", &file, strips)?;
    }
}

proptest! {
    #![proptest_config(config(12_000))]

    #[test]
    fn small_damaged_files_follow_the_rule(
        recipe in recipes::small(),
        damages in vec(damage(), 1..3),
        strips: u64,
    ) {
        let file = damaged(recipe, &damages);
        hold("small-damaged", &file, &Verdict::of(&file, LIMITS), strips)?;
    }
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn large_files_decode_as_in_c(recipe in recipes::large(), strips: u64) {
        decodes_as_in_c("large", &recipe.encode(), strips)?;
    }

    #[test]
    fn large_damaged_files_follow_the_rule(
        recipe in recipes::large(),
        damages in vec(unaimed_damage(), 1..4),
        strips: u64,
    ) {
        let file = damaged(recipe, &damages);
        hold("large-damaged", &file, &Verdict::of(&file, LIMITS), strips)?;
    }

    #[test]
    fn a_cut_in_a_large_file_is_refused(recipe in recipes::large(), cut: Index, strips: u64) {
        let file = recipe.encode();
        is_refused("large-cut", &file[..*cut.get(&cuts(&file))], strips)?;
    }
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn every_cut_in_the_entropy_data_is_refused(recipe in recipes::tiny(), strips: u64) {
        let file = recipe.encode();
        for cut in cuts(&file) {
            is_refused("cut", &file[..cut], strips)?;
        }
    }
}

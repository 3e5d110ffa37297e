//! Resolution logic equals the reference's, and never panics. These need no feature.

use std::{fs, num::NonZeroU32};

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use vlm_processors::geometry::{
    self, AnyRes, Error, Features, Rate, Size, SmartResize, longest_edge, shortest_edge,
    whole_tiles,
};

fn six_by_six() -> Vec<Size> {
    (0..36)
        .map(|at| Size::new(384 * (1 + at % 6), 384 * (1 + at / 6)))
        .collect()
}

#[test]
fn sizes_and_counts_equal_transformers() {
    let qwen = SmartResize {
        patch_size: 14,
        merge_size: 2,
        min_pixels: 3136,
        max_pixels: 1_003_520,
    };
    let five = [(672, 336), (336, 672), (672, 672), (336, 1008), (1008, 336)]
        .map(|(w, h)| Size::new(w, h));
    let llava = AnyRes::new(five.into(), 336, Features::new(24)).unwrap();
    let downsampled = "3/8".parse::<Rate>().unwrap().apply(24).unwrap();
    let granite = AnyRes::new(six_by_six(), 384, Features::new(downsampled)).unwrap();
    let mut capped = Features::new(27);
    capped.max_tiles = NonZeroU32::new(9);
    let one_vision = AnyRes::new(six_by_six(), 384, capped).unwrap();

    let rows = fs::read_to_string(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/geometry.jsonl"
    ))
    .unwrap();
    assert!(rows.lines().count() > 400);
    for row in rows
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
    {
        let [width, height] = serde_json::from_value(row["size"].clone()).unwrap();
        let size = Size::new(width, height);
        let pair = |size: Result<Size, Error>| size.ok().map(|size| [size.width, size.height]);
        // A side beyond `u32` is an error here.
        let fits = row["shortest"]
            .as_array()
            .unwrap()
            .iter()
            .all(|side| side.as_u64() <= Some(u32::MAX.into()));
        let mut expected = row.clone();
        expected["shortest"] = if fits {
            row["shortest"].clone()
        } else {
            Value::Null
        };
        expected["tiles"] = if row["tiles"].as_array().unwrap().contains(&json!(0)) {
            Value::Null
        } else {
            row["tiles"].clone()
        };
        let ours = json!({
            "size": [width, height],
            "qwen": pair(qwen.resize(size)),
            "llava": llava.tokens(size).unwrap(),
            "granite": granite.tokens(size).unwrap(),
            "onevision": one_vision.tokens(size).unwrap(),
            "shortest": pair(shortest_edge(size, 224)),
            "longest": pair(longest_edge(size, 2048)),
            "tiles": pair(whole_tiles(longest_edge(size, 2048).unwrap(), 512)),
        });
        assert_eq!(ours, expected);
    }
}

#[test]
fn the_first_of_two_equal_pinpoints_wins() {
    let [wide, tall] = [Size::new(672, 336), Size::new(336, 672)];
    assert_eq!(
        geometry::best_resolution(Size::square(100), &[wide, tall]),
        Ok(wide)
    );
    assert_eq!(
        geometry::best_resolution(Size::square(100), &[tall, wide]),
        Ok(tall)
    );
}

#[test]
fn a_rate_is_an_exact_fraction() {
    let half = Rate::try_from(0.5).unwrap();
    for text in ["4/8", "0.5", " .50 ", "5e-1", "+1/2"] {
        assert_eq!(text.parse(), Ok(half), "{text}");
    }
    assert_eq!("0.3".parse::<Rate>().unwrap().apply(10), Ok(3));
    assert_eq!(Rate::try_from(0.3).unwrap().apply(10), Ok(2));
    assert_eq!(
        half.apply(1),
        Err(Error::NoPatches {
            rate: half,
            patches: 1
        })
    );
    for text in ["0", "1/0", "-1/2", "half", "", "1e99"] {
        assert!(
            matches!(text.parse::<Rate>(), Err(Error::Rate { .. })),
            "{text}"
        );
    }
    for number in [0.0, -0.5, f64::NAN, f64::INFINITY, 1e300] {
        assert!(
            matches!(Rate::try_from(number), Err(Error::Rate { .. })),
            "{number}"
        );
    }
}

fn extreme() -> impl Strategy<Value = u32> {
    prop_oneof![0..4u32, 1..5000u32, any::<u32>(), Just(u32::MAX)]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_numbers_give_a_sound_answer_or_an_error([width, height, a, b, c, d] in prop::array::uniform6(extreme())) {
        let size = Size::new(width, height);
        let qwen = SmartResize { patch_size: a, merge_size: b, min_pixels: c.into(), max_pixels: u64::from(d).pow(2) };
        if let Ok(resized) = qwen.resize(size) {
            prop_assert_eq!(qwen.tokens(size).unwrap() * u64::from(a * b).pow(2), resized.area());
        }
        let pinpoints = vec![Size::new(a.saturating_mul(b), a), Size::new(a, a.saturating_mul(c))];
        if let Ok(tiled) = AnyRes::new(pinpoints, a, Features::new(d)) && let Ok(tiling) = tiled.tiling(size) {
            prop_assert!(tiling.resized.width <= tiling.canvas.width && tiling.resized.height <= tiling.canvas.height);
            prop_assert!(tiled.tokens(size).ok().is_none_or(|tokens| tokens >= u64::from(d).pow(2)));
        }
        for result in [shortest_edge(size, a), longest_edge(size, a), whole_tiles(size, a)] {
            prop_assert!(result.ok().is_none_or(|size| size.area() > 0));
        }
    }
}

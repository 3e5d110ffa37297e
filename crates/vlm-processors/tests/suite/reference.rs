//! Every tensor equals transformers', byte for byte.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    num::NonZeroUsize,
    str::FromStr,
};

use serde_json::{Value, from_value, json};
use sha2::{Digest, Sha256};
use vlm_processors::{
    Batch, LocalMedia, Options, Part, PixelRange, Request, VideoPart, VideoSource, geometry::Size,
};

use crate::{files, fixture, load, picture, processor, request, values};

const CLIPS: &str = "../../../video-frames/tests/clips";

fn options(given: &Value) -> Options {
    fn word<T: FromStr>(value: &Value) -> Option<T> {
        value
            .as_str()
            .map(|word| word.parse().ok().expect("a known option value"))
    }
    let mut options = Options::default();
    options.dtype = word(&given["dtype"]);
    options.resampler = word(&given["resampler"]);
    options.alpha = word(&given["alpha"]).unwrap_or_default();
    options.padding_side = word(&given["padding_side"]);
    options.allow_special = word(&given["allow_special"]).unwrap_or_default();
    options.pixels = PixelRange {
        min: given["min_pixels"].as_u64(),
        max: given["max_pixels"].as_u64(),
    };
    options.pad_to_multiple_of = given["pad_to_multiple_of"]
        .as_u64()
        .and_then(|n| NonZeroUsize::new(n as usize));
    options.sampling.fps = given["fps"].as_f64();
    options.sampling.num_frames = from_value(given["num_frames"].clone()).unwrap();
    options.labels = given["labels"] == true;
    options.positions = given["positions"] == true;
    options
}

/// The first way in which `batch` is not as expected.
fn difference(batch: &Batch, expected: &Value) -> Option<String> {
    let expected = expected.as_object().unwrap();
    let names: BTreeSet<_> = batch.iter().map(|(name, _)| name).collect();
    if names != expected.keys().map(String::as_str).collect() {
        return Some(format!("the tensors are {names:?}"));
    }
    expected.iter().find_map(|(name, want)| {
        let tensor = &batch[name.as_str()];
        if let Some(runs) = want["runs"].as_array() {
            let repeat = |run: &Value| {
                vec![
                    run.get(0).unwrap_or(run).as_i64().unwrap();
                    run[1].as_u64().unwrap_or(1) as usize
                ]
            };
            let (want, found): (Vec<_>, _) =
                (runs.iter().flat_map(repeat).collect(), values(batch, name));
            if let Some(at) =
                (0..want.len().max(found.len())).find(|&at| want.get(at) != found.get(at))
            {
                return Some(format!(
                    "{name}[{at}] is {:?}, not {:?}",
                    found.get(at),
                    want.get(at)
                ));
            }
        } else if want["sha256"] != format!("{:x}", Sha256::digest(tensor.as_bytes())) {
            return Some(format!(
                "{name} of {:?} has other bytes than {want}",
                tensor.shape()
            ));
        }
        let (dtype, shape) = (tensor.dtype().to_string(), json!(tensor.shape()));
        (want["dtype"] != dtype || want["shape"] != shape)
            .then(|| format!("{name} is {dtype} {shape}"))
    })
}

/// The lines of a fixture that are `wanted`, of which there are more than `least`.
fn lines(name: &str, least: usize, wanted: impl Fn(&Value) -> bool) -> Vec<Value> {
    let text = fs::read_to_string(fixture(name)).unwrap();
    let lines = Vec::from_iter(
        text.lines()
            .map(|it| serde_json::from_str(it).unwrap())
            .filter(wanted),
    );
    assert!(lines.len() > least);
    lines
}

fn has_video_file(case: &Value) -> bool {
    case["id"].as_str().unwrap().contains("video-file")
}

fn check(layout: &str, threads: usize, cases: &[Value]) {
    let fault = |case: &Value| {
        let mut options = options(&case["options"]);
        options.threads = NonZeroUsize::new(threads);
        let requests: Vec<_> = case["requests"]
            .as_array()
            .unwrap()
            .iter()
            .cloned()
            .map(request)
            .collect();
        let mut folder = files(
            &format!("{layout}/{}", case["model"].as_str().unwrap()),
            &case["edits"],
        );
        for (name, keys) in case["edits"].as_object().unwrap() {
            folder.entry(name.clone()).or_insert(keys.to_string());
        }
        let batch = load(folder).and_then(|mut processor| {
            if has_video_file(case) {
                processor = processor.with_media(LocalMedia::unconfined(fixture(CLIPS)));
            }
            processor.with_options(options)?.encode(&requests)
        });
        let fault = batch.map_or_else(
            |error| Some(error.to_string()),
            |batch| difference(&batch, &case["tensors"]),
        );
        Some(format!("{}: {}", case["id"], fault?))
    };
    let faults: Vec<_> = cases.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn folders_of_separate_files_on_one_thread() {
    check("models", 1, &lines("cases.jsonl", 100, |_| true));
}

#[test]
fn folders_as_transformers_5_saves_them_on_three_threads() {
    check("saved", 3, &lines("cases.jsonl", 100, is_saved));
}

fn is_saved(case: &Value) -> bool {
    case["edits"] == json!({})
        && fixture("saved")
            .join(case["model"].as_str().unwrap())
            .exists()
}

#[test]
fn videos_given_as_frames() {
    check(
        "models",
        1,
        &lines("videos.jsonl", 100, |case| !has_video_file(case)),
    );
    check(
        "saved",
        3,
        &lines("videos.jsonl", 100, |case| {
            is_saved(case) && !has_video_file(case)
        }),
    );
}

#[cfg(feature = "ffmpeg-tests")]
#[test]
fn video_files() {
    check("models", 2, &lines("videos.jsonl", 10, has_video_file));
}

#[test]
fn the_frames_that_each_family_chooses() {
    for family in lines("sampling.jsonl", 6, |_| true) {
        type Row = (usize, f64, Option<f64>, Option<u32>, String);
        let rows: Vec<Row> = from_value(family["rows"].clone()).unwrap();
        assert!(rows.len() > 50);
        for (count, rate, fps, num_frames, expected) in rows {
            let processor = processor(family["model"].as_str().unwrap(), |options| {
                (options.sampling.fps, options.sampling.num_frames) = (fps, num_frames);
                options.limits.max_video_frames = u64::MAX;
                options.limits.max_output_bytes = u64::MAX;
            });
            let mut video = VideoPart::new(VideoSource::from_iter(vec![Size::square(24); count]));
            (video.metadata.fps, video.metadata.duration) = (Some(rate), Some(count as f64 / rate));
            let plan = processor
                .plan(&[Request::user([Part::Video(video)])])
                .unwrap();
            let chosen = Vec::from_iter(plan.videos().flat_map(|it| it.frames()).map(|it| it.0));
            let digest = format!("{:.12x}", Sha256::digest(format!("{chosen:?}")));
            assert_eq!(
                digest, expected,
                "{} of {count} at {rate}: {chosen:?}",
                family["model"]
            );
        }
    }
}

#[test]
fn a_hundred_sizes_for_each_family() {
    for row in lines("sizes.jsonl", 12, |_| true) {
        let processor = processor(row["model"].as_str().unwrap(), |_| ());
        let sizes: Vec<(u32, u32, Option<String>)> = from_value(row["sizes"].clone()).unwrap();
        for (width, height, expected) in sizes {
            let batch = processor.encode(&[Request::user([picture(Size::new(width, height))])]);
            let digest = batch.ok().map(|batch| {
                let by_name = BTreeMap::from_iter(batch.iter());
                let bytes = Vec::from_iter(by_name.values().map(|it| it.as_bytes())).concat();
                format!("{:.12x}", Sha256::digest(bytes))
            });
            assert_eq!(digest, expected, "{} at {width}x{height}", row["model"]);
        }
    }
}

//! Every tensor equals transformers', byte for byte.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    num::NonZeroUsize,
    str::FromStr,
};

use serde_json::{Value, from_value, json};
use sha2::{Digest, Sha256};
use vlm_processors::{Batch, Options, PixelRange, Request, geometry::Size};

use crate::{files, fixture, load, picture, processor, request, values};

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

fn check(layout: &str, threads: usize, wanted: impl Fn(&Value) -> bool) {
    let cases = fs::read_to_string(fixture("cases.jsonl")).unwrap();
    let cases: Vec<Value> = cases
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .filter(wanted)
        .collect();
    assert!(cases.len() > 100);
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
        let batch =
            load(folder).and_then(|processor| processor.with_options(options)?.encode(&requests));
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
    check("models", 1, |_| true);
}

#[test]
fn folders_as_transformers_5_saves_them_on_three_threads() {
    check("saved", 3, |case| {
        case["edits"] == json!({})
            && fixture("saved")
                .join(case["model"].as_str().unwrap())
                .exists()
    });
}

#[test]
fn a_hundred_sizes_for_each_family() {
    let rows = fs::read_to_string(fixture("sizes.jsonl")).unwrap();
    assert!(rows.lines().count() >= 13);
    for row in rows.lines() {
        let row: Value = serde_json::from_str(row).unwrap();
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

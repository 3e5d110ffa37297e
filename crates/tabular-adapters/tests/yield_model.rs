//! The yield model: its config files, and its tensors against numpy's.

mod common;

use std::fs::{self, File};

use common::{Cause, assert_refused, bits, fixture};
use encoding_core::Batch;
use serde_json::{Value as Json, json};
use tabular_adapters::{Error, Format, Schema, Value, YieldModel};

fn check_fixtures(schema: Schema, expected: &str) {
    let expected = Batch::load(fixture(expected)).unwrap();
    for name in [
        "records.json",
        "records.jsonl",
        "strings.json",
        "records.csv",
    ] {
        let file = File::open(fixture(name)).unwrap();
        let encoded = schema.read(file, Format::from_path(name).unwrap()).unwrap();
        assert_eq!(bits(&encoded.batch), bits(&expected), "{name}");
    }
}

/// Loads a model whose `config.json` is a minimal one with `changes` made to it.
fn load(tokenizer_config: Json, changes: Json) -> Result<YieldModel, Error> {
    let mut config = json!({
        "weather_vars": ["rain"], "w_mean": [1], "w_std": [2],
        "soil_vars": ["clay", "sand"], "s_mean": [3, 4], "s_std": [5, 6],
    });
    config
        .as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    let [tokenizer_config, config] = [tokenizer_config, config].map(|json| json.to_string());
    YieldModel::from_configs(Some(tokenizer_config.as_bytes()), Some(config.as_bytes()))
}

fn record(weeks: usize, cutoff: Option<i32>) -> [Value; 1] {
    [Value::object([
        ("weather", Value::object([("rain", vec![0.5; weeks])])),
        ("soil", Value::object([("clay", 1), ("sand", 2)])),
        ("cutoff", cutoff.into()),
    ])]
}

#[test]
fn every_format_gives_numpys_tensors() {
    let model = YieldModel::from_path(fixture("model")).unwrap();
    check_fixtures(model.schema(), "plain.safetensors");
    check_fixtures(
        model.normalizing_schema().unwrap(),
        "normalized.safetensors",
    );
    assert!(
        model
            .schema()
            .tensor_names()
            .eq(["weather", "soil", "crop_id", "horizon_idx"])
    );
}

#[test]
fn either_config_is_enough_even_as_windows_saves_it() {
    for file in YieldModel::FILES {
        let folder = tempfile::tempdir().unwrap();
        let text = fs::read_to_string(fixture("model").join(file)).unwrap();
        fs::write(
            folder.path().join(file),
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
        )
        .unwrap();
        assert!(YieldModel::is_in(&folder));
        check_fixtures(
            YieldModel::from_path(&folder).unwrap().schema(),
            "plain.safetensors",
        );
    }
}

#[test]
fn other_folders_are_told_apart_and_refused() {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("config.json");
    fs::write(&config, r#"{"model_type": "llava"}"#).unwrap();
    assert!(!YieldModel::is_in(&folder));
    assert_refused(
        YieldModel::from_path(&folder),
        Cause::Setting,
        "weather_vars is in neither",
    );
    assert_refused(
        YieldModel::from_path(folder.path().join("absent")),
        Cause::ConfigFile,
        "cannot read",
    );
    fs::write(&config, "{").unwrap();
    assert_refused(
        YieldModel::from_path(&folder),
        Cause::ConfigFile,
        "config.json: not a JSON object",
    );
}

#[test]
fn settings_come_from_the_tokenizer_then_the_model_then_the_defaults() {
    let schema = load(json!({}), json!({})).unwrap().schema();
    assert_refused(
        schema.encode(record(52, Some(21))),
        Cause::Value,
        "one of 20, 24, 28, 32, 36, 40, 44, 48, 52, got 21",
    );

    let model = load(
        json!({"K": 3, "eval_cutoffs": null}),
        json!({"K": 9, "eval_cutoffs": [3, 2]}),
    );
    let batch = model
        .unwrap()
        .schema()
        .encode(record(3, None))
        .unwrap()
        .batch;
    assert_eq!(batch.array::<i64>("horizon_idx").unwrap()[0], 3);
}

#[test]
fn unusable_settings_are_refused_by_name() {
    for (changes, cause, words) in [
        (
            json!({"K": "52"}),
            Cause::Setting,
            "K in config.json is unusable",
        ),
        (json!({"K": 0}), Cause::Schema, "weather: has a length of 0"),
        (
            json!({"eval_cutoffs": []}),
            Cause::Schema,
            "cutoff: allows no integer",
        ),
        (
            json!({"soil_vars": []}),
            Cause::Schema,
            "soil: has no variables",
        ),
        (
            json!({"soil_vars": ["clay", "clay"]}),
            Cause::Schema,
            "\"clay\" is used twice",
        ),
    ] {
        assert_refused(load(json!({}), changes), cause, words);
    }
    let huge = load(json!({"K": u32::MAX}), json!({})).unwrap().schema();
    assert_refused(
        huge.encode(record(1, None)),
        Cause::OutputLimit,
        "past its limit",
    );
}

#[test]
fn bad_statistics_matter_only_for_normalising() {
    for (tokenizer_config, changes, cause, words) in [
        (
            json!({}),
            json!({"w_std": null}),
            Cause::Setting,
            "w_std in config.json is missing",
        ),
        (
            json!({}),
            json!({"s_mean": [1]}),
            Cause::Setting,
            "s_mean in config.json has 1 values for 2",
        ),
        (
            json!({}),
            json!({"s_std": [1, 0]}),
            Cause::Schema,
            "sand needs a finite mean and a std above 0",
        ),
        (
            json!({"soil_vars": ["sand", "clay"]}),
            json!({}),
            Cause::Setting,
            "soil_vars differs between",
        ),
    ] {
        assert_refused(
            load(tokenizer_config, changes)
                .unwrap()
                .normalizing_schema(),
            cause,
            words,
        );
    }
}

//! What a model's config files tell without its vocabulary.

use std::{collections::BTreeMap, fs};

use proptest::prelude::*;
use serde_json::{Value, json};
use vlm_processors::{Error, ErrorKind, ModelInfo, Part, Request, geometry::Size};

use crate::{any_model, assert_refused, files, fixture, other_settings, processor, seeded};

fn info(files: BTreeMap<String, String>) -> Result<ModelInfo, Error> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    ModelInfo::from_path(folder.path())
}

/// The files of a fixture that are neither vocabulary nor template.
fn configs(model: &str, edits: Value) -> BTreeMap<String, String> {
    let mut files = files(&format!("models/{model}"), &edits);
    files.retain(|name, _| name.ends_with("config.json"));
    files
}

#[test]
fn stop_ids_and_context_lengths_are_those_of_transformers() {
    let lines = fs::read_to_string(fixture("facts.jsonl")).unwrap();
    assert!(!lines.is_empty());
    for line in lines.lines() {
        let row: Value = serde_json::from_str(line).unwrap();
        let mut files = BTreeMap::new();
        match row["config"]["model_type"].as_str().unwrap() {
            "llava" => files = configs("llava-1.5", json!({})),
            "paddleocr_vl" => files = configs("paddleocr-vl", json!({})),
            _ => {}
        }
        for name in ["config", "generation_config"] {
            let text = row[name].is_object().then(|| row[name].to_string());
            files.extend(text.map(|text| (format!("{name}.json"), text)));
        }
        let info = info(files).unwrap();
        assert_eq!(
            json!([info.stop_ids(), info.context_length()]),
            json!([row["stop_ids"], row["context_length"]]),
            "{line}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn image_tokens_are_those_of_a_plan(
        model in any_model(),
        sides in prop::collection::vec((1..600u32, 1..600u32), 1..4),
        own: bool,
        without_tokenizer_config: bool,
    ) {
        let sizes = Vec::from_iter(sides.into_iter().map(|(width, height)| Size::new(width, height)));
        let mut request = Request::user(sizes.iter().copied().map(Part::image));
        if own {
            request.mm_processor_kwargs = other_settings(model);
        }
        let mut files = configs(model, json!({}));
        files.retain(|name, _| !(without_tokenizer_config && name.starts_with("tokenizer")));
        let info = info(files).unwrap().with_settings(&request.mm_processor_kwargs).unwrap();
        let planned = processor(model, |_| ()).plan(&[request]).map(|plan| {
            let embeddings = |mask: Vec<bool>| mask.into_iter().map(u64::from).sum::<u64>();
            Vec::from_iter(plan.images().map(|image| embeddings(image.embedding_mask())))
        });
        prop_assert_eq!(info.image_tokens(&sizes).map_err(|it| it.kind()), planned.map_err(|it| it.kind()));
    }
}

#[test]
fn pixel_bounds_count_and_video_settings_pass() {
    let info = info(configs("qwen2-vl", json!({}))).unwrap();
    let settings = json!({"max_pixels": 640, "fps": 2});
    let bounded = info.with_settings(settings.as_object().unwrap()).unwrap();
    let size = Size::new(101, 44);
    let plan = processor("qwen2-vl", |options| options.pixels.max = Some(640));
    let plan = plan.plan(&[Request::user([Part::image(size)])]).unwrap();
    let expected = plan.images().next().unwrap().tokens();
    assert_eq!(bounded.image_tokens(&[size]).unwrap(), [expected]);
    assert_ne!(info.image_tokens(&[size]).unwrap(), [expected]);
}

#[test]
fn what_cannot_be_told_is_refused() {
    let with = |name: &str, text: &str| {
        let mut files = configs("qwen2-vl", json!({}));
        files.insert(name.into(), text.into());
        info(files)
    };
    let generation = "generation_config.json";
    let marked = with(generation, "\u{feff}{\"eos_token_id\": 4, \"top_p\": NaN}").unwrap();
    assert_eq!(marked.stop_ids(), [4]);
    let model = ErrorKind::Model;
    assert_refused(with(generation, "{"), model, &[generation, "line 1"]);
    let wrong = with(generation, r#"{"eos_token_id": [1, "x"]}"#);
    assert_refused(wrong, model, &[generation, "eos_token_id"]);
    let wrong = with("config.json", r#"{"max_position_embeddings": -1}"#);
    assert_refused(wrong, model, &["max_position_embeddings"]);
    assert_refused(info(BTreeMap::new()), model, &["no file gives"]);
    assert_refused(ModelInfo::from_path("absent"), model, &["absent"]);

    let unknown = json!({"max_pixles": 9});
    let unknown = marked.with_settings(unknown.as_object().unwrap());
    assert_refused(unknown, ErrorKind::Request, &["max_pixles"]);
    let empty = marked.image_tokens(&[Size::square(9), Size::new(0, 9)]);
    assert_refused(empty, ErrorKind::Media, &["image [1]"]);
    let huge = marked.image_tokens(&[Size::square(u32::MAX)]);
    assert_refused(huge, ErrorKind::Limit("max_image_pixels"), &["image [0]"]);
    let enlarged = json!({"min_pixels": 1u64 << 40});
    let enlarged = marked.with_settings(enlarged.as_object().unwrap()).unwrap();
    let enlarged = enlarged.image_tokens(&[Size::square(9)]);
    assert_refused(
        enlarged,
        ErrorKind::Limit("max_image_pixels"),
        &["pass through"],
    );
    for folder in ["text/qwen", "models/clip"] {
        let info = ModelInfo::from_path(fixture(folder)).unwrap();
        let tokens = info.image_tokens(&[Size::square(9)]);
        assert_refused(tokens, ErrorKind::Request, &["no tokens"]);
    }
}

//! Model folders: other spellings load alike, and what cannot be obeyed is refused by name.

use serde_json::json;
use vlm_processors::{
    ErrorKind, Options, Overflow, Part, PixelRange, Request, Specials, geometry::Size,
};

use crate::{MODELS, assert_refused, edited, files, load, picture, processor};

const IMAGE: &str = "preprocessor_config.json";
const PROCESSOR: &str = "processor_config.json";
const TOKENIZER: &str = "tokenizer_config.json";

fn question() -> [Request; 1] {
    [Request::user([
        picture(Size::new(150, 120)),
        Part::text("What is it?"),
    ])]
}

#[test]
fn every_spelling_of_the_pixel_limits_means_the_same() {
    let expected = processor("qwen2-vl", |options| options.pixels.max = Some(4096))
        .encode(&question())
        .unwrap();
    let sizes = [
        json!({"shortest_edge": 256, "longest_edge": 4096}),
        json!({"min_pixels": 256, "max_pixels": 4096.0}),
        json!({"shortest_edge": 256, "longest_edge": 4096, "min_pixels": 1, "max_pixels": null}),
    ];
    for size in sizes {
        let edits = json!({IMAGE: {"min_pixels": "absent", "max_pixels": null, "size": size}});
        assert_eq!(
            edited("qwen2-vl", edits)
                .unwrap()
                .encode(&question())
                .unwrap(),
            expected
        );
    }
    let mut on_part = question();
    on_part[0]
        .images_mut()
        .for_each(|image| image.pixels.max = Some(4096));
    assert_eq!(
        processor("qwen2-vl", |options| options.pixels.max = Some(300))
            .encode(&on_part)
            .unwrap(),
        expected
    );
}

#[test]
fn files_saved_on_windows_load_alike() {
    for model in MODELS.into_iter().filter(|&model| model != "qwen-vl") {
        let mut saved = files(&format!("saved/{model}"), &json!({}));
        saved
            .values_mut()
            .for_each(|text| *text = format!("\u{feff}{}", text.replace('\n', "\r\n")));
        assert_eq!(
            load(saved).unwrap().encode(&question()).unwrap(),
            processor(model, |_| ()).encode(&question()).unwrap()
        );
    }
}

#[test]
fn bad_settings_are_refused_by_name() {
    let cases = [
        (
            "qwen2-vl",
            PROCESSOR,
            json!({"processor_class": "GemmaProcessor"}),
            &["GemmaProcessor", "LLaVA-NeXT", "qwen3_5"][..],
        ),
        (
            "qwen2-vl",
            IMAGE,
            json!({"image_processor_type": "ViTImageProcessor"}),
            &["ViTImageProcessor"],
        ),
        (
            "qwen2-vl",
            IMAGE,
            json!({"min_pixels": 9999}),
            &["min_pixels", "9999", "9216"],
        ),
        (
            "qwen2-vl",
            IMAGE,
            json!({"max_pixels": -1}),
            &[IMAGE, "max_pixels is -1"],
        ),
        (
            "qwen2-vl",
            IMAGE,
            json!({"merge_size": 0}),
            &["merge_size is 0"],
        ),
        (
            "qwen2-vl",
            IMAGE,
            json!({"temporal_patch_size": 1e12}),
            &["temporal_patch_size"],
        ),
        (
            "qwen2-vl",
            IMAGE,
            json!({"patch_size": 8}),
            &["patch_size is 8", "4 in config.json"],
        ),
        (
            "qwen2-vl",
            IMAGE,
            json!({"image_std": [1, 0, 1]}),
            &["image_std"],
        ),
        (
            "qwen2-vl",
            IMAGE,
            json!({"image_mean": null}),
            &["image_mean is null"],
        ),
        (
            "qwen2-vl",
            IMAGE,
            json!({"rescale_factor": 0}),
            &["rescale_factor"],
        ),
        (
            "qwen2-vl",
            IMAGE,
            json!({"resample": 0}),
            &["resample is 0"],
        ),
        (
            "qwen2-vl",
            IMAGE,
            json!({"do_resize": "yes"}),
            &["do_resize"],
        ),
        (
            "qwen3.5",
            IMAGE,
            json!({"size": {"height": 4, "width": 4}}),
            &["size", "shortest_edge"],
        ),
        (
            "qwen2-vl",
            TOKENIZER,
            json!({"max_pixels": 0}),
            &[TOKENIZER, "max_pixels"],
        ),
        (
            "qwen2-vl",
            TOKENIZER,
            json!({"split_special_tokens": true}),
            &["split_special_tokens"],
        ),
        (
            "qwen2-vl",
            TOKENIZER,
            json!({"sanitize_control_tokens": true}),
            &["sanitize_control_tokens"],
        ),
        (
            "qwen2-vl",
            TOKENIZER,
            json!({"model_input_names": ["input_ids", "token_type_ids"]}),
            &["model_input_names"],
        ),
        (
            "llava-next",
            IMAGE,
            json!({"image_grid_pinpoints": []}),
            &["no pinpoints"],
        ),
        (
            "llava-next",
            IMAGE,
            json!({"image_grid_pinpoints": [[32, 40]]}),
            &["40x32"],
        ),
        (
            "llava-next",
            IMAGE,
            json!({"image_grid_pinpoints": [[32, 32]]}),
            &["[[32,32]]", "[[32,64],"],
        ),
        (
            "llava-next",
            IMAGE,
            json!({"crop_size": 24}),
            &["crop_size", "32x32"],
        ),
        (
            "llava-next",
            IMAGE,
            json!({"size": {"height": 32, "width": 64}}),
            &["square"],
        ),
        (
            "llava-next",
            PROCESSOR,
            json!({"patch_size": null}),
            &[PROCESSOR, "patch_size"],
        ),
        (
            "llava-next",
            PROCESSOR,
            json!({"vision_feature_select_strategy": "full"}),
            &["\"full\"", "\"default\""],
        ),
        (
            "llava-next",
            PROCESSOR,
            json!({"image_token": "<photo>"}),
            &["<photo>"],
        ),
        (
            "granite-4",
            PROCESSOR,
            json!({"downsample_rate": "1/4"}),
            &["1/4", "4/8"],
        ),
        (
            "granite-4",
            PROCESSOR,
            json!({"downsample_rate": "-1/2"}),
            &["downsample_rate", "positive"],
        ),
        (
            "granite-4",
            PROCESSOR,
            json!({"downsample_rate": 0}),
            &["downsample_rate", "positive"],
        ),
        (
            "llava-onevision",
            PROCESSOR,
            json!({"vision_aspect_ratio": "pad"}),
            &["vision_aspect_ratio"],
        ),
        (
            "llava-1.5",
            IMAGE,
            json!({"do_center_crop": false}),
            &["do_center_crop"],
        ),
        (
            "llava-1.5",
            IMAGE,
            json!({"pad_size": {"height": 64, "width": 64}}),
            &["pad_size"],
        ),
        (
            "idefics3",
            IMAGE,
            json!({"max_image_size": {}}),
            &["max_image_size.longest_edge"],
        ),
        (
            "idefics3",
            IMAGE,
            json!({"max_image_size": null}),
            &["max_image_size"],
        ),
        (
            "idefics3",
            TOKENIZER,
            json!({"fake_image_token": "<fence>"}),
            &["fake_image_token is <fence>"],
        ),
        (
            "idefics3",
            "tokenizer.json",
            json!({"added_tokens": []}),
            &["<fake_token_around_image>"],
        ),
        (
            "llava-1.5",
            IMAGE,
            json!({"image_processor_type": null, "feature_extractor_type": "ViTFeatureExtractor"}),
            &["ViTImageProcessor"],
        ),
        (
            "qwen2-vl",
            TOKENIZER,
            json!({"merge_size": 1}),
            &[TOKENIZER, "merge_size", IMAGE],
        ),
        (
            "llava-onevision",
            TOKENIZER,
            json!({"image_grid_pinpoints": [[32, 32]]}),
            &[TOKENIZER, "image_grid_pinpoints", IMAGE],
        ),
        (
            "llava-onevision",
            TOKENIZER,
            json!({"image_mean": [0, 0, 0]}),
            &[TOKENIZER, "image_mean", IMAGE],
        ),
        (
            "qwen2-vl",
            TOKENIZER,
            json!({"padding": true, "pad_to_multiple_of": 8}),
            &["padding is true"],
        ),
        (
            "qwen-vl",
            "config.json",
            json!({"visual": "absent"}),
            &["visual.image_size"],
        ),
    ];
    for (model, file, keys, words) in cases {
        assert_refused(edited(model, json!({file: keys})), ErrorKind::Model, words);
    }
    let tiny_rate =
        json!({PROCESSOR: {"downsample_rate": "1/9"}, "config.json": {"downsample_rate": null}});
    assert_refused(
        edited("granite-4", tiny_rate),
        ErrorKind::Model,
        &["downsample_rate", "none of the 8 patches"],
    );
}

#[test]
fn a_row_that_a_saved_truncation_would_cut_is_refused() {
    let edits = json!({TOKENIZER: {"truncation": true, "model_max_length": 20}});
    assert_refused(
        edited("qwen2-vl", edits).unwrap().encode(&question()),
        ErrorKind::Budget,
        &["max_length of 20"],
    );
    let padding =
        json!({"strategy": {"Fixed": 30}, "direction": "Right", "pad_token": "<|endoftext|>"});
    let padded = edited("qwen2-vl", json!({"tokenizer.json": {"padding": padding}}));
    assert_refused(
        padded.unwrap().encode(&question()),
        ErrorKind::Budget,
        &["max_length of 30"],
    );
}

#[test]
fn missing_files_are_named() {
    let without = |name| {
        let mut files = files("models/qwen2-vl", &json!({}));
        files.remove(name);
        load(files)?.encode(&question())
    };
    assert_refused(without(IMAGE), ErrorKind::Model, &[IMAGE]);
    assert_refused(
        without("tokenizer.json"),
        ErrorKind::Model,
        &["tokenizer.json"],
    );
    assert_refused(
        without("chat_template.json"),
        ErrorKind::Model,
        &["chat_template.jinja"],
    );
    let unpadded = edited("llava-next", json!({TOKENIZER: {"pad_token": null}})).unwrap();
    assert_refused(
        unpadded.encode(&[
            Request::user([Part::text("a")]),
            Request::user([Part::text("a b")]),
        ]),
        ErrorKind::Model,
        &["pad_token"],
    );
}

#[test]
fn bad_options_are_refused_by_name() {
    let with = |model, change: fn(&mut Options)| {
        let mut options = Options::default();
        change(&mut options);
        processor(model, |_| ()).with_options(options)
    };
    assert_refused(
        with("llava-next", |options| options.pixels.max = Some(9)),
        ErrorKind::Option,
        &["max_pixels applies only"],
    );
    assert_refused(
        with("qwen2-vl", |options| {
            options.pixels = PixelRange {
                min: Some(9),
                max: Some(8),
            }
        }),
        ErrorKind::Option,
        &["9", "8"],
    );
    assert_refused(
        with("qwen2-vl", |options| options.overflow = Overflow::DropTurns),
        ErrorKind::Option,
        &["needs max_tokens"],
    );
    assert_refused(
        with("qwen2-vl", |options| {
            options.allow_special = Specials::only(["<|imend|>"])
        }),
        ErrorKind::Option,
        &["<|imend|>"],
    );
}

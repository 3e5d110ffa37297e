//! Image settings, of a folder or of one request: what cannot be obeyed is refused by name.

use serde_json::{Value, json};
use vlm_processors::{Batch, Error, ErrorKind, Notice, Options, Profile, Request};

use crate::{assert_refused, edited, processor, request};

const IMAGE: &str = "preprocessor_config.json";

fn asking(settings: Value) -> Request {
    let content = json!([{"type": "image", "path": "wide.png"}]);
    request(
        json!({"messages": [{"role": "user", "content": content}], "mm_processor_kwargs": settings}),
    )
}

fn encode(model: &str, settings: Value) -> Result<Batch, Error> {
    processor(model, |_| ()).encode(&[asking(settings)])
}

#[test]
fn a_bad_value_is_the_fault_of_whoever_gave_it() {
    let cases = [
        ("gemma-3", "size", json!({"shortest_edge": 8})),
        ("gemma-4", "max_soft_tokens", json!(100)),
        ("glm-4.1v", "size", json!({"height": 8, "width": 8})),
        ("glm-5.3", "max_image_tokens", json!(0)),
        ("pixtral", "do_center_crop", json!(true)),
        ("kimi", "size", json!({"max_height": 8, "max_width": 9})),
        ("internvl", "max_patches", json!(1e9)),
        ("llama-4", "size", json!([32, 64])),
        ("llama-4", "do_resize", json!(false)),
        ("llama-4", "do_rescale", json!(false)),
        ("lfm2-vl", "tile_size", json!(30)),
        ("lfm2-vl", "max_tiles", json!(1)),
        ("lfm2-vl", "do_pad", json!(false)),
        ("paddleocr-vl", "max_pixels", json!("many")),
        ("minicpm-v", "downsample_mode", json!("8x")),
        ("minicpm-v", "do_resize", json!(false)),
        ("idefics3", "resample", json!(0)),
        ("convnext", "size", json!([8, 8])),
        ("convnext", "crop_pct", json!(1e-9)),
    ];
    for (model, key, value) in cases {
        let in_folder = edited(model, json!({IMAGE: {key: value}}));
        assert_refused(in_folder, ErrorKind::Model, &[IMAGE, key]);
        let place = format!("mm_processor_kwargs.{key}");
        assert_refused(
            encode(model, json!({key: value})),
            ErrorKind::Request,
            &[&place],
        );
    }
}

#[test]
fn a_request_cannot_give_what_has_no_effect_or_only_half_of_one() {
    let cases = [
        ("gemma-3", json!({"max_pixles": 9}), "do_pan_and_scan"),
        ("gemma-3", json!({"max_pixels": 9}), "not a setting"),
        ("glm-4.1v", json!({"max_pixels": 9}), "size"),
        ("qwen-vl", json!({"resample": 2}), "has none"),
        ("qwen2-vl", json!({"images_kwargs": 2}), "not a setting"),
        ("qwen2-vl", json!({"do_convert_rgb": false}), "always"),
        ("qwen2-vl", json!({"merge_size": 1}), "must be as in"),
        ("qwen2-vl", json!({"patch_size": 8}), "only repeat"),
        ("gemma-4", json!({"patch_size": 1}), "only repeat"),
        (
            "idefics3",
            json!({"max_image_size": {"longest_edge": 8}}),
            "from 128",
        ),
        (
            "qwen2-vl",
            json!({"min_pixels": 9, "max_pixels": 8}),
            "above",
        ),
        (
            "qwen2-vl",
            json!({"resample": 2, "images_kwargs": {"resample": 2}}),
            "keep one",
        ),
    ];
    for (model, settings, word) in cases {
        let key = settings.as_object().unwrap().keys().next().unwrap();
        let words = [&format!("mm_processor_kwargs.{key}"), word];
        assert_refused(encode(model, settings.clone()), ErrorKind::Request, &words);
        let rendered = processor(model, |_| ()).render(&asking(settings.clone()));
        assert_refused(rendered, ErrorKind::Request, &words);
    }
    let unsliced = edited("minicpm-v", json!({IMAGE: {"slice_mode": false}})).unwrap();
    let sliced = unsliced.encode(&[asking(json!({"slice_mode": true}))]);
    assert_refused(sliced, ErrorKind::Request, &["slice_mode"]);
}

#[test]
fn nesting_and_nulls_change_nothing() {
    let expected = encode("gemma-4", json!({"max_soft_tokens": 70})).unwrap();
    let nested = json!({"images_kwargs": {"max_soft_tokens": 70}, "do_rescale": null, "fps": null});
    assert_eq!(encode("gemma-4", nested).unwrap(), expected);
    assert_ne!(encode("gemma-4", Value::Null).unwrap(), expected);
}

#[test]
fn a_part_comes_before_its_request_and_a_request_before_the_options() {
    let expected = encode("qwen2-vl", json!({"max_pixels": 1000})).unwrap();
    let bounded = processor("qwen2-vl", |options| options.pixels.max = Some(300));
    let mut on_part = asking(json!({"max_pixels": 2000}));
    on_part
        .images_mut()
        .for_each(|it| it.pixels.max = Some(1000));
    let as_size = asking(json!({"size": {"shortest_edge": 256, "longest_edge": 1000}}));
    for request in [asking(json!({"max_pixels": 1000})), as_size, on_part] {
        assert_eq!(bounded.encode(&[request]).unwrap(), expected);
    }
}

#[test]
fn each_request_of_a_batch_has_its_own() {
    let settings = [
        json!({"image_mean": 0.1, "max_pixels": 1000}),
        json!({}),
        json!({"resample": 2}),
    ];
    let pixels = |batch: Batch| batch["pixel_values"].as_bytes().to_vec();
    let apart = settings
        .clone()
        .map(|it| pixels(encode("qwen2-vl", it).unwrap()));
    let together = processor("qwen2-vl", |_| ()).encode(&settings.map(asking));
    assert!(pixels(together.unwrap()) == apart.concat());

    let clashes = [
        ("gemma-3", json!({"size": 16}), "[3, 16, 16]"),
        (
            "gemma-3",
            json!({"do_rescale": false, "do_normalize": false}),
            "u8",
        ),
        ("idefics3", json!({"do_pad": false}), "pixel_attention_mask"),
    ];
    for (model, settings, word) in clashes {
        let batch = processor(model, |_| ()).plan(&[json!({}), settings].map(asking));
        assert_refused(batch, ErrorKind::Request, &["do not make one tensor", word]);
    }
}

#[test]
fn the_limits_hold() {
    let huge = json!({"size": {"height": 16384, "width": 16384}});
    let kind = ErrorKind::Limit("max_image_pixels");
    assert_refused(encode("internvl", huge), kind, &["max_image_pixels"]);
    let small = processor("gemma-4", |options| {
        options.limits.max_output_bytes = 200_000
    });
    small.plan(&[asking(json!({}))]).unwrap();
    let larger = small.plan(&[asking(json!({"max_soft_tokens": 1120}))]);
    assert_refused(larger, ErrorKind::Limit("max_output_bytes"), &["200000"]);
}

#[test]
fn markers_are_bounded_before_they_fill_the_memory() {
    let sliver = vlm_processors::Part::image(vlm_processors::geometry::Size::new(8, 1 << 20));
    let mut request = Request::user(vec![sliver; 1024]);
    (request.mm_processor_kwargs).insert("do_resize".into(), false.into());
    let plan = processor("pixtral", |_| ()).plan(&[request]);
    assert_refused(plan, ErrorKind::Limit("max_text_bytes"), &["image markers"]);
}

#[test]
fn pillow_is_refused_where_transformers_lacks_it() {
    let mut options = Options::default();
    options.resampler = Some(Profile::Pillow);
    for model in ["kimi", "llama-4", "lfm2-vl"] {
        let refusal = processor(model, |_| ()).with_options(options.clone());
        assert_refused(refusal, ErrorKind::Option, &["resampler", "torchvision"]);
    }
}

#[test]
fn low_detail_is_noticed_wherever_it_is_written() {
    let parts = |detail: &str| {
        [
            json!({"type": "image_url", "image_url": {"url": "wide.png", "detail": detail}}),
            json!({"type": "input_image", "image_url": "wide.png", "detail": detail}),
        ]
    };
    let notices = |part: Value| {
        let messages =
            json!([{"role": "system", "content": "Hi"}, {"role": "user", "content": [part]}]);
        let plan = processor("gemma-3", |_| ()).plan(&[request(json!({"messages": messages}))]);
        plan.unwrap().rows()[0].notices().to_vec()
    };
    for (low, high) in parts("low").into_iter().zip(parts("high")) {
        assert_eq!(notices(low), [Notice::DetailIgnored { message: 1 }]);
        assert_eq!(notices(high), []);
    }
}

/// transformers gives a mask of the usual length here, which the model rejects.
#[test]
fn lfm2s_mask_covers_a_sliver_that_has_more_patches_than_usual() {
    let sliver = Request::user([crate::picture(vlm_processors::geometry::Size::new(200, 1))]);
    let batch = processor("lfm2-vl", |_| ()).encode(&[sliver]).unwrap();
    let mask = batch.array::<i32>("pixel_attention_mask").unwrap();
    assert_eq!(mask.shape(), &batch["pixel_values"].shape()[..2]);
    assert!(mask.len() > 64 && mask.iter().all(|&real| real == 1));
}

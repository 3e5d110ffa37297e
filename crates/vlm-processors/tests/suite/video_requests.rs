//! The forms, the settings and the refusals of requests with videos.

use serde_json::{Value, json};
use vlm_processors::{ErrorKind, Notice, Options, Part, Request, VideoSource};

use crate::{
    ENCODERS, MODELS, TEXT_MODELS, VIDEO_MODELS, assert_refused, edited, files, load, processor,
    request,
};

fn user(content: Value) -> Value {
    json!({"messages": [{"role": "user", "content": content}]})
}

/// A chat of 48 frames in memory, with these keys on the part and these settings.
fn chat(keys: Value, settings: Value) -> [Request; 1] {
    let mut part = json!({"type": "video", "pattern": [48, 24, 24]});
    part.as_object_mut()
        .unwrap()
        .extend(keys.as_object().unwrap().clone());
    let mut chat = user(json!([part]));
    chat["mm_processor_kwargs"] = settings;
    [request(chat)]
}

/// The parts of the first message, in few words.
fn parts(row: Value) -> String {
    let describe = |part: &Part| match part {
        Part::Text(text) => text.clone(),
        Part::Video(video) => match &video.source {
            VideoSource::Named(name) => name.clone(),
            VideoSource::Encoded(bytes) => format!("{bytes:?}"),
            VideoSource::Frames(frames) => format!("{} frames", frames.len()),
            other => format!("{other:?}"),
        },
        _ => "image".into(),
    };
    Vec::from_iter(request(row).messages[0].content.iter().map(describe)).join("|")
}

#[test]
fn a_part_gives_its_video_in_any_dialect() {
    for (part, expected) in [
        (json!({"type": "video", "video": "a"}), "a"),
        (
            json!({"type": "video", "path": "a", "url": null, "text": ""}),
            "a",
        ),
        (json!({"type": "video_url", "video_url": {"url": "a"}}), "a"),
        (
            json!({"type": "video_url", "video_url": "data:video/mp4;base64,AQI="}),
            "[1, 2]",
        ),
        (json!({"type": "video", "base64": "AQI="}), "[1, 2]"),
        (
            json!({"type": "video", "video": {"bytes": "AQI=", "path": "a"}}),
            "[1, 2]",
        ),
        (
            json!({"type": "video", "video": ["a", {"path": "b"}]}),
            "2 frames",
        ),
    ] {
        assert_eq!(parts(user(json!([part]))), expected);
    }
}

#[test]
fn a_column_puts_its_videos_where_the_text_marks_them() {
    let row = |text: &str, mut columns: Value| {
        columns["conversations"] = json!([{"from": "human", "value": text}]);
        columns
    };
    for (text, columns, expected) in [
        ("<video>\nWhy?", json!({"video": "a"}), "a|Why?"),
        (
            "<image>\nWhy?",
            json!({"video": "a", "image": null}),
            "a|Why?",
        ),
        (
            "Why?",
            json!({"videos": ["a", ["b", "c"]], "image": "d"}),
            "image|a|2 frames|Why?",
        ),
        (
            "<video>or<image><video>",
            json!({"videos": ["a", "b"], "images": ["c"]}),
            "a|or|image|b",
        ),
        (
            "What is <video> for?",
            json!({"video": null, "videos": []}),
            "What is <video> for?",
        ),
    ] {
        assert_eq!(parts(row(text, columns)), expected);
    }
    let unequal = Request::from_value(row("<video><video>", json!({"video": "a"})));
    assert_refused(unequal, ErrorKind::Request, &["videos has 1 entries but 2"]);
}

#[test]
fn the_part_wins_over_the_request_and_that_over_the_options() {
    let processor = processor("llava-onevision", |it| it.sampling.fps = Some(1.0));
    let count = |keys, settings| {
        let plan = processor.plan(&chat(keys, settings)).unwrap();
        plan.videos().flat_map(|it| it.frames()).count()
    };
    assert_eq!(count(json!({}), json!({})), 2);
    assert_eq!(
        count(json!({}), json!({"videos_kwargs": {"num_frames": 5}})),
        5
    );
    assert_eq!(count(json!({"fps": 3}), json!({"num_frames": 5})), 6);
    assert_eq!(count(json!({"nframes": 7}), json!({"fps": 3})), 7);
    assert_eq!(count(json!({"video_metadata": {"fps": 12}}), json!({})), 4);
}

#[test]
fn a_setting_without_effect_gets_a_notice() {
    let listed = json!({"pattern": null, "video": ["wide.png", "wide.png"], "fps": 2});
    for (model, keys, settings, expected) in [
        ("qwen3.5", listed, json!({}), &["fps"][..]),
        (
            "qwen3.5",
            json!({"video_start": 2}),
            json!({"max_pixels": 999}),
            &["max_pixels", "video_start"],
        ),
        (
            "qwen3.5",
            json!({}),
            json!({"images_kwargs": {"max_pixels": 999}}),
            &[],
        ),
        (
            "qwen2-vl",
            json!({"max_pixels": 999, "fps": 2}),
            json!({}),
            &[],
        ),
        (
            "glm-4.1v",
            json!({"num_frames": 4}),
            json!({}),
            &["num_frames"],
        ),
    ] {
        let plan = processor(model, |_| ())
            .plan(&chat(keys, settings))
            .unwrap();
        let name = |notice: &Notice| match notice {
            Notice::VideoSettingIgnored { video: 0, name, .. } => *name,
            other => panic!("{other}"),
        };
        assert_eq!(
            Vec::from_iter(plan.rows()[0].notices().iter().map(name)),
            expected
        );
    }
}

#[test]
fn what_cannot_be_obeyed_is_refused_by_name() {
    use ErrorKind::{Limit, Media, Request};
    let (none, listed) = (
        || json!({}),
        |frames: Value| json!({"pattern": null, "video": frames}),
    );
    let described = |metadata| json!({"video_metadata": metadata});
    for (keys, settings, kind, words) in [
        (json!({"fps": 0}), none(), Request, "fps of video [0] is 0"),
        (
            json!({"fps": 2, "num_frames": 4}),
            none(),
            Request,
            "cannot go with num_frames",
        ),
        (
            none(),
            json!({"fps": "2"}),
            Request,
            "mm_processor_kwargs.fps is \"2\"",
        ),
        (
            none(),
            json!({"videos_kwargs": {"crop": 1}}),
            Request,
            "crop is not a setting",
        ),
        (
            none(),
            json!({"max_frames": 0}),
            Request,
            "mm_processor_kwargs.max_frames is 0",
        ),
        (
            json!({"num_frames": 49}),
            none(),
            Media,
            "video [0]: num_frames is 49 but it has 48",
        ),
        (
            json!({"pattern": [1, 900, 2]}),
            none(),
            Media,
            "aspect ratio",
        ),
        (
            json!({"pattern": [8193, 1, 1]}),
            none(),
            Limit("max_video_frames"),
            "8193 frames",
        ),
        (
            json!({"pattern": null}),
            none(),
            Request,
            "no video is given",
        ),
        (
            listed(json!(["wide.png", "tall.png"])),
            none(),
            Media,
            "tall.png is 37x90",
        ),
        (
            listed(json!(["wide.png", "absent.png"])),
            none(),
            Media,
            "video [0]: absent.png",
        ),
        (
            listed(json!("../a.mp4")),
            none(),
            Media,
            "outside the media root",
        ),
        (described(json!({"fps": -1})), none(), Request, "-1 for fps"),
        (
            described(json!({"total_num_frames": 99})),
            none(),
            Request,
            "no frames_indices",
        ),
        (
            described(json!({"frames_indices": [1]})),
            none(),
            Request,
            "1 frames_indices for 48",
        ),
    ] {
        assert_refused(
            processor("qwen2-vl", |_| ()).plan(&chat(keys, settings)),
            kind,
            &[words],
        );
    }
    let few = processor("qwen2-vl", |it| it.limits.set("max_videos", 0).unwrap());
    assert_refused(
        few.plan(&chat(none(), none())),
        Limit("max_videos"),
        &["1 videos"],
    );
}

#[test]
fn a_model_without_video_refuses_it_by_name() {
    let all = MODELS.into_iter().chain(ENCODERS).chain(TEXT_MODELS);
    for model in all.filter(|model| !VIDEO_MODELS.contains(model)) {
        let processor = processor(model, |_| ());
        let name = if TEXT_MODELS.contains(&model) {
            "text only"
        } else {
            processor.family()
        };
        let refusal = processor.plan(&chat(json!({}), json!({})));
        assert_refused(refusal, ErrorKind::Request, &["is a video", name]);

        let mut options = Options::default();
        options.sampling.fps = Some(2.0);
        assert_refused(
            processor.with_options(options),
            ErrorKind::Option,
            &["fps", "video"],
        );
    }
}

#[test]
fn faulty_video_settings_refuse_only_videos() {
    const FILE: &str = "video_preprocessor_config.json";
    let image = [request(user(
        json!([{"type": "image", "path": "wide.png"}]),
    ))];
    let mut cut = files("models/qwen3.5", &json!({}));
    cut.insert(FILE.into(), "{".into());
    for broken in [
        load(cut),
        edited("qwen3.5", json!({FILE: {"video_processor_type": "Other"}})),
    ] {
        let broken = broken.unwrap();
        broken.encode(&image).unwrap();
        assert_refused(
            broken.plan(&chat(json!({}), json!({}))),
            ErrorKind::Model,
            &[FILE],
        );
    }

    // A shortest edge suits OneVision's images, and not its frames.
    let (processor, edge) = (
        processor("llava-onevision", |_| ()),
        json!({"size": {"shortest_edge": 32}}),
    );
    let [mut image] = image;
    image.mm_processor_kwargs = edge.as_object().unwrap().clone();
    processor.encode(&[image]).unwrap();
    assert_refused(
        processor.plan(&chat(json!({}), edge)),
        ErrorKind::Request,
        &["size is"],
    );
}

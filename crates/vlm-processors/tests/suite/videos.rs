//! What holds for any video: laws, budgets and previews.

use encoding_core::ndarray::{Axis, concatenate};
use proptest::prelude::*;
use serde_json::json;
use vlm_processors::{
    Error, ErrorKind, Message, Notice, Overflow, Part, Request, VideoPart, VideoSource,
    geometry::Size,
};

use crate::{VIDEO_MODELS, assert_refused, frames, picture, processor, request, seeded, values};

fn video(count: u64, size: Size) -> Part {
    let mut video = VideoPart::new(frames(count, size));
    video.metadata.fps = Some(4.0);
    Part::Video(video)
}

fn exchange(parts: impl IntoIterator<Item = Part>) -> [Message; 2] {
    let question = parts
        .into_iter()
        .chain([Part::text("Why <video><|video_pad|><|video|>?")]);
    [
        Message::new("user", question),
        Message::new("assistant", [Part::text("So")]),
    ]
}

/// OneVision takes only videos of one length together.
fn any_chats() -> impl Strategy<Value = Vec<Request>> {
    (1..12u64).prop_flat_map(|count| {
        let size = || (1..70u32, 1..70u32).prop_map(|(width, height)| Size::new(width, height));
        let item = prop_oneof![
            size().prop_map(picture),
            size().prop_map(move |it| video(count, it))
        ];
        let chat = prop::collection::vec(item, 0..4).prop_map(|it| Request::new(exchange(it)));
        prop::collection::vec(chat, 1..3)
    })
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_plan_tells_the_tensors_and_packing_changes_no_token_label_or_position(
        model in prop::sample::select(&VIDEO_MODELS[..]),
        chats in any_chats(),
    ) {
        let processor = processor(model, |it| (it.labels, it.positions) = (true, true));
        let plan = processor.plan(&chats).unwrap();
        let batch = plan.encode().unwrap();
        for output in plan.outputs() {
            prop_assert_eq!(batch[output.name()].shape(), output.shape());
        }
        let videos = chats.iter().flat_map(|it| &it.messages[0].content);
        prop_assert_eq!(plan.videos().count(), videos.filter(|it| matches!(it, Part::Video(_))).count());

        let packed = plan.pack().unwrap().encode().unwrap();
        let alone = Vec::from_iter(chats.chunks(1).map(|chat| processor.encode(chat).unwrap()));
        for name in ["input_ids", "labels", "position_ids"] {
            let views = Vec::from_iter(alone.iter().map(|it| it.array::<i64>(name).unwrap()));
            let joined = concatenate(Axis(views[0].ndim() - 1), &views);
            prop_assert_eq!(packed.array::<i64>(name).unwrap(), joined.unwrap(), "{}", name);
        }
        if let Some(frames) = batch.get("pixel_values_videos") {
            prop_assert!(frames.as_bytes() == packed["pixel_values_videos"].as_bytes());
        }
        for batch in alone {
            let labels = values(&batch, "labels").into_iter().filter_map(|it| it.try_into().ok());
            let learnt = processor.tokenizer().decode(&Vec::from_iter(labels)).unwrap();
            prop_assert!(learnt.trim().starts_with("So<") && learnt.matches('<').count() == 1, "{}", learnt);
        }
    }

    #[test]
    fn a_shrunk_video_fits_and_loses_frames_only_at_its_lowest_resolution(
        model in prop::sample::select(&VIDEO_MODELS[..]),
        (count, width, height) in (1..40u64, 8..90u32, 8..90u32),
        percent in 5..100usize,
    ) {
        let chat = [Request::user([video(count, Size::new(width, height))])];
        let full = processor(model, |_| ()).plan(&chat).unwrap();
        let budget = full.rows()[0].len() * percent / 100;
        let within = |budget| {
            processor(model, |it| (it.max_tokens, it.overflow) = (Some(budget), Overflow::ShrinkImages)).plan(&chat)
        };
        let Err(Error::OverBudget { tokens: least, .. }) = within(0) else {
            panic!("no chat fits into nothing");
        };
        prop_assert_eq!(within(budget).is_ok(), budget as u64 >= least);
        if let Ok(plan) = within(budget) {
            let (row, smallest) = (&plan.rows()[0], within(least as usize).unwrap());
            let [usual, shrunk, smallest] = [&full, &plan, &smallest].map(|it| it.videos().next().unwrap());
            prop_assert!(row.len() <= budget);
            prop_assert!(smallest.frames().count() <= 2);
            prop_assert!(shrunk.frames().eq(usual.frames()) || shrunk.resized() == smallest.resized());
            let [Notice::ShrankVideo { tokens, frames, .. }] = row.notices() else {
                panic!("{:?}", row.notices());
            };
            prop_assert_eq!(*tokens, [usual.tokens(), shrunk.tokens()]);
            prop_assert_eq!(*frames, [usual, shrunk].map(|it| it.frames().count()));
            prop_assert_eq!(values(&plan.encode().unwrap(), "input_ids").len(), row.len());
        }
    }
}

#[test]
fn a_video_with_fewer_frames_is_that_of_those_frames_alone() {
    let size = Size::square(16);
    let shrinking = processor("qwen3.5", |it| {
        (it.max_tokens, it.overflow) = (Some(110), Overflow::ShrinkImages)
    });
    let plan = shrinking.plan(&[Request::user([video(40, size)])]).unwrap();
    let shrunk = plan.videos().next().unwrap();
    let indices = Vec::from_iter(shrunk.frames().map(|it| it.0));
    assert!((4..20).contains(&indices.len()), "{indices:?}");

    let VideoSource::Frames(all) = frames(40, size) else {
        unreachable!()
    };
    let mut chosen = VideoPart::new(
        indices
            .iter()
            .map(|&at| all[at].clone())
            .collect::<VideoSource>(),
    );
    (chosen.metadata.fps, chosen.metadata.frames_indices) = (Some(4.0), Some(indices.clone()));
    let mut alone = Request::user([Part::Video(chosen)]);
    let area = shrunk.resized().area() * indices.len() as u64;
    let bounds = json!({"size": {"shortest_edge": area, "longest_edge": area}});
    alone
        .mm_processor_kwargs
        .insert("videos_kwargs".into(), bounds);
    assert_eq!(
        plan.encode().unwrap(),
        processor("qwen3.5", |_| ()).encode(&[alone]).unwrap()
    );
}

#[test]
fn dropped_turns_take_their_videos_along() {
    let turns = [video(20, Size::square(40)), video(2, Size::square(16))].map(|it| exchange([it]));
    let chat = [Request::new(turns.concat())];
    let dropping = processor("qwen2-vl", |it| {
        (it.max_tokens, it.overflow) = (Some(100), Overflow::DropTurns)
    });
    let plan = dropping.plan(&chat).unwrap();
    assert_eq!(
        Vec::from_iter(plan.videos().map(|it| it.name())),
        ["video [1]"]
    );
    assert!(matches!(
        plan.rows()[0].notices(),
        [
            Notice::DroppedTurns { images: 0, .. },
            Notice::DroppedVideos { videos: 1, .. }
        ]
    ));
}

/// transformers fails on these.
#[test]
fn a_video_that_is_shorter_than_the_config_asks_for_gives_all_its_frames() {
    for (model, count, fps, expected) in [
        ("qwen3.5", 1, None, &[0][..]),
        ("qwen2-vl", 1, Some(2.0), &[0]),
        ("gemma-4", 3, None, &[0, 1, 2]),
        ("llava-onevision", 2, Some(30.0), &[0, 1]),
        ("internvl", 3, Some(0.1), &[1]),
    ] {
        let processor = processor(model, |it| it.sampling.fps = fps);
        let plan = processor
            .plan(&[Request::user([video(count, Size::square(24))])])
            .unwrap();
        let chosen = Vec::from_iter(plan.videos().flat_map(|it| it.frames()).map(|it| it.0));
        assert_eq!(chosen, expected, "{model}");
        plan.encode().unwrap();
    }
}

/// transformers loses the image's pixels.
#[test]
fn smolvlm_keeps_frames_and_tiles_in_the_order_of_the_prompt() {
    let (processor, size) = (processor("smolvlm2", |_| ()), Size::new(40, 20));
    let encode = |parts: Vec<Part>| processor.encode(&[Request::user(parts)]).unwrap();
    let parts = vec![video(8, size), picture(size), video(4, size)];
    let alone = Vec::from_iter(parts.iter().map(|part| encode(vec![part.clone()])));
    let mixed = encode(parts);
    for name in ["pixel_values", "pixel_attention_mask"] {
        assert!(
            mixed[name].as_bytes()
                == Vec::from_iter(alone.iter().map(|it| it[name].as_bytes())).concat()
        );
    }
}

#[test]
fn a_template_may_write_images_before_videos() {
    let template = "{% for kind in ['image', 'video'] %}{% for part in messages[0].content %}\
        {{ '<' + kind + '>' if part.type == kind }}{% endfor %}{% endfor %}";
    let processor = processor("llava-onevision", |_| ())
        .with_template(template)
        .unwrap();
    let [video, image] = [video(2, Size::square(9)), picture(Size::square(9))];
    let encode = |parts: [&Part; 2]| {
        processor
            .encode(&[Request::user(parts.map(Part::clone))])
            .unwrap()
    };
    assert_eq!(encode([&video, &image]), encode([&image, &video]));
}

#[test]
fn onevision_refuses_videos_of_different_lengths() {
    let chat = Request::user([2, 3].map(|count| video(count, Size::square(9))));
    let refusal = processor("llava-onevision", |_| ()).plan(&[chat]);
    assert_refused(
        refusal,
        ErrorKind::Request,
        &["video [1]", "3 and 2 frames", "num_frames"],
    );
}

#[test]
fn the_contact_sheet_shows_each_chosen_frame_as_the_model_gets_it() {
    let part = json!({"type": "video", "pattern": [3, 9, 9]});
    let chat = request(json!({"messages": [{"role": "user", "content": [part]}]}));
    let plan = processor("llava-onevision", |it| it.dtype = "u8".parse().ok())
        .plan(&[chat])
        .unwrap();
    let (sheet, batch) = (plan.preview().unwrap(), plan.encode().unwrap());
    let frames = batch.array::<u8>("pixel_values_videos").unwrap();
    let at =
        |x: usize, y: usize| &sheet.as_bytes()[3 * (y * sheet.size().width as usize + x)..][..3];
    for (frame, (left, top)) in [(12, 12), (80, 12), (12, 69)].into_iter().enumerate() {
        for (x, y) in (0..32).flat_map(|x| (0..32).map(move |y| (x, y))) {
            assert_eq!(
                at(left + x, top + y),
                [0, 1, 2].map(|channel| frames[[0, frame, channel, y, x]])
            );
        }
        assert_eq!(at(left, top + 35), [0; 3], "its time starts with a 0");
    }
}

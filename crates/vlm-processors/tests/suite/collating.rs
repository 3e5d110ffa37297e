//! Packed lines, and batches of rows that were encoded one by one.

use std::num::NonZeroUsize;

use proptest::prelude::*;
use serde_json::json;
use vlm_processors::{
    Batch, ErrorKind, Message, Packing, Part, PixelType, Processor, Request, Side, geometry::Size,
};

use crate::{
    VIDEO_MODELS, any_chat, any_model, assert_refused, edited, frames, picture, processor, seeded,
    values,
};

const PACKINGS: [Option<Packing>; 3] =
    [None, Some(Packing::Boundaries), Some(Packing::Transformers)];

fn together(processor: &Processor, requests: &[Request], packing: Option<Packing>) -> Batch {
    let plan = processor.plan(requests).unwrap();
    let plan = packing
        .into_iter()
        .fold(plan, |plan, it| plan.pack_as(it).unwrap());
    plan.encode().unwrap()
}

fn one_by_one(processor: &Processor, requests: &[Request]) -> Vec<Batch> {
    let alone = requests.chunks(1).map(|it| processor.encode(it).unwrap());
    alone.collect()
}

fn about(item: Part) -> Request {
    Request::new([
        Message::new("user", [item, Part::text("What?")]),
        Message::text("assistant", "That."),
    ])
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn collating_equals_encoding_together(
        model in any_model(),
        requests in prop::collection::vec(any_chat(), 1..4),
        packing in prop::sample::select(&PACKINGS[..]),
        [stored, wanted] in any::<[(bool, bool, bool); 2]>(),
    ) {
        let [stored, wanted] = [stored, wanted].map(|(positions, rounds, is_left)| processor(model, |it| {
            (it.labels, it.positions) = (true, positions);
            it.pad_to_multiple_of = NonZeroUsize::new(8 * usize::from(rounds));
            it.padding_side = Some(if is_left { Side::Left } else { Side::Right });
        }));
        let collated = wanted.collate(&one_by_one(&stored, &requests), packing);
        let has_images = requests.iter().flat_map(Request::images).next().is_some();
        if model == "gemma-3" && packing == PACKINGS[2] && requests.len() > 1 && has_images {
            assert_refused(collated, ErrorKind::Option, &["pack cannot take images"]);
        } else {
            prop_assert_eq!(collated.unwrap(), together(&wanted, &requests, packing));
        }
    }
}

#[test]
fn videos_are_collated_too() {
    let video = |side| about(Part::video(frames(48, Size::new(side, 32))));
    for model in VIDEO_MODELS {
        let processor = processor(model, |it| (it.labels, it.positions) = (true, true));
        let requests = [video(32), about(picture(Size::new(50, 30))), video(64)];
        for packing in PACKINGS {
            let collated = processor.collate(&one_by_one(&processor, &requests), packing);
            assert_eq!(
                collated.unwrap(),
                together(&processor, &requests, packing),
                "{model}"
            );
        }
    }
}

#[test]
fn images_that_look_ahead_are_not_packed_for_transformers() {
    let both_ways =
        json!({"config.json": {"text_config": {"use_bidirectional_attention": "vision"}}});
    let requests = [about(picture(Size::square(40))), about(Part::text("Hm."))];
    for processor in [
        processor("gemma-3", |_| ()),
        edited("gemma-4", both_ways).unwrap(),
    ] {
        let packed = processor
            .plan(&requests)
            .unwrap()
            .pack_as(Packing::Transformers);
        assert_refused(packed, ErrorKind::Option, &["pad the batch"]);
    }
}

#[test]
fn a_packed_lines_padding_is_one_more_example() {
    let requests = [about(picture(Size::new(50, 30))), about(Part::text("Hm."))];
    let plain = processor("qwen2-vl", |it| it.labels = true);
    let rounded = processor("qwen2-vl", |it| {
        (it.labels, it.pad_to_multiple_of, it.padding_side) =
            (true, NonZeroUsize::new(256), Some(Side::Left))
    });
    let lengths = Vec::from_iter(
        plain
            .plan(&requests)
            .unwrap()
            .rows()
            .iter()
            .map(|it| it.len()),
    );
    let (tight, tokens) = (
        together(&plain, &requests, PACKINGS[1]),
        lengths[0] + lengths[1],
    );
    let batch = together(&rounded, &requests, PACKINGS[2]);
    let ints = |name| {
        Vec::from_iter(
            batch
                .array::<i32>(name)
                .unwrap()
                .iter()
                .map(|&it| it as usize),
        )
    };

    let examples = [lengths[0], lengths[1], 256 - tokens];
    let counted = Vec::from_iter(examples.into_iter().flat_map(|it| 0..it as i64));
    let axes = values(&tight, "position_ids");
    let padded = axes
        .chunks(tokens)
        .flat_map(|it| [it, &counted[tokens..]].concat());
    assert_eq!(batch["position_ids"].shape(), [4, 1, 256]);
    assert_eq!(
        values(&batch, "position_ids"),
        Vec::from_iter(counted.iter().copied().chain(padded))
    );
    assert_eq!(
        values(&batch, "labels"),
        [values(&tight, "labels"), vec![-100; 256 - tokens]].concat()
    );
    assert_eq!(ints("cu_seq_lens_q"), [0, lengths[0], tokens, 256]);
    assert_eq!(
        ints("seq_idx"),
        Vec::from_iter((0..3).flat_map(|it| vec![it; examples[it]]))
    );
    assert_eq!(
        values(&batch, "max_length_k"),
        [*examples.iter().max().unwrap() as i64]
    );
    assert!(batch.get("attention_mask").is_none());
}

#[test]
fn what_encoded_rows_cannot_give_is_refused() {
    let (plain, image) = (
        processor("qwen2-vl", |_| ()),
        about(picture(Size::square(40))),
    );
    let rows = one_by_one(
        &plain,
        &[
            image.clone(),
            about(Part::video(frames(8, Size::square(32)))),
        ],
    );
    let collate =
        |change: fn(&mut _), packing| processor("qwen2-vl", change).collate(&rows, packing);
    assert_refused(
        collate(|it| it.labels = true, None),
        ErrorKind::Request,
        &["[0]", "with labels"],
    );
    assert_refused(
        collate(|_| (), PACKINGS[2]),
        ErrorKind::Request,
        &["[1]", "with positions"],
    );
    assert_refused(
        collate(|it| it.max_tokens = Some(5), None),
        ErrorKind::Budget,
        &["budget of 5"],
    );
    assert_refused(
        collate(|it| it.dtype = Some(PixelType::U8), None),
        ErrorKind::Option,
        &["as f32"],
    );

    let halves = processor("qwen2-vl", |it| it.dtype = Some(PixelType::F16));
    let mixed = [
        rows[0].clone(),
        halves.encode(std::slice::from_ref(&image)).unwrap(),
    ];
    assert_refused(
        plain.collate(&mixed, None),
        ErrorKind::Request,
        &["pixel_values is f32", "f16"],
    );
    let batch = plain.encode(&[image.clone(), image]).unwrap();
    assert_refused(
        plain.collate(&[batch], None),
        ErrorKind::Request,
        &["one row"],
    );
}

//! A plan in parts: where each item's tokens are, and its tensors alone.

use std::sync::Arc;

use encoding_core::ndarray::{ArrayD, Axis, Slice, concatenate};
use proptest::prelude::*;
use serde_json::json;
use vlm_processors::{Batch, ErrorKind, ImagePart, Part, Plan, Request, Tensor, geometry::Size};

use crate::{
    ENCODERS, MODELS, any_job, assert_refused, edited, features, fill_id, picture, processor,
    seeded,
};

/// A tensor of any type as the bits of its values.
fn bits(tensor: &Tensor) -> ArrayD<u64> {
    let (bytes, size) = (tensor.as_bytes(), tensor.dtype().size());
    let value = |own: &[u8]| (own.iter()).fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    ArrayD::from_shape_vec(tensor.shape(), bytes.chunks(size).map(value).collect()).unwrap()
}

/// Pads the other axes to the largest, and concatenates.
fn joined(parts: &[ArrayD<u64>], along: usize, padding: u64) -> ArrayD<u64> {
    let padded = |part: &ArrayD<u64>| {
        let most = |axis| parts.iter().map(|it| it.shape()[axis]).max().unwrap();
        let mut shape = Vec::from_iter((0..part.ndim()).map(most));
        shape[along] = part.shape()[along];
        let mut padded = ArrayD::from_elem(shape, padding);
        let corner =
            |it: encoding_core::ndarray::AxisDescription| Slice::from(..part.len_of(it.axis));
        padded.slice_each_axis_mut(corner).assign(part);
        padded
    };
    let padded = Vec::from_iter(parts.iter().map(padded));
    concatenate(
        Axis(along),
        &Vec::from_iter(padded.iter().map(|it| it.view())),
    )
    .unwrap()
}

/// The tensors of each row's items, in the order of their tokens.
fn items_alone(plan: &Plan) -> Vec<Vec<Arc<Batch>>> {
    let of_row = |row: &vlm_processors::Row| {
        let images = (row.images().iter()).map(|it| (it.span().start, plan.encode_image(it)));
        let videos = (row.videos().iter()).map(|it| (it.span().start, plan.encode_video(it)));
        let mut items = Vec::from_iter(images.chain(videos));
        items.sort_by_key(|item| item.0);
        items.into_iter().map(|item| item.1.unwrap()).collect()
    };
    plan.rows().iter().map(of_row).collect()
}

/// Puts the parts together as the manual says, and compares.
fn check_parts(model: &str, plan: &Plan) -> Result<(), TestCaseError> {
    let (whole, tokens) = (plan.encode().unwrap(), plan.encode_tokens().unwrap());
    let rows = items_alone(plan);
    for part in rows.iter().flatten().map(|it| &**it).chain([&tokens]) {
        for (name, tensor) in part {
            prop_assert_eq!(tensor.dtype(), whole[name].dtype());
        }
    }
    for (name, expected) in &whole {
        let named = |items: &[Arc<Batch>]| {
            Vec::from_iter(items.iter().filter_map(|it| it.get(name)).map(bits))
        };
        let parts = named(&rows.concat());
        let is_mask = name == "pixel_attention_mask";
        let found = match model {
            _ if parts.is_empty() => bits(&tokens[name]),
            "idefics3" | "granite-docling" | "smolvlm2" => {
                let mut none = parts[0].shape().to_vec();
                none[1] = 0;
                let row = |items: &Vec<_>| {
                    joined(&[named(items), vec![ArrayD::zeros(&*none)]].concat(), 1, 0)
                };
                let is_all_ones = is_mask && plan.images().count() == 0;
                let padding = if is_all_ones { 1 << 56 } else { 0 };
                joined(&Vec::from_iter(rows.iter().map(row)), 0, padding)
            }
            "minicpm-v" if name == "pixel_values" => joined(&parts, 3, 0),
            _ if name.ends_with("_position_ids") => joined(&parts, 0, u64::MAX),
            _ => joined(&parts, 0, 0),
        };
        prop_assert!(parts.is_empty() || tokens.get(name).is_none());
        prop_assert!(found == bits(expected), "{} differs", name);
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_parts_put_together_equal_encode(job in any_job()) {
        check_parts(job.model, &job.plan(&job.processor))?;
    }

    #[test]
    fn the_mask_marks_each_fill_token_once(job in any_job()) {
        let plan = job.plan(&job.processor);
        let video_token = job.processor.video_token().and_then(|it| job.processor.tokenizer().token_to_id(it));
        for row in plan.rows() {
            let images = row.images().iter().map(|it| (it.offset(), it.length(), it.embedding_mask()));
            let videos = row.videos().iter().map(|it| (it.offset(), it.length(), it.embedding_mask()));
            let mut marks = vec![0; row.len()];
            for (offset, length, mask) in images.chain(videos) {
                prop_assert_eq!(mask.len(), length);
                (offset..).zip(mask).for_each(|(at, is_marked)| marks[at] += u8::from(is_marked));
            }
            let is_fill = |&id: &u32| u8::from(id == fill_id(job.model) || Some(id) == video_token);
            prop_assert_eq!(marks, Vec::from_iter(row.ids().iter().map(is_fill)));
        }
        for image in plan.images() {
            let marked = image.embedding_mask().into_iter().filter(|&it| it).count();
            let features = features(job.model, &plan.encode_image(image).unwrap());
            prop_assert!(features.is_none_or(|features| features == marked));
        }
    }

    /// Without the range, the tokens spell the prompt on each side of the placeholder, and with one
    /// token more of it they do not.
    #[test]
    fn the_range_is_all_that_replaces_the_placeholder(
        model in prop::sample::select(&MODELS[..]),
        size in (20..120u32, 20..120u32),
        [before, after] in prop::array::uniform2(prop::sample::select(&["", "\n", "\n\n", " ", "a", " <", "."][..])),
    ) {
        let processor = processor(model, |_| ());
        let prompt = format!("Q{before}{}{after}Z", processor.image_token());
        let Part::Image(image) = picture(Size::new(size.0, size.1)) else { unreachable!() };
        let plan = processor.plan_prompts(&[&prompt], &[vec![image]], false).unwrap();
        let (ids, image) = (plan.rows()[0].ids(), plan.images().next().unwrap());
        let (start, end) = (image.offset(), image.offset() + image.length());
        let spelt = |ids: &[u32]| {
            let each = ids.iter().flat_map(|&id| processor.tokenizer().decode_bytes(&[id]).unwrap());
            String::from_utf8(each.collect()).unwrap()
        };
        // SentencePiece may put a space before each stretch of text.
        let is_head = |ids| format!(" Q{before}").starts_with(&format!(" {}", spelt(ids).trim_start()));
        let is_tail = |ids| [format!("{after}Z"), format!(" {after}Z")].iter().any(|it| it.ends_with(&spelt(ids)));
        prop_assert!(is_head(&ids[..start]) && !is_head(&ids[..=start]), "{:?}", spelt(&ids[..=start]));
        prop_assert!(is_tail(&ids[end..]) && !is_tail(&ids[end - 1..]), "{:?}", spelt(&ids[end - 1..]));
    }
}

/// In this vocabulary `.\n\n` and ` picture` are one token each, and their parts are several.
#[test]
fn a_token_in_which_a_marker_has_merged_is_in_the_range() {
    let wordy = json!({"processor_config.json": {"image_end_token": " pictu"}});
    let cases = [
        (processor("gemma-3", |_| ()), ".", "", [".ĊĊ", "Ċ"]),
        (
            edited("pixtral", wordy).unwrap(),
            "",
            "re",
            ["[IMG]", "Ġpicture"],
        ),
    ];
    for (processor, before, after, ends) in cases {
        let text = format!("Q{before}{}{after}Z", processor.image_token());
        let images = [vec![ImagePart::new(Size::square(30)); 2]];
        let plan = processor
            .plan_prompts(&[&text.repeat(2)], &images, true)
            .unwrap();
        for image in plan.images() {
            let own = &plan.rows()[0].ids()[image.offset()..][..image.length()];
            let token = |id| processor.tokenizer().id_to_token(id).unwrap();
            assert_eq!([own[0], own[own.len() - 1]].map(token), ends);
            assert!((image.length() as u64) < image.tokens());
        }
    }
}

#[test]
fn an_image_encoder_has_parts_too() {
    for model in ENCODERS {
        let images = [(50, 30), (33, 70)].map(|(x, y)| picture(Size::new(x, y)));
        let plan = processor(model, |_| ()).plan(&[Request::user(images)]);
        check_parts(model, &plan.unwrap()).unwrap();
    }
}

#[test]
fn tokens_need_no_pixel() {
    let processor = processor("qwen2-vl", |options| options.positions = true);
    let size = Size::new(60, 40);
    let plan = |image| processor.plan(&[Request::user([image])]).unwrap();
    let (bare, real) = (plan(Part::image(size)), plan(picture(size)));
    assert_eq!(bare.encode_tokens().unwrap(), real.encode_tokens().unwrap());
    let image = bare.images().next().unwrap();
    assert_eq!(image.key().unwrap(), None);
    assert_refused(bare.encode_image(image), ErrorKind::Request, &["no image"]);
}

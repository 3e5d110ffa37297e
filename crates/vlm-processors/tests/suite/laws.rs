//! What holds for every chat on every family.

use proptest::prelude::*;
use serde_json::json;
use vlm_processors::{
    ErrorKind, ImagePart, ImageSource, Message, Notice, Part, PixelType, Request, Row, Side,
    geometry::{Point, Rect, Size},
};

use crate::{
    any_chat, any_model, assert_refused, features, fill_id, other_settings, picture, processor,
    request, seeded, values,
};

fn any_batch() -> impl Strategy<Value = Vec<Request>> {
    prop::collection::vec(any_chat(), 1..4)
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_plan_from_sizes_alone_is_what_gets_produced(model in any_model(), mut requests in any_batch(), own: bool) {
        if own {
            requests[0].mm_processor_kwargs = other_settings(model);
        }
        let processor = processor(model, |options| options.positions = true);
        let batch = processor.encode(&requests).unwrap();
        let mut bare = requests.clone();
        for image in bare.iter_mut().flat_map(Request::images_mut) {
            let ImageSource::Decoded(pixels) = &image.source else { unreachable!() };
            image.source = pixels.size().into();
        }
        let plan = processor.plan(&bare).unwrap();
        prop_assert_eq!(batch["input_ids"].shape(), plan.token_shape());
        prop_assert_eq!(batch.get("pixel_values").map(|tensor| tensor.shape().to_vec()), plan.pixel_shape());
        let planned: Vec<_> = plan.outputs().iter().map(|it| (it.name(), it.dtype(), it.shape())).collect();
        let produced: Vec<_> = batch.iter().map(|(name, it)| (name, it.dtype(), it.shape())).collect();
        prop_assert_eq!(planned, produced);
        let small = ["image_sizes", "image_grid_thw", "batch_num_images", "rope_deltas", "spatial_shapes", "target_sizes"];
        let bytes: usize = batch.iter().filter(|(name, _)| !small.contains(name)).map(|(_, t)| t.as_bytes().len()).sum();
        prop_assert_eq!(bytes as u64, plan.output_bytes());

        let image_id = fill_id(model);
        let fills = values(&batch, "input_ids").into_iter().filter(|&id| id == i64::from(image_id)).count();
        prop_assert!(features(model, &batch).is_none_or(|features| features == fills));
        let tokens: usize = plan.rows().iter().map(Row::len).sum();
        prop_assert_eq!(values(&batch, "attention_mask").iter().sum::<i64>(), tokens as i64);
        for (row, request) in plan.rows().iter().zip(&requests) {
            prop_assert_eq!(row.images().len(), request.images().count());
            let in_a_span = |at| row.images().iter().any(|image| image.span().contains(&at));
            prop_assert!((0..row.len()).all(|at| row.ids()[at] != image_id || in_a_span(at)));
            for span in row.images().iter().map(|image| image.span()) {
                prop_assert_eq!([row.ids()[span.start], row.ids()[span.end - 1]], [image_id; 2]);
            }
        }
    }

    #[test]
    fn padding_changes_no_real_token(model in any_model(), requests in any_batch(), left: bool) {
        let processor = processor(model, |options| {
            options.labels = true;
            options.padding_side = Some(if left { Side::Left } else { Side::Right });
        });
        let plan = processor.plan(&requests).unwrap();
        let (batch, width) = (plan.encode().unwrap(), plan.token_shape()[1]);
        let pad = processor.tokenizer().named_id("pad_token").unwrap().into();
        for (index, request) in requests.iter().enumerate() {
            let alone = processor.encode(std::slice::from_ref(request)).unwrap();
            let per_token = plan.outputs().iter().filter(|it| it.is_per_token() && !it.name().ends_with("token_type_ids"));
            let paddings = [("input_ids", pad), ("attention_mask", 0), ("labels", -100)];
            prop_assert!(per_token.map(|it| (it.name(), it.padding())).eq(paddings));
            for (name, padding) in paddings {
                let mut expected = [vec![padding; plan.offset(index)], values(&alone, name)].concat();
                expected.resize(width, padding);
                prop_assert_eq!(&values(&batch, name)[index * width..][..width], expected);
            }
        }
    }

    #[test]
    fn labels_spell_the_assistants_words_and_closing_tokens(model in any_model(), request in any_chat()) {
        let processor = processor(model, |options| options.labels = true);
        let batch = processor.encode(std::slice::from_ref(&request)).unwrap();
        let (ids, labels) = (values(&batch, "input_ids"), values(&batch, "labels"));
        prop_assert!(labels.iter().zip(&ids).all(|(&label, &id)| label == -100 || label == id));
        let tokenizer = processor.tokenizer();
        let closer = match model {
            "llava-1.5" => "",
            "qwen-vl" => "<|im_end|>",
            _ => tokenizer.named_token("eos_token").unwrap(),
        };
        let learnt = labels.split(|&label| label == -100).filter(|run| !run.is_empty());
        let decode = |run: &[i64]| tokenizer.decode(&run.iter().map(|&id| id as u32).collect::<Vec<_>>()).unwrap();
        let answers = request.messages.iter().filter(|message| message.role == "assistant").map(|message| {
            let [Part::Text(text)] = &message.content[..] else { unreachable!() };
            format!("{text}{closer}")
        });
        prop_assert_eq!(learnt.map(decode).collect::<Vec<_>>(), answers.collect::<Vec<_>>());
        let closing_ids = labels.iter().filter(|&&label| label >= 0 && tokenizer.is_special(label as u32)).count();
        prop_assert_eq!(closing_ids, if closer.is_empty() { 0 } else { request.messages.len() / 2 });
    }

    #[test]
    fn packing_lays_the_examples_end_to_end(model in any_model(), requests in any_batch()) {
        let processor = processor(model, |options| (options.labels, options.positions) = (true, true));
        let plan = processor.plan(&requests).unwrap().pack().unwrap();
        let packed = plan.encode().unwrap();
        let bounds: Vec<_> = packed.array::<i32>("cu_seq_lens").unwrap().iter().map(|&at| at as usize).collect();
        prop_assert_eq!((bounds.len(), bounds.last()), (requests.len() + 1, Some(&plan.token_shape()[1])));
        for (index, request) in requests.iter().enumerate() {
            let (alone, own) = (processor.encode(std::slice::from_ref(request)).unwrap(), bounds[index]..bounds[index + 1]);
            prop_assert_eq!(own.start, plan.offset(index));
            for name in ["input_ids", "labels", "position_ids"] {
                let axes = values(&packed, name);
                let found: Vec<_> = axes.chunks(plan.token_shape()[1]).flat_map(|axis| &axis[own.clone()]).copied().collect();
                prop_assert_eq!(found, values(&alone, name));
            }
        }
    }

    #[test]
    fn a_used_buffer_gets_the_same_pixels_as_a_new_one(model in any_model(), requests in any_batch()) {
        let plan = processor(model, |options| options.dtype = Some(PixelType::F32)).plan(&requests).unwrap();
        let mut expected = plan.encode().unwrap();
        let pixels = expected.remove("pixel_values").map(|tensor| tensor.into_array::<f32>().unwrap());
        let pixels: Vec<_> = pixels.into_iter().flatten().collect();
        let mut buffer = vec![f32::NAN; pixels.len()];
        prop_assert_eq!(plan.encode_into(&mut buffer).unwrap(), expected);
        prop_assert!(buffer == pixels);
        assert_refused(plan.encode_into(&mut vec![0u8; pixels.len() + 1]), ErrorKind::Option, &["the buffer holds"]);
    }

    /// A white square in a black picture is where the frame says, also after padding and cropping.
    #[test]
    fn the_frame_maps_onto_what_the_model_sees(model in any_model(), width in 60..120u32, height in 60..120u32, several: bool) {
        let (size, centre) = (Size::new(width, height), Point::new(f64::from(width / 2 + 8), f64::from(height / 2 - 8)));
        let is_white = |at: u32| (f64::from(at % width) - centre.x).abs() < 7.0 && (f64::from(at / width) - centre.y).abs() < 7.0;
        let bytes: Vec<_> = (0..width * height).flat_map(|at| [255 * u8::from(is_white(at)); 3]).collect();
        let image = Part::image(vlm_processors::Image::new(size, bytes).unwrap());
        let request = Request::user(vec![image; 1 + usize::from(several)]);
        let plan = processor(model, |options| options.dtype = Some(PixelType::U8)).plan(&[request]).unwrap();
        let (planned, preview) = (plan.images().next().unwrap(), plan.preview().unwrap());
        let frame = planned.frame();
        let seen = frame.to_model(centre);
        let back = frame.rect_to_source(frame.rect_to_model(Rect { top_left: centre, bottom_right: centre })).top_left;
        prop_assert!((back.x - centre.x).abs() < 1e-9 && (back.y - centre.y).abs() < 1e-9, "floats do not round-trip exactly");

        // The preview has margins of 12 pixels, and these families draw an overview first.
        let overview = match model {
            "llava-next" | "granite-4" | "llava-onevision" if planned.cells() > planned.grid().area() => 44,
            "minicpm-v" => 12 + 2 * plan.encode().unwrap().array::<i32>("target_sizes").unwrap()[[0, 1]] as usize,
            _ => 0,
        };
        let red = |point: Point| preview.as_bytes()[((12 + point.y as usize) * preview.size().width as usize + 12 + overview + point.x as usize) * 3];
        prop_assert!(red(seen) > 240, "{seen:?}");
        prop_assert!(red(frame.to_model(Point::new(centre.x - 20.0, centre.y + 20.0))) < 200);
    }
}

/// With the usual templates a row's first token is not learnt anyway.
#[test]
fn packing_unlearns_a_rows_first_token() {
    let bare = "{% for m in messages %}{{ m.content }}<|im_end|>{% endfor %}";
    let processor = processor("text/qwen", |options| options.labels = true);
    let processor = processor.with_template(bare).unwrap();
    let rows = vec![Request::new([Message::text("assistant", "A red circle")]); 2];
    let alone = values(&processor.encode(&rows[..1]).unwrap(), "labels");
    assert!(!alone.contains(&-100));
    let packed = processor
        .plan(&rows)
        .unwrap()
        .pack()
        .unwrap()
        .encode()
        .unwrap();
    assert_eq!(
        values(&packed, "labels"),
        [&[-100], &alone[1..]].concat().repeat(2)
    );
}

#[test]
fn what_the_template_cannot_do_is_noticed() {
    let call = json!({"function": {"name": "zoom", "arguments": {}}});
    let chat = request(json!({
        "tools": [call],
        "messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes", "tool_calls": [call]}],
    }));
    let plan = processor("llava-1.5", |_| ())
        .plan(std::slice::from_ref(&chat))
        .unwrap();
    let expected = [
        Notice::ToolsIgnored,
        Notice::ToolCallsIgnored { message: 1 },
    ];
    assert_eq!(plan.rows()[0].notices(), expected);
    assert_eq!(
        processor("qwen2-vl", |options| options.labels = true)
            .plan(&[chat])
            .unwrap()
            .rows()[0]
            .notices(),
        []
    );
}

#[test]
fn an_assistants_image_is_not_learnt() {
    let answer = Message::new(
        "assistant",
        [Part::text("A"), picture(Size::square(16)), Part::text("B")],
    );
    let processor = processor("qwen2-vl", |options| options.labels = true);
    let batch = processor
        .encode(&[Request::new([
            Message::new("user", [Part::text("Draw")]),
            answer,
        ])])
        .unwrap();
    let learnt: Vec<_> = values(&batch, "labels")
        .into_iter()
        .flat_map(u32::try_from)
        .collect();
    assert_eq!(
        processor.tokenizer().decode(&learnt).unwrap(),
        "A<|vision_start|><|vision_end|>B<|im_end|>"
    );
}

#[test]
fn a_finished_prompt_gives_what_its_chat_gives() {
    let Part::Image(image) = picture(Size::new(70, 30)) else {
        unreachable!()
    };
    for model in crate::MODELS
        .into_iter()
        .filter(|&model| model != "qwen-vl")
    {
        let processor = processor(model, |_| ());
        let chat = Request::user([
            Part::Image(image.clone()),
            Part::Image(image.clone()),
            Part::text("Well?"),
        ]);
        let (prompt, images): (_, [Vec<ImagePart>; 1]) =
            (processor.render(&chat).unwrap(), [vec![image.clone(); 2]]);
        assert_eq!(
            processor
                .plan_prompts(&[&prompt], &images, model != "lfm2-vl")
                .unwrap()
                .encode()
                .unwrap(),
            processor.encode(&[chat]).unwrap()
        );
        assert_refused(
            processor.plan_prompts(&[&prompt], &[], true),
            ErrorKind::Request,
            &["2 image placeholders", "0 images"],
        );
    }
}

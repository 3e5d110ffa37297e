//! A row over its budget is refused, loses whole exchanges, or gets smaller images.

use proptest::prelude::*;
use serde_json::json;
use vlm_processors::{
    Error, ErrorKind, ImageSource, Notice, Overflow, Part, Plan, Processor, Request, Row,
    geometry::Size,
};

use crate::{
    any_chat, any_model, assert_refused, edited, features, fill_id, processor, seeded, values,
};

fn within(model: &str, budget: usize, overflow: Overflow) -> Processor {
    processor(model, |options| {
        (options.max_tokens, options.overflow, options.labels) = (Some(budget), overflow, true)
    })
}

fn plan(processor: &Processor, request: &Request) -> Result<Plan, Error> {
    processor.plan(std::slice::from_ref(request))
}

fn row(model: &str, request: &Request) -> Row {
    plan(&processor(model, |_| ()), request).unwrap().rows()[0].clone()
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn by_default_one_token_too_many_is_refused(model in any_model(), request in any_chat()) {
        let tokens = row(model, &request).len();
        prop_assert_eq!(plan(&within(model, tokens, Overflow::Error), &request).unwrap().rows()[0].len(), tokens);
        let refusal = plan(&within(model, tokens - 1, Overflow::Error), &request);
        assert_refused(refusal, ErrorKind::Budget, &[&format!("{tokens} tokens"), &format!("budget of {}", tokens - 1)]);
    }

    #[test]
    fn dropping_keeps_the_longest_ending_that_fits(model in any_model(), request in any_chat(), share in 0.2..1.0) {
        let budget = (row(model, &request).len() as f64 * share) as usize;
        let system = usize::from(request.messages[0].role == "system");
        let endings = (system..request.messages.len()).step_by(2).map(|cut| {
            (cut, Request::new([&request.messages[..system], &request.messages[cut..]].concat()))
        });
        let found = plan(&within(model, budget, Overflow::DropTurns), &request);
        match endings.into_iter().find(|(_, ending)| row(model, ending).len() <= budget) {
            None => assert_refused(found, ErrorKind::Budget, &["last exchange"]),
            Some((cut, ending)) => {
                let found = found.unwrap();
                let expected = plan(&within(model, budget, Overflow::Error), &ending).unwrap();
                prop_assert_eq!(found.encode().unwrap(), expected.encode().unwrap());
                let images = request.images().count() - ending.images().count();
                prop_assert_eq!(&found.rows()[0].notices()[0], &Notice::DroppedTurns { messages: (system..cut).collect(), images });
                let is_blind = images > 0 && ending.images().count() == 0;
                prop_assert_eq!(found.rows()[0].notices().contains(&Notice::NoMediaLeft), is_blind);
            }
        }
    }

    #[test]
    fn dropping_the_last_turns_keeps_the_longest_beginning_that_fits(model in any_model(), request in any_chat(), share in 0.2..1.0) {
        let (budget, all) = ((row(model, &request).len() as f64 * share) as usize, request.messages.len());
        let mut beginnings = (2..=all).rev().step_by(2).map(|end| Request::new(request.messages[..end].to_vec()));
        let found = plan(&within(model, budget, Overflow::DropLastTurns), &request);
        match beginnings.find(|beginning| row(model, beginning).len() <= budget) {
            None => assert_refused(found, ErrorKind::Budget, &["first exchange"]),
            Some(beginning) => {
                let (found, expected) = (found.unwrap(), plan(&within(model, budget, Overflow::Error), &beginning).unwrap());
                prop_assert_eq!(found.encode().unwrap(), expected.encode().unwrap());
                let Notice::DroppedLastTurns { messages, images, .. } = &found.rows()[0].notices()[0] else { panic!() };
                prop_assert_eq!(messages, &Vec::from_iter(beginning.messages.len()..all));
                prop_assert_eq!(*images, request.images().count() - beginning.images().count());
            }
        }
    }

    /// The model's own count comes from `image_sizes` or `image_grid_thw`, so these must lead back
    /// to the tokens and tiles that were made.
    #[test]
    fn shrinking_fits_and_the_model_agrees(model in any_model(), request in any_chat(), cut in 0.05..0.6) {
        let full = row(model, &request);
        let image_tokens: u64 = full.images().iter().map(|image| image.tokens()).sum();
        let budget = full.len() - (image_tokens as f64 * cut) as usize;
        let found = match plan(&within(model, budget, Overflow::ShrinkImages), &request) {
            Err(Error::OverBudget { tokens, .. }) => {
                prop_assert!(tokens as usize > budget);
                plan(&within(model, tokens as usize, Overflow::ShrinkImages), &request).unwrap()
            }
            other => {
                prop_assert!(other.as_ref().unwrap().rows()[0].len() <= budget);
                other.unwrap()
            }
        };
        let (shrunk, batch) = (&found.rows()[0], found.encode().unwrap());
        let saved = shrunk.notices().iter().map(|notice| match notice {
            Notice::ShrankImage { from, to, .. } => from - to,
            _ => 0,
        });
        prop_assert_eq!(saved.sum::<u64>() as usize, full.len() - shrunk.len());
        prop_assert_eq!(values(&batch, "labels").len(), shrunk.len());
        let fills = shrunk.ids().iter().filter(|&&id| id == fill_id(model)).count();
        prop_assert!(features(model, &batch).is_none_or(|features| features == fills));
        if batch.get("image_sizes").is_some() {
            let mut declared = request.clone();
            for (image, size) in declared.images_mut().zip(values(&batch, "image_sizes").chunks(2)) {
                image.source = ImageSource::Size(Size::new(size[1] as u32, size[0] as u32));
            }
            let again = plan(&processor(model, |_| ()), &declared).unwrap();
            prop_assert_eq!((again.rows()[0].ids(), again.pixel_shape()), (shrunk.ids(), found.pixel_shape()));
        }
        if batch.get("image_grid_thw").is_some() {
            let tokens = values(&batch, "image_grid_thw").chunks(3).map(|grid| grid[1] * grid[2] / 4).collect::<Vec<_>>();
            prop_assert!(tokens.into_iter().eq(shrunk.images().iter().map(|image| image.span().len() as i64)));
        }
    }

}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn no_max_pixels_gives_a_larger_grid_that_fits(width in 40..300u32, height in 40..300u32, room in 6..25usize) {
        let request = Request::user([Part::image(Size::new(width, height))]);
        let full = row("qwen2-vl", &request);
        let budget = full.len() - full.images()[0].span().len() + room;
        let shrinking = processor("qwen2-vl", |options| (options.max_tokens, options.overflow) = (Some(budget), Overflow::ShrinkImages));
        let lengths = (256..4000).step_by(16).map(|max| {
            plan(&processor("qwen2-vl", |options| options.pixels.max = Some(max)), &request).unwrap().rows()[0].len()
        });
        let best = lengths.filter(|&length| length <= budget).max();
        prop_assume!(best.is_some());
        let shrunk = plan(&shrinking, &request).unwrap().rows()[0].len();
        prop_assert!((best.unwrap()..=budget).contains(&shrunk));
    }
}

#[test]
fn every_family_that_takes_several_sizes_shrinks() {
    let has_one_size = |model: &&str| ["llava-1.5", "qwen-vl"].contains(model);
    for model in crate::MODELS.into_iter().filter(|it| !has_one_size(it)) {
        let mut request = Request::user([Part::image(Size::new(200, 150))]);
        if model == "gemma-3" {
            let scan = [
                ("do_pan_and_scan", json!(true)),
                ("pan_and_scan_min_crop_size", json!(16)),
            ];
            (request.mm_processor_kwargs).extend(scan.map(|(key, value)| (key.into(), value)));
        }
        let budget = row(model, &request).len() - 1;
        let shrinking = processor(model, |options| {
            (options.max_tokens, options.overflow) = (Some(budget), Overflow::ShrinkImages)
        });
        let plan = plan(&shrinking, &request).expect(model);
        let notices = plan.rows()[0].notices();
        assert!(matches!(notices, [Notice::ShrankImage { .. }]), "{model}");
    }
}

#[test]
fn a_length_saved_with_the_tokenizer_never_cuts() {
    let processor = edited(
        "qwen2-vl",
        json!({"tokenizer_config.json": {"max_length": 20}}),
    )
    .unwrap();
    let long = Request::user([Part::image(Size::square(80))]);
    assert!(plan(&processor, &Request::user([Part::text("Hi")])).is_ok());
    assert_refused(
        plan(&processor, &long),
        ErrorKind::Budget,
        &["max_length of 20", "max_tokens"],
    );
    let mut options = processor.options().clone();
    options.max_tokens = Some(500);
    assert!(
        plan(&processor.with_options(options).unwrap(), &long)
            .unwrap()
            .rows()[0]
            .len()
            > 100
    );
}

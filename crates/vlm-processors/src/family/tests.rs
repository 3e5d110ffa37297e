//! What the tensors of the real families do not show.

use pixel_ops::{Filter, Normalise, Size};
use text_encoder::{Folder, Prompt};

use super::{Family, Spec, Subject, Vision};
use crate::{
    Message, Options, Output, Part, Processor, Request,
    error::Result,
    geometry,
    model::Model,
    recipe::{Recipe, Run, one_tile},
    settings::Settings,
};

/// A family with a tensor name of its own, and markers that merge with the text around them.
const SPEC: Spec = Spec {
    template: Some(
        "{% for m in messages %}{% for p in m.content %}{{ p.text or '<|vision_start|>' }}\
         {% endfor %}<|im_end|>{% endfor %}",
    ),
    ..Spec::new("Spaced", load)
};

#[derive(Debug)]
struct Spaced;

impl Family for Spaced {
    fn recipe(&self, _: &Subject) -> Result<Recipe, geometry::Error> {
        let tokens = Run::between("\n<|vision_start|>", 3, "\n");
        Ok(Recipe::marked([one_tile(Size::square(8))], tokens))
    }
}

fn load(_: &Settings) -> Result<Vision> {
    let (rescale, mean_std) = (None, None);
    Ok(Vision {
        tensor: "patches",
        fill_token: Some("<|image_pad|>".into()),
        placeholder: Some("<|vision_start|>".into()),
        ..Vision::new(Spaced, Filter::Bilinear, Normalise { rescale, mean_std })
    })
}

#[test]
fn markers_are_tokenized_with_the_text_around_them() {
    let folder = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/models/qwen2-vl"
    );
    let folder = Folder::open(folder).unwrap();
    let model = Model::load_as(&SPEC, Settings::read(&folder).unwrap(), &folder).unwrap();
    let options = Options {
        labels: true,
        ..Options::default()
    };
    let processor = Processor::new(model)
        .unwrap()
        .with_options(options)
        .unwrap();
    let image = || Part::image(Size::square(20));
    let question = Message::new("user", [Part::text("See.\n"), image(), image()]);
    let chat = Request::new([question, Message::text("assistant", "Two")]);
    let plan = processor.plan(&[chat]).unwrap();

    let ids = |text: &str| {
        processor
            .tokenizer()
            .prompt_ids(&Prompt::trusted(text), true)
            .unwrap()
    };
    assert_eq!(ids(".\n\n").len(), 1, "the vocabulary merges these");
    let images = format!("\n<|vision_start|>{}\n", "<|image_pad|>".repeat(3)).repeat(2);
    let row = &plan.rows()[0];
    assert_eq!(
        row.ids(),
        ids(&format!("See.\n{images}<|im_end|>Two<|im_end|>"))
    );
    for image in row.images() {
        assert_eq!(row.ids()[image.span()], ids("<|image_pad|>").repeat(3));
    }
    let learnt = row
        .ids()
        .iter()
        .zip(&row.learnt)
        .filter(|(_, is_learnt)| **is_learnt);
    assert_eq!(
        Vec::from_iter(learnt.map(|(id, _)| *id)),
        ids("Two<|im_end|>")
    );
    let names: Vec<_> = plan.outputs().iter().map(Output::name).collect();
    assert_eq!(names, ["input_ids", "attention_mask", "labels", "patches"]);
}

/// Few sizes lie exactly between two grids, so the order is compared by itself.
#[test]
fn lfm2s_grids_come_in_the_order_of_a_python_set() {
    #[derive(serde::Deserialize)]
    struct Case {
        min_tiles: u32,
        max_tiles: u32,
        grids: Vec<[u32; 2]>,
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/grids.jsonl");
    let cases = std::fs::read_to_string(path).unwrap();
    assert!(cases.lines().count() > 3);
    for line in cases.lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let found = super::lfm2_vl::in_order(case.min_tiles, case.max_tiles);
        assert_eq!(
            Vec::from_iter(found.iter().map(|it| [it.width, it.height])),
            case.grids
        );
    }
}

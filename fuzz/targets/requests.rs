//! A request as JSON, on each family: the plan holds, and typed text makes no special token.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use modelfeed::vision::{Overflow, Side};
use modelfeed::{Processor, Request};
use modelfeed_fuzz::{check_plan, model, mutate_json};

static MODELS: LazyLock<[Processor; 10]> = LazyLock::new(|| {
    [
        "granite-4",
        "idefics3",
        "llava-1.5",
        "llava-next",
        "llava-onevision",
        "qwen-vl",
        "qwen2-vl",
        "qwen3.5",
        "../text/llama",
        "../text/qwen",
    ]
    .map(model)
});

/// The special tokens of all rows, but for the grounding markers, which a request may type.
fn special_ids(processor: &Processor, json: &str) -> Option<Vec<u32>> {
    let plan = processor.plan(&Request::from_json(json).ok()?).ok()?;
    let is_marker = |text: &str| {
        ["box", "quad", "ref"]
            .iter()
            .any(|word| text.contains(word))
    };
    let specials = processor.tokenizer().special_tokens();
    let guarded = specials.filter(|(text, _)| !is_marker(text));
    let guarded: Vec<_> = guarded.map(|(_, id)| id).collect();
    let ids = plan.rows().iter().flat_map(|row| row.ids());
    Some(ids.copied().filter(|id| guarded.contains(id)).collect())
}

fn with_options(processor: &Processor, bits: usize) -> Processor {
    let mut options = processor.options().clone();
    options.labels = bits & 1 > 0;
    options.positions = bits & 2 > 0;
    options.padding_side = (bits & 4 > 0).then_some(Side::Left);
    if bits & 8 > 0 {
        options.max_tokens = Some(bits % 251);
        options.overflow = [
            Overflow::ShrinkImages,
            Overflow::DropTurns,
            Overflow::DropLastTurns,
        ][bits / 16 % 3];
    }
    processor.with_options(options).unwrap()
}

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_json(data, size, max_size, seed)
});

fuzz_target!(|bytes: &[u8]| {
    let json = String::from_utf8_lossy(bytes);
    let Ok(requests) = Request::from_json(bytes) else {
        return;
    };
    // The length picks the model and the options, so that an input is a plain request.
    let (processor, bits) = (
        &MODELS[json.len() % MODELS.len()],
        json.len() / MODELS.len(),
    );

    // Every special token of the fixtures ends in `>`.
    if json.contains('>')
        && let Some(typed) = special_ids(processor, &json)
        && let Some(harmless) = special_ids(processor, &json.replace('>', ")"))
    {
        assert_eq!(typed, harmless);
    }

    let processor = with_options(processor, bits);
    let Ok(plan) = processor.plan(&requests) else {
        return;
    };
    let budget = processor.options().max_tokens.unwrap_or(usize::MAX);
    assert!(plan.rows().iter().all(|row| row.len() <= budget));
    if bits % 3 > 0 {
        check_plan(&plan);
    } else if let Ok(packed) = plan.pack() {
        check_plan(&packed);
    }
});

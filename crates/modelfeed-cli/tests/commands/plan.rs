use std::fs;

use modelfeed::Batch;
use serde_json::{Value, json};

use crate::{Desk, model};

#[test]
fn the_plan_is_what_encode_writes() {
    let (desk, model, input) = (
        Desk::new(),
        model("qwen2-vl"),
        "--image wide.png --prompt Hi --max-tokens 40 --overflow shrink-images",
    );
    let outcome = desk.run(&model, &format!("plan {input} --json --preview seen.png"));
    assert!(
        outcome.err.starts_with("warning: shrank image [0]"),
        "{outcome:?}"
    );
    let plan: Value = serde_json::from_str(&outcome.done()).unwrap();
    desk.run(&model, &format!("encode {input} --out x")).done();

    let batch = Batch::load(desk.path("x")).unwrap();
    let types: Vec<_> = batch
        .array::<i64>("mm_token_type_ids")
        .unwrap()
        .iter()
        .copied()
        .collect();
    let (first, last) = (
        types.iter().position(|&kind| kind == 1),
        types.iter().rposition(|&kind| kind == 1),
    );
    let image = &plan["images"][0];
    assert_eq!(plan["tokens"], types.len());
    assert_eq!(
        json!([
            image["width"],
            image["height"],
            image["start"],
            image["end"]
        ]),
        json!([101, 44, first, last.unwrap() + 1])
    );
    assert_eq!(
        [&image["offset"], &image["length"]],
        [&image["start"], &image["tokens"]]
    );
    let key = |flags: &str| {
        let plan = desk.run(&model, &format!("plan {input} --json {flags}"));
        serde_json::from_str::<Value>(&plan.done()).unwrap()["images"][0]["key"].take()
    };
    assert_eq!(image["key"].as_str().unwrap().len(), 64);
    assert_eq!(key("--threads 3"), image["key"]);
    assert_ne!(key("--dtype u8"), image["key"]);
    assert_eq!(image["bytes"], batch["pixel_values"].as_bytes().len());
    assert!(
        fs::read(desk.path("seen.png"))
            .unwrap()
            .starts_with(b"\x89PNG")
    );
    assert!(
        desk.run(&model, &format!("plan {input}"))
            .done()
            .starts_with(&format!("{} tokens\nimage ", types.len()))
    );
}

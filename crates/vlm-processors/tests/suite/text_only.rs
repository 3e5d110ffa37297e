//! Text-only models, the forms of content and the dialects, against `AutoTokenizer`.

use std::fs;

use serde_json::{Value, json};
use vlm_processors::{Error, ErrorKind, Message, Notice, Overflow, Part, Request, geometry::Size};

use crate::{assert_refused, files, fixture, load, processor, request, values};

fn ask(text: &str) -> Request {
    Request::new([Message::text("user", text)])
}

#[test]
fn prompts_ids_and_labels_are_transformers() {
    let cases = fs::read_to_string(fixture("text.jsonl")).unwrap();
    assert!(cases.lines().count() > 30);
    for line in cases.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let (model, id) = (case["model"].as_str().unwrap(), &case["id"]);
        let labels = case["labels"].is_array();
        let mut processor = processor(&format!("text/{model}"), |options| options.labels = labels);
        if let Some(template) = case["template"].as_str() {
            processor = processor.with_template(template).unwrap();
        }
        // The second time, the forms are remembered.
        for _ in 0..2 {
            let chat = request(case["request"].clone());
            let prompt = processor
                .render(&chat)
                .unwrap_or_else(|error| error.to_string());
            assert_eq!(prompt, case["prompt"], "{model} {id}");
            let batch = processor
                .encode(&[chat])
                .unwrap_or_else(|error| panic!("{id}: {error}"));
            assert_eq!(
                json!(values(&batch, "input_ids")),
                case["ids"],
                "{model} {id}"
            );
            let found = labels.then(|| values(&batch, "labels"));
            assert_eq!(json!(found), case["labels"], "{model} {id}");
            assert_eq!(batch.iter().count(), 2 + usize::from(labels));
        }
    }
}

#[test]
fn a_template_may_be_a_string_in_the_config() {
    let edits = json!({"tokenizer_config.json": {"chat_template": "({{ messages[0].content }})"}});
    let processor = load(files("text/qwen", &edits)).unwrap();
    assert_eq!(processor.render(&ask("Hi")).unwrap(), "(Hi)");
}

#[test]
fn named_templates_without_a_default_are_listed() {
    let named = json!([{"name": "rag", "template": "{{ messages[0].content }}"}]);
    let edits = json!({"tokenizer_config.json": {"chat_template": named}});
    let processor = load(files("text/qwen", &edits)).unwrap();
    assert_refused(
        processor.with_template("ragg"),
        ErrorKind::Option,
        &["one of rag"],
    );
    assert_refused(
        processor.render(&ask("Hi")),
        ErrorKind::Model,
        &["choose one of rag"],
    );
    assert_eq!(
        processor
            .with_template("rag")
            .unwrap()
            .render(&ask("Hi"))
            .unwrap(),
        "Hi"
    );
}

#[test]
fn an_image_is_refused() {
    let chat = Request::user([Part::text("What?"), Part::image(Size::square(64))]);
    let refusal = processor("text/qwen", |_| ()).plan(&[chat]);
    assert_refused(
        refusal,
        ErrorKind::Request,
        &["messages[0].content[1]", "text only"],
    );
}

#[test]
fn a_vision_model_of_an_unknown_family_is_not_taken_for_text() {
    for (name, text) in [
        (
            "config.json",
            r#"{"model_type": "new_vl", "vision_config": {}}"#,
        ),
        (
            "config.json",
            r#"{"model_type": "new_vl", "image_token_id": 9}"#,
        ),
        ("preprocessor_config.json", r#"{"size": 224}"#),
        (
            "processor_config.json",
            r#"{"processor_class": "NewProcessor"}"#,
        ),
    ] {
        let mut folder = files("text/llama", &json!({}));
        folder.insert(name.into(), text.into());
        assert!(
            matches!(load(folder), Err(Error::UnknownFamily { .. })),
            "{text}"
        );
    }
}

#[test]
fn only_padding_needs_a_pad_token() {
    let (unpadded, rows) = (processor("text/llama", |_| ()), [ask("a"), ask("a b c")]);
    assert_refused(unpadded.encode(&rows), ErrorKind::Model, &["pad_token"]);
    assert!(
        unpadded
            .plan(&rows)
            .unwrap()
            .pack()
            .unwrap()
            .encode()
            .is_ok()
    );

    let padded = processor("text/llama", |options| {
        options.pad_token = Some("</s>".into())
    });
    let (plan, end) = (
        padded.plan(&rows).unwrap(),
        padded.tokenizer().token_to_id("</s>"),
    );
    let ids = values(&plan.encode().unwrap(), "input_ids");
    assert_eq!(Some(ids[plan.rows()[0].len()] as u32), end);
}

#[test]
fn a_budget_drops_turns() {
    let turns = [("user", "What?"), ("assistant", "That."), ("user", "Why?")];
    let chat = Request::new(turns.map(|(role, text)| Message::text(role, text)));
    let last = processor("text/llama", |_| ())
        .plan(&[ask("Why?")])
        .unwrap();
    let dropping = processor("text/llama", |options| {
        (options.max_tokens, options.overflow) = (Some(last.rows()[0].len()), Overflow::DropTurns);
    });
    let plan = dropping.plan(&[chat]).unwrap();
    assert_eq!(plan.rows()[0].ids(), last.rows()[0].ids());
    let (messages, images) = (vec![0, 1], 0);
    assert_eq!(
        plan.rows()[0].notices(),
        [Notice::DroppedTurns { messages, images }]
    );
}

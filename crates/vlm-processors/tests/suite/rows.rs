//! The forms of a training row, and the turns that get labels.

use proptest::prelude::*;
use serde_json::{Value, json};
use vlm_processors::{Batch, Error, ErrorKind, ImageSource, LabelTurns, Notice, Options, Request};

use crate::{any_chat, any_model, assert_refused, processor, seeded, values};

fn encode(row: &Value, change: impl FnOnce(&mut Options)) -> Result<Batch, Error> {
    let processor = processor("qwen2-vl", |options| {
        options.labels = true;
        change(options);
    });
    processor.encode(&Request::from_json(row.to_string())?)
}

fn say(role: &str, content: &str) -> Value {
    json!({"role": role, "content": content})
}

fn with(mut object: Value, key: &str, value: Value) -> Value {
    object[key] = value;
    object
}

fn chat() -> [Value; 4] {
    let turns = [
        ("user", "<image>Who?"),
        ("assistant", "Tom."),
        ("user", "Sure?\nSay."),
        ("assistant", "Yes."),
    ];
    turns.map(|(role, content)| say(role, content))
}

fn learnt(batch: &Batch) -> String {
    let ids = values(batch, "labels").into_iter().flat_map(u32::try_from);
    let processor = processor("qwen2-vl", |_| ());
    processor.tokenizer().decode(&Vec::from_iter(ids)).unwrap()
}

#[test]
fn each_form_gives_the_tensors_of_its_chat() {
    let encode = |row| encode(&with(row, "images", json!(["wide.png"])), |_| ()).unwrap();
    let expected = encode(json!({"messages": chat()}));
    let history = json!([["<image>Who?", "Tom."]]);
    for row in [
        json!({"texts": [{"user": "<image>Who?", "assistant": "Tom.", "source": 1}, {"user": "Sure?\nSay.", "assistant": "Yes."}]}),
        json!({"history": history, "instruction": "Sure?", "input": "Say.", "output": "Yes."}),
        json!({"history": history, "instruction": "", "input": "Sure?\nSay.", "output": "Yes.", "prompt": "Other"}),
        json!({"history": history, "query": "Sure?\nSay.", "response": "Yes.", "messages": [], "instruction": "", "output": ""}),
        json!({"messages": chat(), "query": "Other", "response": "Other", "label": 0, "objects": {"ref": [], "bbox": null}}),
    ] {
        assert_eq!(encode(row.clone()), expected, "{row}");
    }
    let completed = encode(json!({"prompt": chat()[..3], "completion": chat()[3..]}));
    assert_eq!(completed["input_ids"], expected["input_ids"]);
    assert_eq!(learnt(&completed), "Yes.<|im_end|>");
}

#[test]
fn a_part_may_name_the_file_whose_bytes_the_column_has() {
    let part = json!({"type": "image", "image": "gone.png"});
    let row = json!({"images": [{"bytes": "AQI=", "path": "gone.png"}], "messages": [{"role": "user", "content": [part]}]});
    let request = Request::from_value(row).unwrap();
    let sources = Vec::from_iter(request.images().map(|it| &it.source));
    assert!(matches!(sources[..], [ImageSource::Encoded(bytes)] if **bytes == [1, 2]));
}

#[test]
fn turns_of_calls_join_the_assistants() {
    let call = |port| json!({"name": "tide", "arguments": {"port": port}});
    let turn = |port, thought| say("tool_call", &format!("{thought}{}", call(port)));
    let row = json!({"messages": [
        say("user", "When?"), say("assistant", "Wait."),
        turn("Brest", "<think>\nBoth.\n</think>\n\n"), turn("Cork", "<think></think>"),
    ]});
    let request = Request::from_value(row).unwrap();
    let calls = ["Brest", "Cork"].map(|port| json!({"type": "function", "function": call(port)}));
    assert_eq!(request.messages.len(), 2);
    assert_eq!(
        Value::from(request.messages[1].fields.clone()),
        json!({"reasoning_content": "Both.", "tool_calls": calls})
    );
}

#[test]
fn what_labels_would_get_wrong_is_refused_with_labels_alone() {
    let (question, answer) = (say("user", "Who?"), say("assistant", "Tom."));
    let row = |key, value| with(json!({"messages": [question, answer]}), key, value);
    let weighed = |key, value| json!({"messages": [question, with(answer.clone(), key, value)]});
    for (row, words) in [
        (row("label", json!(false)), "label is false"),
        (row("label", json!(0.0)), "label is false"),
        (row("kto_tag", json!(false)), "kto_tag is false"),
        (
            json!({"texts": [{"user": "A", "assistant": "B", "loss": false}]}),
            "nothing to learn",
        ),
        (
            row("rejected_response", json!("No.")),
            "rejected_response is for",
        ),
        (
            row("objects", json!({"ref": ["boat"]})),
            "objects is not supported",
        ),
        (
            weighed("loss_scale", json!(0.5)),
            "messages[1].loss_scale is 0.5",
        ),
        (weighed("weight", json!("0")), "messages[1].weight is \"0\""),
        (weighed("train", json!(false)), "nothing to learn"),
    ] {
        assert_refused(encode(&row, |_| ()), ErrorKind::Request, &[words]);
        encode(&row, |options| options.labels = false).unwrap();
    }
}

#[test]
fn a_row_without_one_chat_is_refused_with_its_columns() {
    let weighed = |turn, weight| with(turn, "weight", json!(weight));
    for (row, words) in [
        (
            json!({"question": "A", "reply": "B", "id": null}),
            &["it has question, reply.", "query and response"][..],
        ),
        (
            json!({"prompt": "A", "completion": "B"}),
            &["it has prompt, completion.", "as lists"],
        ),
        (
            json!({"query": "A", "response": "B", "instruction": "C", "output": "D"}),
            &["query is given beside instruction"],
        ),
        (
            json!({"query": "A", "response": "B", "history": [["C"]]}),
            &["history[0] must be a question and its answer"],
        ),
        (
            json!({"texts": [{"user": "A"}]}),
            &["texts[0].assistant is missing"],
        ),
        (
            json!({"messages": [weighed(say("assistant", "A"), 0), weighed(say("tool_call", r#"{"name": "a"}"#), 1)]}),
            &["messages[1] has another weight"],
        ),
    ] {
        assert_refused(Request::from_value(row), ErrorKind::Request, words);
    }
}

#[test]
fn hidden_calls_are_refused_only_in_a_turn_that_is_learnt() {
    let calling = with(
        say("assistant", "Wait."),
        "tool_calls",
        json!([{"function": {"name": "zoom"}}]),
    );
    let plan = |calling: Value| {
        let messages = [
            say("user", "A"),
            calling,
            say("user", "B"),
            say("assistant", "C"),
        ];
        let request = Request::from_value(json!({"messages": messages})).unwrap();
        processor("llava-1.5", |options| options.labels = true).plan(&[request])
    };
    assert_refused(
        plan(calling.clone()),
        ErrorKind::Request,
        &["tool calls at messages[1]"],
    );
    let plan = plan(with(calling, "weight", json!(0))).unwrap();
    assert_eq!(
        plan.rows()[0].notices(),
        [
            Notice::ToolCallsIgnored { message: 1 },
            Notice::NoClosingToken { message: 3 }
        ]
    );
}

#[test]
fn what_only_python_writes_matters_only_where_it_is_read() {
    let row = |extra: &str, arguments: &str| {
        let call =
            format!(r#"[{{"function": {{"name": "f", "arguments": {{"a": {arguments}}}}}}}]"#);
        let turn =
            format!(r#"{{"role": "assistant", "content": "NaN \" NaN", "tool_calls": {call}}}"#);
        let requests = Request::from_json(format!(r#"{{{extra}"messages": [{turn}]}}"#))?;
        processor("qwen2-vl", |_| ()).render(&requests[0])
    };
    let unused =
        r#""score": [NaN, -Infinity], "image": NaN, "id": "\ud83d", "meta": {"\ud83d": 1}, "#;
    let empty = Request::from_json(r#"{"messages": [{"role": "user", "content": NaN}]}"#);
    assert_refused(
        empty,
        ErrorKind::Request,
        &["messages[0].content must be", "not NaN"],
    );
    assert_eq!(row(unused, "1").unwrap(), row("", "1").unwrap());
    assert!(
        row("", "[NaN, -Infinity]")
            .unwrap()
            .contains(r#"{"a": [NaN, -Infinity]}"#)
    );
    assert_refused(
        row("", r#""\ud83d""#),
        ErrorKind::Request,
        &["tool_calls[0].function.arguments.a", "half"],
    );
    assert_refused(
        row(r#""score": NaN, "a": tru, "#, "1"),
        ErrorKind::Request,
        &["line 1 column 24"],
    );
}

proptest! {
    #![proptest_config(seeded(300))]

    /// Each turn's labels are the same whichever others are learnt, and together they are all.
    #[test]
    fn the_labels_of_the_turns_add_up(model in any_model(), request in any_chat()) {
        let labels = |request: &Request, turns| {
            let processor = processor(model, |it| (it.labels, it.label_turns) = (true, turns));
            values(&processor.encode(std::slice::from_ref(request)).unwrap(), "labels")
        };
        let all = labels(&request, LabelTurns::All);
        let (mut sum, mut last) = (vec![-100; all.len()], Vec::new());
        for turn in (0..request.messages.len()).filter(|&it| request.messages[it].role == "assistant") {
            let mut alone = request.clone();
            for (index, message) in alone.messages.iter_mut().enumerate() {
                message.fields.insert("weight".into(), u8::from(index == turn).into());
            }
            last = labels(&alone, LabelTurns::All);
            for (total, &label) in sum.iter_mut().zip(&last).filter(|it| *it.1 != -100) {
                prop_assert_eq!(std::mem::replace(total, label), -100);
            }
        }
        prop_assert_eq!(sum, all);
        prop_assert_eq!(labels(&request, LabelTurns::Last), last);
    }
}

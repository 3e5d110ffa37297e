//! From a row to its request.

use modelfeed::{
    Message, Part,
    dataset::{RowError, request_from_row},
    vision::ImageSource,
};
use serde_json::{Value, json};

/// Each message as `role: part|part`, with pictures in brackets and other fields at the end.
fn outline(row: Value) -> Vec<String> {
    let part = |part: &Part| match part {
        Part::Text(text) => text.clone(),
        Part::Image(image) => match &image.source {
            ImageSource::Named(name) => format!("[{name}]"),
            ImageSource::Encoded(bytes) => format!("{bytes:?}"),
            other => panic!("{other:?}"),
        },
        other => panic!("{other:?}"),
    };
    let message = |message: &Message| {
        let fields = message.fields.values().map(Value::to_string);
        let parts: Vec<_> = message.content.iter().map(part).chain(fields).collect();
        format!("{}: {}", message.role, parts.join("|"))
    };
    request_from_row(row)
        .unwrap()
        .messages
        .iter()
        .map(message)
        .collect()
}

fn asked(text: &str) -> Value {
    json!([{"from": "human", "value": text}])
}

#[test]
fn a_marker_takes_the_newline_that_sets_it_off() {
    for (text, count, expected) in [
        ("<image>\nWhat?", 1, "[a]|What?"),
        ("<image>\r\nWhat?", 1, "[a]|What?"),
        ("What?\n<image>", 1, "What?|[a]"),
        ("<image>\n\nWhat?\n", 1, "[a]|\nWhat?\n"),
        ("See\n<image>\nand say", 1, "See\n|[a]|and say"),
        ("Is <image> like <image>?", 2, "Is |[a]| like |[b]|?"),
        ("<image>\n<image>\nWhich?", 2, "[a]|[b]|Which?"),
        ("Which?\n<image>\n<image>", 2, "Which?|[a]|[b]"),
        ("<image>", 1, "[a]"),
        ("No marker", 2, "[a]|[b]|No marker"),
    ] {
        let row = json!({"images": &["a", "b"][..count], "conversations": asked(text)});
        assert_eq!(outline(row), [format!("user: {expected}")], "{text:?}");
    }
}

#[test]
fn forms_of_one_chat_agree() {
    let answer = json!({"role": "assistant", "content": "Hi"});
    let system = json!({"role": "system", "content": "Be brief"});
    let text = json!({"type": "text", "text": "What?"});
    for row in [
        json!({"messages": [system, {"role": "user", "content": [{"type": "image", "path": "a"}, text]}, answer]}),
        json!({"images": ["a"], "messages": [system, {"role": "user", "content": "<image>What?"}, answer]}),
        json!({"image": {"bytes": null, "path": "a"}, "system": "Be brief", "video": null, "tools": "",
            "messages": [system, {"role": "user", "content": [{"type": "image", "text": null}, text]}, answer]}),
        json!({"id": 7, "image": ["a"], "images": [], "system": "Be brief", "conversations": [
            {"from": "Human ", "value": "<image>\nWhat?"}, {"from": "gpt", "value": "Hi", "weight": null}]}),
        json!({"image": "a", "conversations": [
            {"from": "system", "value": "Be brief"}, {"role": "human", "content": "What?"}, answer]}),
    ] {
        assert_eq!(
            outline(row),
            ["system: Be brief", "user: [a]|What?", "assistant: Hi"]
        );
    }
}

#[test]
fn a_request_keeps_its_typed_markers_and_its_roles() {
    let row = json!({"messages": [{"role": "critic", "content": "<image>\nis a tag"}]});
    assert_eq!(outline(row), ["critic: <image>\nis a tag"]);
}

#[test]
fn a_picture_may_be_in_the_row() {
    let images = json!(["data:image/png;base64,AQI=", {"bytes": "AwQ=", "path": "gone.png"}]);
    let row = json!({"images": images, "conversations": asked("Which?")});
    assert_eq!(outline(row), ["user: [1, 2]|[3, 4]|Which?"]);
}

#[test]
fn sharegpt_tools_become_openai_tools() {
    let row = json!({
        "tools": r#"[{"name": "add"}]"#,
        "conversations": [
            {"from": "function_call", "value": r#"{"name": "add", "arguments": "{\"a\": 1}"}"#},
            {"from": "observation", "value": "2"},
        ],
    });
    let tool = json!({"type": "function", "function": {"name": "add"}});
    assert_eq!(
        request_from_row(row.clone()).unwrap().tools,
        Some(vec![tool])
    );
    let call = r#"assistant: [{"type":"function","function":{"name":"add","arguments":{"a":1}}}]"#;
    assert_eq!(outline(row), [call, "tool: 2"]);
}

#[test]
fn what_would_be_lost_or_misread_is_refused() {
    let with = |key: &str, value: Value| json!({"conversations": asked("Hi"), key: value});
    let turn = |turn: Value| json!({"conversations": [turn]});
    let pictured = json!([{"role": "user", "content": [{"type": "image", "path": "a"}]}]);
    for (row, expected) in [
        (json!([1]), "the row must be an object, not [1]"),
        (
            json!({"text": "Hi"}),
            "the row has no messages or conversations",
        ),
        (
            json!({"conversations": "Hi"}),
            "conversations must be a list",
        ),
        (
            with("messages", asked("Hi")),
            "conversations is given beside messages",
        ),
        (with("audio", json!("a.wav")), "audio is not supported"),
        (with("chosen", json!("This")), "chosen is not supported"),
        (with("system", json!(1)), "system must be a string, not 1"),
        (
            with("images", json!(["a", 2])),
            "images[1] must be a string, not 2",
        ),
        (with("tools", json!("add")), "tools does not hold JSON"),
        (
            json!({"conversations": asked("<image>")}),
            "markers is 1, but the number of images is 0",
        ),
        (
            json!({"images": ["a", "b"], "conversations": asked("<image>")}),
            "is 1, but the number of images is 2",
        ),
        (
            json!({"image": "b", "messages": pictured}),
            "markers is 0, but the number of images is 1",
        ),
        (
            json!({"system": "A", "messages": [{"role": "system", "content": "B"}]}),
            "system differs",
        ),
        (turn(json!({"role": ""})), "conversations[0].role is empty"),
        (turn(json!(3)), "conversations[0] must be an object"),
        (
            turn(json!({"from": "robot", "value": "Hi"})),
            "conversations[0].from must be human, gpt",
        ),
        (
            turn(json!({"from": "gpt", "text": "Hi"})),
            "conversations[0].value must be a string",
        ),
        (
            turn(json!({"role": "user", "value": "Hi"})),
            "conversations[0].value would be lost",
        ),
        (
            turn(json!({"from": "function_call"})),
            "conversations[0].value must hold the turn's calls",
        ),
        (
            turn(json!({"from": "human", "value": [{"type": "audio"}]})),
            "\"audio\" is not supported",
        ),
    ] {
        let error = request_from_row(row).unwrap_err();
        assert!(
            matches!(error, RowError::Form { .. } | RowError::MarkerCount { .. }),
            "{error:?}"
        );
        let message = error.to_string();
        assert!(message.contains(expected), "{message:?} lacks {expected:?}");
    }
}

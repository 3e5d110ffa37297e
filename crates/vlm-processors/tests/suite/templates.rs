//! What a template does not show is never lost without a word.

use serde_json::{Value, json};
use vlm_processors::{Error, Message, Notice, Request};

use crate::{processor, request};

fn notices(body: &str, labels: bool, chat: Value) -> Result<Vec<Notice>, Error> {
    let template = format!("{{% for m in messages %}}{body}<|im_end|>{{% endfor %}}");
    let processor = processor("text/qwen", |options| options.labels = labels);
    let plan = processor.with_template(&template)?.plan(&[request(chat)])?;
    Ok(plan.rows()[0].notices().into())
}

fn answered(answer: Value) -> Value {
    json!({"messages": [{"role": "user", "content": "What?"}, answer]})
}

const CONTENT: &str = "{{ m.content }}";

#[test]
fn white_space_after_the_closing_token_is_not_learnt_even_between_markers() {
    let template = "{% for m in messages %}{% if m.role == 'user' %}{{ m.content }}<|im_end|>\n\
        {% else %}{% generation %}{{ m.content }}<|im_end|>\n{% endgeneration %}{% endif %}{% endfor %}";
    let processor = processor("text/qwen", |options| options.labels = true);
    let turns = ["user", "assistant"].repeat(2).into_iter();
    let chat = Request::new(turns.map(|role| vlm_processors::Message::text(role, "A ")));
    let batch = processor
        .with_template(template)
        .unwrap()
        .encode(&[chat])
        .unwrap();
    let learnt = Vec::from_iter(
        crate::values(&batch, "labels")
            .into_iter()
            .flat_map(u32::try_from),
    );
    assert_eq!(
        processor.tokenizer().decode(&learnt).unwrap(),
        "A <|im_end|>".repeat(2)
    );
}

#[test]
fn documents_get_a_notice() {
    let chat = json!({"messages": [{"role": "user", "content": "a"}], "documents": [{"title": "T", "text": "Long"}]});
    for (body, expected) in [
        ("{{ documents[0].title }}", &[Notice::DocumentsIgnored][..]),
        ("{{ documents[0].text }}", &[]),
    ] {
        let found = notices(&format!("{body}{CONTENT}"), false, chat.clone());
        assert_eq!(found.unwrap(), expected);
    }
}

#[test]
fn reasoning_gets_a_notice_only_if_it_is_to_be_learnt() {
    let field = answered(json!({"role": "assistant", "content": "a", "reasoning_content": "Hm"}));
    let inline = answered(json!({"role": "assistant", "content": "<think>Hm</think>a"}));
    let (hidden, cutting) = (
        [Notice::ReasoningIgnored { message: 1 }],
        "{{ m.content.split('</think>')[-1] }}",
    );
    for (body, labels, chat, expected) in [
        (CONTENT, true, &field, &hidden[..]),
        (CONTENT, false, &field, &[]),
        (
            "{{ m.reasoning_content }}{{ m.content }}",
            true,
            &field,
            &[],
        ),
        (cutting, true, &inline, &hidden),
        (CONTENT, true, &inline, &[]),
    ] {
        assert_eq!(
            notices(body, labels, chat.clone()).unwrap(),
            expected,
            "{body}"
        );
    }
}

#[test]
fn text_beside_a_call_gets_a_notice() {
    let call = json!({"function": {"name": "zoom", "arguments": {}}});
    let chat = answered(json!({"role": "assistant", "content": "Wait", "tool_calls": [call]}));
    let either = "{{ m.tool_calls | tojson if m.tool_calls else m.content }}";
    assert_eq!(
        notices(either, false, chat).unwrap(),
        [Notice::TextIgnored { message: 1 }]
    );
}

#[test]
fn a_list_that_is_printed_in_any_case_gets_a_notice() {
    let body = "{{ raise_exception('Lists only') if m.content is string }}{{ m.content }}";
    let chat = json!({"messages": [{"role": "user", "content": "a"}]});
    assert_eq!(
        notices(body, false, chat).unwrap(),
        [Notice::PartsPrinted { message: 0 }]
    );
}

#[test]
fn a_template_that_takes_no_stand_in_is_still_checked() {
    let body = "{% if m.role == 'user' %}{{ raise_exception('No') if m.content != 'What?' }}\
        {{ m.content }}{% endif %}";
    let question = json!({"messages": [{"role": "user", "content": "What?"}]});
    assert_eq!(notices(body, false, question).unwrap(), []);
    let found = notices(
        body,
        false,
        answered(json!({"role": "assistant", "content": "What?"})),
    );
    assert!(
        matches!(&found, Err(Error::LeftOut { at, .. }) if at == "messages[1]"),
        "{found:?}"
    );
}

#[test]
fn a_text_that_the_template_insists_on_must_be_shown_too() {
    let body = "{{ raise_exception('No') if m.content != 'What?' }}";
    let question = json!({"messages": [{"role": "user", "content": "What?"}]});
    let found = notices(body, false, question);
    assert!(
        matches!(&found, Err(Error::LeftOut { at, .. }) if at == "messages[0]"),
        "{found:?}"
    );
}

#[test]
fn every_call_and_every_piece_of_reasoning_is_looked_for() {
    let calls = ["zoom", "pan"].map(|name| json!({"function": {"name": name}}));
    let chat = answered(json!({"role": "assistant", "tool_calls": calls}));
    let first = "{{ m.tool_calls[0] | tojson if m.tool_calls else m.content }}";
    assert_eq!(
        notices(first, false, chat).unwrap(),
        [Notice::ToolCallsIgnored { message: 1 }]
    );

    let chat = answered(json!({"role": "assistant", "content": "Well. <think>Hm</think>a"}));
    let from_the_tag = "{{ m.content.split('<think>')[-1] }}";
    assert_eq!(
        notices(from_the_tag, true, chat).unwrap(),
        [Notice::ReasoningIgnored { message: 1 }]
    );
}

#[test]
fn text_that_is_written_outside_its_turn_gets_a_notice() {
    let call = json!({"function": {"name": "zoom"}});
    let mut chat = answered(json!({"role": "assistant", "content": "Wait", "tool_calls": [call]}));
    let body =
        "{% if m.tool_calls %}{{ m.tool_calls | tojson }}<|im_end|>{% endif %}{{ m.content }}";
    chat["messages"].as_array_mut().unwrap().extend([
        json!({"role": "tool", "content": "Done"}),
        json!({"role": "assistant", "content": "Yes"}),
    ]);
    assert_eq!(
        notices(body, true, chat).unwrap(),
        [Notice::TextNotLearnt { message: 1 }]
    );
}

#[test]
fn a_turn_that_is_left_open_does_not_take_in_the_next_message() {
    let template = "{% for m in messages %}<|im_start|>{{ m.role }}\
        {{ m.content + '<|im_end|>' if m.content }}{% endfor %}";
    let turns = [
        ("user", "a"),
        ("assistant", ""),
        ("user", "b"),
        ("assistant", "c"),
    ];
    let chat = Request::new(turns.map(|(role, text)| Message::text(role, text)));
    let processor = processor("text/qwen", |options| options.labels = true);
    let found = processor.with_template(template).unwrap().plan(&[chat]);
    assert!(
        matches!(found, Err(Error::TurnNotFound { message: 1 })),
        "{found:?}"
    );
}

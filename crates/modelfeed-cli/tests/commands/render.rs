//! `modelfeed render`, and `--chat-template`.

use serde_json::{Value, json};

use crate::{Desk, model};

const QWEN: &str = "../text/qwen";

#[test]
fn the_prompt_is_printed_exactly_or_as_json() {
    let (desk, model) = (Desk::new(), model(QWEN));
    let prompt = "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n";
    assert_eq!(desk.run(&model, "render --prompt Hi").done(), prompt);

    let chat = json!({"messages": [{"role": "user", "content": "Hi"}]});
    for (input, expected) in [
        (chat.clone(), json!({"prompt": prompt})),
        (
            json!([chat, chat]),
            json!([{"prompt": prompt}, {"prompt": prompt}]),
        ),
    ] {
        desk.write("request.json", input.to_string());
        let printed = desk.run(&model, "render request.json --json").done();
        assert_eq!(serde_json::from_str::<Value>(&printed).unwrap(), expected);
    }
}

#[test]
fn no_image_is_opened_and_what_is_not_shown_is_warned_of() {
    let desk = Desk::new();
    let row = json!({"image": "absent.png", "documents": [{"text": "a"}], "messages": [{"role": "user", "content": "Hi"}]});
    desk.write("row.json", row.to_string());
    let outcome = desk.run(&model("qwen2-vl"), "render row.json");
    assert!(outcome.err.starts_with("warning: ") && outcome.err.contains("documents"));
    assert!(outcome.done().contains("<|image_pad|>"));
}

#[test]
fn a_template_is_read_as_editors_save_it() {
    let (desk, model) = (Desk::new(), model(QWEN));
    let source = "{% for m in messages %}\né\n{{ m.content }}{% endfor %}\n";
    let marked = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    let wide = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [source.into(), marked.clone().into_bytes(), wide] {
        desk.write("mine.jinja", bytes);
        let words = "render --prompt Hi --chat-template mine.jinja";
        assert_eq!(desk.run(&model, words).done(), "é\nHi");
    }
    for (bytes, cause) in [(&b"\xe9"[..], "UTF-8"), (b"{% if %}", "line 1")] {
        desk.write("mine.jinja", bytes);
        let words = "plan --prompt Hi --chat-template mine.jinja";
        desk.run(&model, words).refused(&["mine.jinja", cause]);
    }
    desk.run(&model, "plan --prompt Hi --chat-template absent")
        .refused(&["absent"]);
}

#[test]
fn a_template_may_be_one_of_the_models_by_name() {
    let desk = Desk::new();
    let chat =
        json!({"documents": [{"text": "Facts"}], "messages": [{"role": "user", "content": "Hi"}]});
    desk.write("request.json", chat.to_string());
    let printed = desk.run(&model(QWEN), "render request.json --chat-template rag");
    assert!(printed.done().starts_with("Facts<|im_start|>"));
}

#[test]
fn only_a_limit_gets_the_help_on_limits() {
    let (desk, model) = (Desk::new(), model(QWEN));
    desk.run(&model, "render --prompt Hello --limit max_text_bytes=2")
        .refused(&["pass --limit max_text_bytes=N"]);
    desk.write("mine.jinja", "{{ raise_exception('raise max_images') }}");
    let outcome = desk.run(&model, "render --prompt Hi --chat-template mine.jinja");
    assert!(!outcome.err.contains("--limit"));
    outcome.refused(&["raise max_images"]);
}

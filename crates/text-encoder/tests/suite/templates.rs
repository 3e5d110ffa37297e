//! Templates render as in transformers, and cannot run away.

use serde_json::{Value, json};
use text_encoder::{ChatTemplate, Error, Prompt, RenderOptions, Shield, Tokenizer};

use crate::{assert_refused, rows, tokenizer};

pub fn render(tokenizer: &Tokenizer, template: &str, variables: &Value) -> Result<Prompt, Error> {
    let shield = Shield::new(tokenizer, |_, special| special)?;
    let mut options = RenderOptions::default();
    (options.locate_generation, options.max_steps) = (true, 100_000);
    ChatTemplate::new(template, tokenizer)?.render(
        variables.as_object().unwrap(),
        &shield,
        &options,
    )
}

#[test]
fn they_equal_jinja() {
    for row in rows("templates.jsonl") {
        let template = row["template"].as_str().unwrap();
        assert_eq!(
            render(tokenizer("qwen"), template, &row["variables"])
                .unwrap()
                .text(),
            row["text"],
            "{template}"
        );
    }
}

#[test]
fn generation_blocks_are_located() {
    let template =
        "é{% generation %}{{ text }}{% endgeneration %}c{%- generation -%} d {%- endgeneration %}";
    let prompt = render(tokenizer("qwen"), template, &json!({"text": "<|im_end|>"})).unwrap();
    let blocks: Vec<_> = prompt
        .generated()
        .iter()
        .map(|range| &prompt.text()[range.clone()])
        .collect();
    assert_eq!(blocks, ["<|im_end|>", "d"]);
}

#[test]
fn faults_and_runaways_are_errors() {
    let doubling = "{% set n = namespace(s='x') %}{% for _ in range(99) %}{% set n.s = n.s + n.s %}{% endfor %}";
    for (template, words) in [
        ("\n{% if %}", "line 2"),
        ("{{ raise_exception('No system role') }}", "No system role"),
        ("{{ 'a'.index('b') }}", "not found"),
        ("{{ missing | tojson }}", "tojson"),
        (
            "{% for _ in range(9999) %}{% for _ in range(9999) %}{% endfor %}{% endfor %}",
            "max_template_steps",
        ),
        (doubling, "max_template_steps"),
        (
            "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
            "recursion",
        ),
    ] {
        assert_refused(render(tokenizer("qwen"), template, &json!({})), words);
    }
}

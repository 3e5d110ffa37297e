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

#[test]
fn no_single_step_can_take_all_time_or_memory() {
    for expression in [
        "['x' * 100000] * 999",
        "[1] * 99999999",
        "([[1] * 99999] * 99999) | tojson",
        "raise_exception([[1] * 99999] * 99999)",
        "('a' * 1000000).strip('b' * 1000000 ~ 'a')",
        "('a' * 1000000).split('a') | length",
        "''.join(['x' * 100000] * 9999999)",
        "'{:99999999999}'.format(1)",
        "'{:{>99999999999}'.format(1)",
        "('{0}' * 100000).format('x' * 1000000)",
    ] {
        let template = format!("{{{{ {expression} }}}}");
        assert_refused(
            render(tokenizer("qwen"), &template, &json!({})),
            "max_template_steps",
        );
    }
}

#[test]
fn what_would_end_the_process_is_an_error() {
    let chains = |links: usize| {
        [
            format!("{{{{ {{1: {{1: 1}}}} and 1{} }}}}", " + 1".repeat(links)),
            format!("{{# it's #}}{{{{ {}1 }}}}", "not ".repeat(links)),
            format!("{{{{ '}}}}'{} }}}}", " | trim".repeat(links)),
            format!("{{% if a %}}{}{{% endif %}}", "{% elif a %}".repeat(links)),
        ]
    };
    let run = |template: &str| render(tokenizer("qwen"), template, &json!({}));
    for (long, too_long) in chains(295).iter().zip(chains(100_000)) {
        run(long).unwrap();
        assert_refused(run(&too_long), "in a chain (line 1)");
    }
    let own_key = "{% set n = namespace() %}{% set n.a = {n: 1} %}{{ n | tojson }}";
    assert_refused(run(own_key), "cannot write a key");
    assert_refused(
        run("{% for _ in [1] %}{{ loop.cycle() }}{% endfor %}"),
        "panic",
    );
}

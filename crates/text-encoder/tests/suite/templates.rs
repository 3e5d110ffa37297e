//! Templates fail with the right error, and cannot run away.

use std::ops::Range;

use serde_json::{Value, json};
use text_encoder::{ChatTemplate, Error, Prompt, RenderOptions, Shield, Tokenizer};

use crate::tokenizer;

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

fn run(template: &str) -> Result<Prompt, Error> {
    render(tokenizer("qwen"), template, &json!({}))
}

/// Runs `step` many times on `n.a`, which starts as `first`.
fn repeated(first: &str, step: &str, then: &str) -> Result<Prompt, Error> {
    let template = format!(
        "{{% set n = namespace(a={first}) %}}{{% for _ in range(50000) %}}{step}{{% endfor %}}{then}"
    );
    let shield = Shield::new(tokenizer("qwen"), |_, special| special)?;
    let compiled = ChatTemplate::new(&template, tokenizer("qwen")).unwrap();
    compiled.render(&Default::default(), &shield, &RenderOptions::default())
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
fn a_generation_block_survives_trimming() {
    let template = "a{% filter trim %} {% generation %} b {% endgeneration %} {% endfilter %}c";
    let prompt = run(template).unwrap();
    assert_eq!(
        (prompt.text(), prompt.generated()),
        ("abc", &[Range { start: 1, end: 2 }][..])
    );
}

#[test]
fn a_boundary_cuts_the_tokens_and_not_the_text() {
    let ids = |template| {
        tokenizer("qwen")
            .prompt_ids(&run(template).unwrap(), false)
            .unwrap()
    };
    let cut = "{{ (' PIC' + token_boundary + 'TURE') | lower }}";
    assert_eq!(run(cut).unwrap().text(), " picture");
    assert_eq!(ids(cut), [ids(" pic"), ids("ture")].concat());
    assert_ne!(ids(cut), ids(" picture"));
}

#[test]
fn an_error_tells_whose_fault_it_is_and_the_line() {
    let raised = run("\n{% if true %}\n{{ raise_exception('No system role') }}{% endif %}");
    assert!(
        matches!(raised, Err(Error::Raised { reason, .. }) if reason == "No system role (line 3)")
    );
    for template in [
        "\n{% if %}",
        "\n{{ 'a",
        "\n{{ 1 | nothing }}",
        "\n{{ 'raise_exception' + [] }}",
    ] {
        assert!(
            matches!(run(template), Err(Error::Template { reason }) if reason.ends_with("(line 2)")),
            "{template}"
        );
    }
}

#[test]
fn runaways_reach_the_limit() {
    for step in [
        "{% for _ in range(9999) %}{% endfor %}",
        "{% set n.a = n.a + n.a %}",
        "{% set n.a = n.a ~ n.a %}",
        "{% set n.a %}{{ n.a }}{{ n.a }}{% endset %}",
        "{% set n.a = [n.a, n.a] | string %}",
        "{% set n.a = n.a ~ token_boundary %}",
        "{% set n.a = n.a.replace('x', 'xx') %}",
    ] {
        assert!(
            matches!(repeated("'x'", step, ""), Err(Error::TemplateLimit { .. })),
            "{step}"
        );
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
        "('{0}' * 100000).format('x' * 1000000)",
        "'%99999999999s' % 1",
        "'%.99999999999d' % 1",
        "'a'.center(99999999999)",
        "'a' | indent(99999999999)",
        "[1] | tojson(indent=99999999999)",
        "[1] | batch(99999999999, 0) | list",
        "[1] | slice(99999999999) | list",
        "range(99999) | unique | list",
        "('x' * 9999).replace('', 'y' * 9999)",
        "[[1] * 9999] * 9999 == [[1] * 9999] * 9999",
        "{(((1,) * 9999,) * 9999): 1}",
    ] {
        let result = run(&format!("{{{{ {expression} }}}}"));
        assert!(
            matches!(result, Err(Error::TemplateLimit { limit: 100_000 })),
            "{expression}"
        );
    }
}

#[test]
fn the_allowance_grows_with_the_chat() {
    let template = "{% for m in messages %}{{ m.role + ': ' + m.content | trim }}{% endfor %}";
    let messages = vec![json!({"role": "user", "content": "a".repeat(1000)}); 20_000];
    render(tokenizer("qwen"), template, &json!({"messages": messages})).unwrap();
}

#[test]
fn a_long_chain_does_not_overflow_the_stack() {
    for template in [
        format!("{{{{ 1{} }}}}", " + 1".repeat(20_000)),
        format!("{{{{ 'a'{} }}}}", " | trim".repeat(20_000)),
        format!("{{% if a %}}{}{{% endif %}}", "{% elif a %}".repeat(20_000)),
    ] {
        run(&template).unwrap();
    }
}

#[test]
fn deep_nesting_is_an_error() {
    for [head, open, middle, close, tail] in [
        ["{{ ", "not ", "1", "", " }}"],
        ["{{ ", "-", "1", "", " }}"],
        ["{{ ", "", "1", " if 1", " }}"],
        ["{{ ", "1 if 0 else ", "1", "", " }}"],
        ["{{ ", "[", "1", "]", " }}"],
        ["{{ ", "1 | d(a or ", "1", ")", " }}"],
        ["", "{% for a in [1] %}", "", "{% endfor %}", ""],
        ["", "{% macro m() %}", "", "{% endmacro %}", ""],
    ] {
        let nest = |depth| {
            run(&[
                head,
                &open.repeat(depth),
                middle,
                &close.repeat(depth),
                tail,
            ]
            .concat())
        };
        nest(60).unwrap();
        assert!(
            matches!(nest(20_000), Err(Error::Template { .. })),
            "{open}{close}"
        );
    }
}

#[test]
fn endless_recursion_is_an_error() {
    for template in [
        "{% macro m(a=m()) %}{% endmacro %}{{ m() }}",
        "{% macro m() %}{% call m() %}{% endcall %}{{ caller }}{% endmacro %}{{ m() }}",
        "{% macro m() %}{% for a in [1] if m() %}{% endfor %}{% endmacro %}{{ m() }}",
        "{% macro m() %}{% filter trim %}{% for a in [1] %}{{ 1 | d(m()) }}{% endfor %}{% endfilter %}{% endmacro %}{{ m() }}",
        "{% for a in [1] recursive %}{{ loop([1]) }}{% endfor %}",
        "{% set n = namespace() %}{% set n.a = {n: 1} %}{{ n }}",
        "{% set n = namespace() %}{% set n.a = [n] | map(attribute='a') | map('list') %}{{ n.a | list }}",
        "{% set n = namespace() %}{% for a in [1, 2] if not n.a or n.a.last %}{% set n.a = loop %}{% endfor %}",
    ] {
        assert!(
            matches!(run(template), Err(Error::Template { .. })),
            "{template}"
        );
    }
}

#[test]
fn no_value_is_too_deep_to_drop() {
    for wrapped in [
        "[n.a]",
        "{1: n.a}",
        "n.a | select",
        "[n.a].index",
        "[n.a] | map('d') | list",
    ] {
        let result = repeated("1", &format!("{{% set n.a = {wrapped} %}}"), "");
        assert!(matches!(result, Err(Error::Template { .. })), "{wrapped}");
    }
    // Namespaces may form a chain, which is too deep only to be read.
    let step = "{% set n.a = namespace(a=n.a) %}";
    repeated("1", step, "").unwrap();
    assert!(matches!(
        repeated("1", step, "{{ n }}"),
        Err(Error::Template { .. })
    ));
    let step = "{% set n.a = [namespace(a=n.a)] | map(attribute='a') | map('list') %}";
    assert!(matches!(
        repeated("[]", step, "{{ n.a | list }}"),
        Err(Error::Template { .. })
    ));
}

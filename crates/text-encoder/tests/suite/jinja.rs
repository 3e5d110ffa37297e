//! Small templates give what Jinja2 gives in transformers: the same text, or an error in both.

use std::{collections::BTreeSet, sync::LazyLock};

use serde_json::{Value, json};
use text_encoder::{
    ChatTemplate, Error,
    beyond_json::{dict, float, integer},
};

use crate::{rows, templates::render, tokenizer};

static INPUTS: LazyLock<Value> = LazyLock::new(|| {
    let mut inputs = rows("templates/inputs.json").remove(0);
    inputs["variables"]["beyond"] = json!([
        integer("9223372036854775808"),
        integer("-1267650600228229401496703205376"),
        float(f64::INFINITY),
        float(f64::NEG_INFINITY),
        float(f64::NAN),
        dict(vec![
            (json!(true), json!(1)),
            (json!(null), json!(2)),
            (json!(3), json!(4))
        ]),
    ]);
    inputs
});

/// The text, or else whether `raise_exception` was the cause.
fn outcome(template: &str, variables: &Value) -> Value {
    match render(tokenizer("qwen"), template, variables) {
        Ok(prompt) => prompt.text().into(),
        Err(Error::Raised { .. }) => true.into(),
        Err(Error::Template { .. }) => false.into(),
        Err(error) => panic!("{template}: {error}"),
    }
}

/// The variables with every choice of operands for those of `x` and `y` that are read.
fn choices(reads: &[Value]) -> Vec<Value> {
    let mut choices = vec![INPUTS["variables"].clone()];
    for name in ["x", "y"]
        .into_iter()
        .filter(|&name| reads.contains(&name.into()))
    {
        let with_each = |undefined: Value| {
            let mut all = Vec::new();
            for operand in INPUTS["operands"].as_array().unwrap() {
                all.push(undefined.clone());
                all.last_mut().unwrap()[name] = operand.clone();
            }
            all.into_iter().chain([undefined])
        };
        choices = choices.into_iter().flat_map(with_each).collect();
    }
    choices
}

fn check(file: &str) {
    let mut differences = Vec::new();
    for row in rows(&format!("templates/{file}.jsonl")) {
        let template = row["template"].as_str().unwrap();
        let reads: Option<BTreeSet<String>> = serde_json::from_value(row["reads"].clone()).unwrap();
        // Jinja2 does not count its functions as variables.
        let functions = [
            "range",
            "dict",
            "namespace",
            "cycler",
            "joiner",
            "raise_exception",
            "strftime_now",
        ];
        let ours = ChatTemplate::new(template, tokenizer("qwen"))
            .ok()
            .map(|compiled| {
                let names = compiled.variables().into_iter();
                names
                    .filter(|name| !functions.contains(&name.as_str()))
                    .collect()
            });
        if ours != reads {
            differences.push(format!("{template} reads {ours:?}, not {reads:?}"));
        }
        let choices = choices(row["reads"].as_array().map_or(&[], Vec::as_slice));
        let outcomes = row["outcomes"].as_array().unwrap();
        assert_eq!(choices.len(), outcomes.len());
        for (variables, expected) in choices.iter().zip(outcomes) {
            let found = outcome(template, variables);
            if found != *expected {
                let operands = [variables.get("x"), variables.get("y")];
                differences.push(format!(
                    "{template} of {operands:?} gives {found}, not {expected}"
                ));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn operators() {
    check("operators");
}

#[test]
fn filters() {
    check("filters");
}

#[test]
fn methods() {
    check("methods");
}

#[test]
fn statements() {
    check("statements");
}

#[test]
fn what_is_not_supported_is_an_error() {
    for template in rows("templates/unsupported.jsonl") {
        assert_eq!(
            outcome(template.as_str().unwrap(), &INPUTS["variables"]),
            false,
            "{template}"
        );
    }
}

//! The string methods that can do far more work than minijinja counts, paid for before they run.

use std::sync::LazyLock;

use minijinja::{Error, State, Value};
use regex::Regex;

use super::python;

/// The bytes written that make a step.
const STEP_BYTES: u64 = 64;

/// Takes the steps that `text.method(args)` may cost beyond the size of its result.
pub(super) fn prepay(state: &State, text: &str, method: &str, args: &[Value]) -> Result<(), Error> {
    let written = |value: &Value| python::str(state, value).map(|text| text.len() as u64);
    match (method, args) {
        ("split" | "splitlines", _) => {
            let pieces = match args.first().and_then(Value::as_str) {
                Some(separator) if method == "split" => text.matches(separator).count(),
                _ => text.matches(char::is_whitespace).count(),
            };
            state.consume_fuel(pieces as u64 / 2)
        }
        ("join", [items]) => items
            .try_iter()?
            .try_for_each(|item| state.consume_fuel(1 + written(&item)? / STEP_BYTES)),
        ("format", _) => {
            let all_args = args.iter().map(written).sum::<Result<u64, _>>()?;
            let fields = text.matches('{').count() as u64;
            state.consume_fuel(fields.saturating_mul(1 + all_args / STEP_BYTES))?;
            widths(text).try_for_each(|width| state.consume_fuel(width / STEP_BYTES))
        }
        _ => Ok(()),
    }
}

/// The widths and precisions in the fields of a format string, such as `{0:*>9.2f}`.
fn widths(text: &str) -> impl Iterator<Item = u64> {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)\{[^{}:"]*:(?:.?[<>^])?[^{}]*\}"#).expect("a valid pattern")
    });
    FIELD
        .find_iter(text)
        .flat_map(|field| field.as_str().split(|c: char| !c.is_ascii_digit()))
        .flat_map(str::parse)
}

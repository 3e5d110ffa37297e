//! The filters, tests, functions and methods in which transformers' Jinja differs from minijinja.

use minijinja::{
    Environment, Error, ErrorKind, State, Value,
    value::{Kwargs, ValueKind, from_args},
};

use super::{
    cost,
    python::{self, JsonStyle},
};

pub(super) fn install(environment: &mut Environment<'static>) {
    environment.set_unknown_method_callback(method);
    environment.set_formatter(|out, state, value| Ok(out.write_str(&python::str(state, value)?)?));
    environment.add_filter("string", |state: &State, value: &Value| {
        python::str(state, value).map(|text| Value::from(&*text))
    });
    environment.add_filter(
        "trim",
        |state: &State, value: &Value, chars: Option<&str>| {
            strip(state, &python::str(state, value)?, "strip", chars)
        },
    );
    environment.add_filter("tojson", tojson);
    environment.add_test("iterable", |value: &Value| {
        !value.is_none() && value.try_iter().is_ok()
    });
    environment.add_test("sequence", |value: &Value| {
        use ValueKind::*;
        matches!(value.kind(), Undefined | String | Seq | Map) || value.len().is_some()
    });
    environment.add_function("raise_exception", |state: &State, message: &Value| {
        Err::<Value, _>(invalid(python::str(state, message)?))
    });
    environment.add_function("strftime_now", |format: &str| {
        jiff::fmt::strtime::format(format, &jiff::Zoned::now())
            .map_err(|error| invalid(error.to_string()))
    });
}

pub(super) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidOperation, message.into())
}

fn method(state: &mut State, value: &Value, name: &str, args: &[Value]) -> Result<Value, Error> {
    if let Some(text) = value.as_str() {
        cost::prepay(state, text, name, args)?;
    }
    let mut pycompat =
        |name| minijinja_contrib::pycompat::unknown_method_callback(state, value, name, args);
    match (value.as_str(), name) {
        (Some(text), "strip" | "lstrip" | "rstrip") => {
            let (chars,) = from_args(args)?;
            strip(state, text, name, chars)
        }
        (Some(_), "index" | "rindex") => {
            let at = pycompat(if name == "index" { "find" } else { "rfind" })?;
            if at.as_i64() == Some(-1) {
                Err(invalid("substring not found"))
            } else {
                Ok(at)
            }
        }
        (Some(text), "removeprefix") => {
            let (prefix,): (&str,) = from_args(args)?;
            Ok(text.strip_prefix(prefix).unwrap_or(text).into())
        }
        (Some(text), "removesuffix") => {
            let (suffix,): (&str,) = from_args(args)?;
            Ok(text.strip_suffix(suffix).unwrap_or(text).into())
        }
        (Some(text), "title") if args.is_empty() => Ok(python::title(text).into()),
        _ => pycompat(name),
    }
}

/// Python's `strip`, `lstrip` or `rstrip`.
fn strip(state: &State, text: &str, name: &str, chars: Option<&str>) -> Result<Value, Error> {
    // Each character that goes is looked for among `chars`.
    let compared = text.len().saturating_mul(chars.map_or(0, str::len));
    state.consume_fuel(compared as u64 / 1024)?;
    let goes = |c| chars.map_or_else(|| python::is_space(c), |chars| chars.contains(c));
    Ok(Value::from(match name {
        "lstrip" => text.trim_start_matches(goes),
        "rstrip" => text.trim_end_matches(goes),
        _ => text.trim_matches(goes),
    }))
}

/// `json.dumps`, with the arguments and the defaults that transformers gives it.
fn tojson(
    state: &State,
    value: &Value,
    ensure_ascii: Option<bool>,
    kwargs: Kwargs,
) -> Result<String, Error> {
    let indent = match kwargs
        .get::<Option<Value>>("indent")?
        .filter(|indent| !indent.is_none())
    {
        None => None,
        Some(indent) => Some(match (indent.as_str(), indent.as_i64()) {
            (Some(text), _) if text.len() <= 64 => text.to_owned(),
            (_, Some(width @ ..=64)) => " ".repeat(width.max(0) as usize),
            _ => return Err(invalid("tojson takes an indent of at most 64")),
        }),
    };
    let [item, key] = match kwargs.get::<Option<Vec<String>>>("separators")? {
        Some(given) => given
            .try_into()
            .map_err(|_| invalid("tojson takes two separators"))?,
        None => [if indent.is_some() { "," } else { ", " }, ": "].map(String::from),
    };
    let style = JsonStyle {
        ensure_ascii: kwargs
            .get::<Option<bool>>("ensure_ascii")?
            .or(ensure_ascii)
            .unwrap_or(false),
        sort_keys: kwargs.get::<Option<bool>>("sort_keys")?.unwrap_or(false),
        indent,
        item_separator: item,
        key_separator: key,
    };
    kwargs.assert_all_used()?;
    python::json(state, value, &style)
}

//! Jinja2's filters and tests by name, with transformers' `tojson`.

mod generators;
mod keys;
mod numbers;
mod predicates;
mod sequences;
mod strings;

use super::{
    fault::{Result, broken, unsupported},
    python::{
        access,
        arguments::{Arguments, is_set},
        json, markup, pprint, repr,
        strings::call_on_str,
        value::Value,
    },
    syntax::tree::Routine,
};

type Filter = for<'a> fn(Value<'a>, Arguments<'a>) -> Result<Value<'a>>;

const UNSUPPORTED_FILTERS: [&str; 7] = [
    "filesizeformat",
    "random",
    "striptags",
    "urlencode",
    "urlize",
    "wordwrap",
    "xmlattr",
];

pub(super) fn exists(routine: Routine, name: &str) -> bool {
    match routine {
        Routine::Filter => filter(name).is_some() || UNSUPPORTED_FILTERS.contains(&name),
        Routine::Test => predicates::find(name).is_some() || matches!(name, "filter" | "test"),
    }
}

pub(super) fn apply<'a>(
    routine: Routine,
    name: &str,
    value: Value<'a>,
    arguments: Arguments<'a>,
) -> Result<Value<'a>> {
    let applied = match (routine, name) {
        (Routine::Filter, _) => filter(name).map(|filter| filter(value, arguments)),
        (Routine::Test, "filter" | "test") => {
            arguments.none()?;
            let routine = if name == "filter" {
                Routine::Filter
            } else {
                Routine::Test
            };
            return Ok(Value::Bool(exists(routine, value.text()?)));
        }
        (Routine::Test, _) => {
            predicates::find(name).map(|test| test.run(value, arguments).map(Value::Bool))
        }
    };
    applied.unwrap_or_else(|| match exists(routine, name) {
        true => unsupported(format!("the filter `{name}`")),
        false => broken(format!("there is no filter or test named `{name}`")),
    })
}

/// A filter without parameters.
macro_rules! plain {
    (|$budget:ident, $value:ident| $result:expr) => {
        |$value, arguments| {
            let $budget = arguments.budget;
            arguments.none()?;
            $result
        }
    };
}

fn filter(name: &str) -> Option<Filter> {
    Some(match name {
        "abs" => plain!(|_budget, value| numbers::abs(&value)),
        "attr" => attr,
        "batch" => generators::batch,
        "capitalize" => |value, arguments| call_on_str(value, "capitalize", arguments),
        "center" => strings::center,
        "count" | "length" => plain!(|budget, value| value.len(budget).map(Value::size)),
        "d" | "default" => default,
        "dictsort" => sequences::dictsort,
        "e" | "escape" => plain!(|budget, value| markup::escape(budget, &value).map(Value::Markup)),
        "first" => plain!(|budget, value| value.iter(budget)?.next().unwrap_or(Ok(Value::MISSING))),
        "float" => numbers::float,
        "forceescape" => plain!(|budget, value| {
            markup::escape(budget, &Value::Str(repr::str(budget, &value)?)).map(Value::Markup)
        }),
        "format" => strings::format,
        "groupby" => sequences::groupby,
        "indent" => strings::indent,
        "int" => numbers::int,
        "items" => plain!(|budget, value| generators::items(budget, value)),
        "join" => sequences::join,
        "last" => plain!(|budget, value| sequences::last(budget, &value)),
        "list" => plain!(|budget, value| Value::list(value.to_vec(budget)?)),
        "lower" => |value, arguments| call_on_str(value, "lower", arguments),
        "map" => |value, arguments| generators::map(value, arguments, apply),
        "max" => |value, arguments| sequences::extreme(value, arguments, true),
        "min" => |value, arguments| sequences::extreme(value, arguments, false),
        "pprint" => plain!(|budget, value| pprint::pformat(budget, &value).map(Value::Str)),
        "reject" => |value, arguments| generators::select(value, arguments, apply, false, false),
        "rejectattr" => |value, arguments| generators::select(value, arguments, apply, false, true),
        "replace" => strings::replace,
        "reverse" => plain!(|budget, value| generators::reverse(budget, value)),
        "round" => numbers::round,
        "safe" => plain!(|budget, value| repr::str(budget, &value).map(Value::Markup)),
        "select" => |value, arguments| generators::select(value, arguments, apply, true, false),
        "selectattr" => |value, arguments| generators::select(value, arguments, apply, true, true),
        "slice" => generators::slice,
        "sort" => sequences::sort,
        "string" => plain!(|budget, value| Ok(value.like(repr::str(budget, &value)?))),
        "sum" => sequences::sum,
        "title" => plain!(|budget, value| strings::title(budget, &value)),
        "tojson" => json::dumps,
        "trim" => strings::trim,
        "truncate" => strings::truncate,
        "unique" => generators::unique,
        "upper" => |value, arguments| call_on_str(value, "upper", arguments),
        "wordcount" => plain!(|budget, value| strings::wordcount(budget, &value)),

        _ => return None,
    })
}

fn attr<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let found = access::own_attribute(arguments.budget, &value, arguments.one("name")?.text()?)?;
    Ok(found.unwrap_or(Value::MISSING))
}

fn default<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let [default, also_if_false] = arguments.optional(["default_value", "boolean"])?;
    let is_lacking =
        matches!(value, Value::Undefined(_)) || is_set(&also_if_false) && !value.is_true();
    Ok(if is_lacking {
        default.unwrap_or(Value::str(""))
    } else {
        value
    })
}

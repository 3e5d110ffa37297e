//! Calls the methods of strings, lists and dicts.

use super::{
    access::Span,
    arguments::Arguments,
    compare::{self, equal, hashable, lookup},
    strings,
    value::{Dict, Kind, Seq, Value},
};
use crate::template::fault::{Result, broken, unsupported};

pub fn call<'a>(this: &Value<'a>, name: &str, arguments: Arguments<'a>) -> Result<Value<'a>> {
    match this {
        Value::Dict(dict) => of_dict(dict, name, arguments),
        Value::Seq(seq) => of_sequence(seq, name, arguments),
        _ => strings::call(this, name, arguments),
    }
}

fn of_dict<'a>(dict: &Dict<'a>, name: &str, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let budget = arguments.budget;
    if name == "get" {
        let ([key], [default]) = arguments.bind([""], [""])?;
        let found = lookup(budget, dict, hashable(budget, &key)?)?;
        return Ok(found.cloned().or(default).unwrap_or(Value::None));
    }
    if name == "fromkeys" {
        return unsupported("the method `fromkeys`");
    }
    arguments.none()?;
    budget.steps(dict.entries.len())?;
    let entries = dict.entries.iter().cloned();
    match name {
        "keys" => Value::seq(
            Kind::View("dict_keys"),
            entries.map(|(key, _)| key).collect(),
        ),
        "values" => Value::seq(
            Kind::View("dict_values"),
            entries.map(|(_, value)| value).collect(),
        ),
        "items" => Value::seq(
            Kind::View("dict_items"),
            entries.map(Value::pair).collect::<Result<_>>()?,
        ),
        _ => compare::dict(budget, entries.collect()),
    }
}

fn of_sequence<'a>(seq: &Seq<'a>, name: &str, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let budget = arguments.budget;
    budget.bytes(seq.len() * size_of::<Value>())?;
    match name {
        "count" => {
            let wanted = arguments.one("")?;
            let matches = seq
                .iter()
                .map(|item| equal(budget, &item, &wanted).map(i128::from));
            matches.sum::<Result<_>>().map(Value::Int)
        }
        "index" => {
            let ([wanted], [start, stop]) = arguments.bind([""], ["", ""])?;
            let bound = |bound: Option<Value>| {
                bound.map_or(Ok(Value::None), |bound| bound.int().map(Value::Int))
            };
            for index in
                Span::new(seq.len(), &[bound(start)?, bound(stop)?, Value::None])?.indices()
            {
                if equal(budget, &seq.at(index), &wanted)? {
                    return Ok(Value::size(index));
                }
            }
            broken("the item is not found")
        }
        _ => arguments
            .none()
            .and_then(|()| Value::list(seq.iter().collect())),
    }
}

//! The filters that read a whole sequence at once.

use super::keys::{Key, split};
use crate::template::{
    budget::Budget,
    fault::{Result, broken},
    python::{
        access,
        arguments::Arguments,
        arithmetic::Operator,
        compare::{Comparison, equal, sorted},
        methods, repr, strings,
        value::{Kind, Value},
    },
};

pub fn last<'a>(budget: &'a Budget, value: &Value<'a>) -> Result<Value<'a>> {
    let last = match value {
        Value::Undefined(_) => None,
        Value::Str(_) | Value::Markup(_) => return access::item(budget, value, &Value::Int(-1)),
        Value::Seq(seq) => seq.iter().next_back(),
        Value::Dict(dict) => dict.entries.last().map(|(key, _)| key.clone()),
        _ => return value.refuse("reversible"),
    };
    Ok(last.unwrap_or(Value::MISSING))
}

pub fn join<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let budget = arguments.budget;
    let [between, attribute] = arguments.optional(["d", "attribute"])?;
    let (between, key) = (
        repr::str(budget, &between.unwrap_or(Value::MISSING))?,
        Key::new(budget, attribute)?,
    );
    let pieces = value
        .iter(budget)?
        .map(|item| repr::str(budget, &key.of(&item?)?));
    strings::join(budget, &between, pieces).map(Value::Str)
}

pub fn sum<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let budget = arguments.budget;
    let [attribute, start] = arguments.optional(["attribute", "start"])?;
    let (key, start) = (Key::new(budget, attribute)?, start.unwrap_or(Value::Int(0)));
    if start.as_text().is_some() {
        return broken("strings cannot be summed");
    }
    value.iter(budget)?.try_fold(start, |sum, item| {
        Operator::Add.apply(budget, sum, &key.of(&item?)?)
    })
}

/// `max` or `min`.
pub fn extreme<'a>(
    value: Value<'a>,
    arguments: Arguments<'a>,
    greatest: bool,
) -> Result<Value<'a>> {
    let budget = arguments.budget;
    let [case_sensitive, attribute] = arguments.optional(["case_sensitive", "attribute"])?;
    let beats = if greatest {
        Comparison::Greater
    } else {
        Comparison::Less
    };
    let mut items = Key::new(budget, attribute)?
        .cased(&case_sensitive)
        .of_each(&value)?
        .into_iter();
    let first = items.next().unwrap_or((Value::None, Value::MISSING));
    let better = |best: (Value<'a>, _), next: (Value<'a>, _)| {
        Ok(if beats.holds(budget, &next.0, &best.0)? {
            next
        } else {
            best
        })
    };
    items.try_fold(first, better).map(|(_, item)| item)
}

fn sorted_list<'a>(
    budget: &Budget,
    keyed: Vec<(Value<'a>, Value<'a>)>,
    reverse: Option<Value>,
) -> Result<Value<'a>> {
    let reverse = reverse.map_or(Ok(0), |flag| flag.int())? != 0;
    Value::list(
        sorted(budget, keyed, reverse)?
            .into_iter()
            .map(|(_, item)| item)
            .collect(),
    )
}

pub fn sort<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let budget = arguments.budget;
    let [reverse, case_sensitive, attribute] =
        arguments.optional(["reverse", "case_sensitive", "attribute"])?;
    let attributes = match attribute {
        Some(names @ Value::Str(_)) => split(budget, &names, ",")?,
        other => vec![other.unwrap_or(Value::None)],
    };
    let key = |attribute| Ok(Key::new(budget, Some(attribute))?.cased(&case_sensitive));
    let keys = attributes
        .into_iter()
        .map(key)
        .collect::<Result<Vec<_>>>()?;
    // Each key is a list, so equal values need no order.
    let keyed = |item: Value<'a>| {
        Ok((
            Value::list(
                keys.iter()
                    .map(|key| key.of(&item))
                    .collect::<Result<_>>()?,
            )?,
            item,
        ))
    };
    sorted_list(
        budget,
        value
            .iter(budget)?
            .map(|item| keyed(item?))
            .collect::<Result<_>>()?,
        reverse,
    )
}

pub fn dictsort<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let budget = arguments.budget;
    let [case_sensitive, by, reverse] = arguments.optional(["case_sensitive", "by", "reverse"])?;
    let half = match &**by.unwrap_or(Value::str("key")).text()? {
        "key" => 0,
        "value" => 1,
        _ => return broken("a dict is sorted by \"key\" or by \"value\""),
    };
    if !matches!(value, Value::Dict(_)) {
        return value.refuse("a dict");
    }
    let pairs = methods::call(&value, "items", Arguments::new(budget, Vec::new()))?;
    let key = Key::new(budget, Some(Value::Int(half)))?.cased(&case_sensitive);
    sorted_list(budget, key.of_each(&pairs)?, reverse)
}

pub fn groupby<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let budget = arguments.budget;
    let ([attribute], [default, case_sensitive]) =
        arguments.bind(["attribute"], ["default", "case_sensitive"])?;
    let key = || Ok(Key::new(budget, Some(attribute.clone()))?.or(default.clone()));
    let (shown, compared) = (key()?, key()?.cased(&case_sensitive));
    let mut groups: Vec<(Value, Vec<Value>)> = Vec::new();
    for (key, item) in sorted(budget, compared.of_each(&value)?, false)? {
        match groups.last_mut() {
            Some((last, items)) if equal(budget, last, &key)? => items.push(item),
            _ => groups.push((key, vec![item])),
        }
    }
    let group = |(_, items): (_, Vec<Value<'a>>)| {
        Value::seq(Kind::Group, vec![shown.of(&items[0])?, Value::list(items)?])
    };
    Value::list(groups.into_iter().map(group).collect::<Result<_>>()?)
}

//! The filters that give a generator: it is true even if empty, has no length, and is read once.
//!
//! As in Python, one does no work, and so finds no fault, before its first item is wanted.

use std::iter;

use super::keys::Key;
use crate::template::{
    budget::Budget,
    fault::{Result, broken},
    python::{
        access,
        arguments::{Arguments, given},
        compare::{Entries, equal},
        value::{Items, Value},
    },
    syntax::tree::Routine,
};

/// Applies a filter or a test by its name.
type Apply = for<'a> fn(Routine, &str, Value<'a>, Arguments<'a>) -> Result<Value<'a>>;

fn shift<'a>(arguments: &mut Arguments<'a>) -> Option<Value<'a>> {
    (!arguments.positional.is_empty()).then(|| arguments.positional.remove(0))
}

fn apply_named<'a>(
    apply: Apply,
    routine: Routine,
    name: &Value,
    item: Value<'a>,
    arguments: &Arguments<'a>,
) -> Result<Value<'a>> {
    arguments
        .budget
        .bytes(size_of_val(&*arguments.positional) + size_of_val(&*arguments.named))?;
    apply(routine, name.text()?, item, arguments.clone())
}

/// The items for which `keeps` holds.
fn kept<'a>(items: Items<'a>, mut keeps: impl FnMut(&Value<'a>) -> Result<bool> + 'a) -> Items<'a> {
    Box::new(items.filter_map(move |item| {
        item.and_then(|item| Ok(keeps(&item)?.then_some(item)))
            .transpose()
    }))
}

pub fn map<'a>(value: Value<'a>, mut arguments: Arguments<'a>, apply: Apply) -> Result<Value<'a>> {
    Value::generator(arguments.budget, arguments.depth_with(&value), move || {
        let budget = arguments.budget;
        if !value.is_true() {
            return Value::MISSING.iter(budget);
        }
        let items = value.iter(budget)?;
        if let Some(name) = shift(&mut arguments) {
            return Ok(Box::new(items.map(move |item| {
                apply_named(apply, Routine::Filter, &name, item?, &arguments)
            })));
        }
        let ([attribute], [default]) = arguments.bind(["attribute"], ["default"])?;
        let key = Key::new(budget, Some(attribute))?.or(default);
        Ok(Box::new(items.map(move |item| key.of(&item?))))
    })
}

/// `select` and its kin, which keep the items whose test gives `wanted`.
pub fn select<'a>(
    value: Value<'a>,
    mut arguments: Arguments<'a>,
    apply: Apply,
    wanted: bool,
    by_attribute: bool,
) -> Result<Value<'a>> {
    Value::generator(arguments.budget, arguments.depth_with(&value), move || {
        let budget = arguments.budget;
        if !value.is_true() {
            return Value::MISSING.iter(budget);
        }
        let key = match by_attribute.then(|| shift(&mut arguments)) {
            Some(None) => return broken("the name of the attribute is missing"),
            attribute => Key::new(budget, attribute.flatten())?,
        };
        let test = shift(&mut arguments);
        Ok(kept(value.iter(budget)?, move |item| {
            let verdict = match &test {
                Some(name) => apply_named(apply, Routine::Test, name, key.of(item)?, &arguments)?,
                None => key.of(item)?,
            };
            Ok(verdict.is_true() == wanted)
        }))
    })
}

pub fn unique<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let (budget, depth) = (arguments.budget, arguments.depth_with(&value));
    let [case_sensitive, attribute] = arguments.optional(["case_sensitive", "attribute"])?;
    Value::generator(budget, depth, move || {
        let (key, mut seen) = (
            Key::new(budget, attribute)?.cased(&case_sensitive),
            Entries::default(),
        );
        Ok(kept(value.iter(budget)?, move |item| {
            match key.of(item)? {
                key if key.depth() > depth => broken("a key of `unique` is deeper than its item"),
                key => seen.insert(budget, key, Value::None),
            }
        }))
    })
}

pub fn items<'a>(budget: &'a Budget, value: Value<'a>) -> Result<Value<'a>> {
    Value::generator(budget, value.depth(), move || match value {
        Value::Undefined(_) => value.iter(budget),
        Value::Dict(dict) => Ok(Box::new(
            (0..dict.entries.len()).map(move |at| Value::pair(dict.entries[at].clone())),
        )),
        _ => value.refuse("a dict"),
    })
}

pub fn reverse<'a>(budget: &'a Budget, value: Value<'a>) -> Result<Value<'a>> {
    if value.as_text().is_some() {
        return access::slice(budget, &value, &[Value::None, Value::None, Value::Int(-1)]);
    }
    let mut items = value.to_vec(budget)?;
    items.reverse();
    match value {
        Value::Generator(_) => Value::list(items),
        _ => Value::generator(budget, value.depth(), || {
            Ok(Box::new(items.into_iter().map(Ok)))
        }),
    }
}

pub fn batch<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let (budget, depth) = (arguments.budget, arguments.depth_with(&value));
    let ([size], [fill]) = arguments.bind(["linecount"], ["fill_with"])?;
    Value::generator(budget, depth, move || {
        let (mut items, fill, mut row) = (value.iter(budget)?, given(fill), Vec::new());
        let mut next = move || {
            for item in &mut items {
                if equal(budget, &Value::size(row.len()), &size)? {
                    return Ok(Some(std::mem::replace(&mut row, vec![item?])));
                }
                row.push(item?);
            }
            if let Some(fill) = fill.as_ref().filter(|_| !row.is_empty()) {
                budget.steps(size.count()?)?;
                row.resize(size.count()?.max(row.len()), fill.clone());
            }
            Ok(Some(std::mem::take(&mut row)).filter(|row| !row.is_empty()))
        };
        Ok(Box::new(
            iter::from_fn(move || next().transpose()).map(|row| row.and_then(Value::list)),
        ))
    })
}

pub fn slice<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let (budget, depth) = (arguments.budget, arguments.depth_with(&value));
    let ([count], [fill]) = arguments.bind(["slices"], ["fill_with"])?;
    Value::generator(budget, depth, move || {
        if count.int()? == 0 {
            return broken("division by zero");
        }
        let (items, count, fill) = (value.to_vec(budget)?, count.count()?, given(fill));
        Ok(Box::new((0..count).map(move |index| {
            let (size, longer) = (items.len() / count, items.len() % count);
            let start = |index: usize| index * size + index.min(longer);
            let column = items[start(index)..start(index + 1)].iter();
            Value::list(
                column
                    .chain(fill.as_ref().filter(|_| index >= longer))
                    .cloned()
                    .collect(),
            )
        })))
    })
}

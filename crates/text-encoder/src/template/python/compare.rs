//! Equality and order, and what rests on them: `in`, the keys of dicts, and sorting.

use std::{cmp::Ordering, collections::HashMap, rc::Rc};

use super::value::{Dict, Kind, Seq, Value};
use crate::template::{
    budget::Budget,
    fault::{Result, broken, unsupported},
};

#[derive(Clone, Copy, Debug)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    NotIn,
}

impl Comparison {
    pub fn holds<'a>(
        self,
        budget: &'a Budget,
        left: &Value<'a>,
        right: &Value<'a>,
    ) -> Result<bool> {
        let ordered = |is: fn(Ordering) -> bool| Ok(order(budget, left, right)?.is_some_and(is));
        match self {
            Self::Equal => equal(budget, left, right),
            Self::NotEqual => Ok(!equal(budget, left, right)?),
            Self::Less => ordered(Ordering::is_lt),
            Self::AtMost => ordered(Ordering::is_le),
            Self::Greater => ordered(Ordering::is_gt),
            Self::AtLeast => ordered(Ordering::is_ge),
            Self::In => contains(budget, right, left),
            Self::NotIn => Ok(!contains(budget, right, left)?),
        }
    }
}

/// The exact order of two numbers, which NaN does not have.
fn numeric_order(left: &Value, right: &Value) -> Option<Ordering> {
    let rounded = left.as_float()?.partial_cmp(&right.as_float()?)?;
    let (int, float, flip) = match (left.as_int(), right.as_int()) {
        (Some(left), Some(right)) => return Some(left.cmp(&right)),
        (Some(int), None) => (int, right.as_float()?, false),
        (None, Some(int)) => (int, left.as_float()?, true),
        (None, None) => return Some(rounded),
    };
    let exact = if float >= i128::MAX as f64 {
        Ordering::Less
    } else {
        int.cmp(&(float as i128))
    };
    Some(rounded.then(if flip { exact.reverse() } else { exact }))
}

/// Whether both are one container or object.
pub fn is_same<'a>(left: &Value<'a>, right: &Value<'a>) -> bool {
    match (left, right) {
        (Value::Seq(left), Value::Seq(right)) => Rc::ptr_eq(left, right),
        (Value::Dict(left), Value::Dict(right)) => Rc::ptr_eq(left, right),
        (Value::Generator(left), Value::Generator(right)) => Rc::ptr_eq(left, right),
        (Value::Namespace(left), Value::Namespace(right)) => Rc::ptr_eq(left, right),
        (Value::Function(left), Value::Function(right)) => left == right,
        (Value::Object(class, index), Value::Object(other, place)) => {
            (class, index) == (other, place)
        }
        _ => false,
    }
}

pub fn equal<'a>(budget: &Budget, left: &Value<'a>, right: &Value<'a>) -> Result<bool> {
    use Value::*;
    match (left, right) {
        (Str(left) | Markup(left), Str(right) | Markup(right)) => {
            budget.bytes(left.len().min(right.len()))?;
            Ok(**left == **right)
        }
        (Undefined(_), Undefined(_)) | (None, None) => Ok(true),
        _ if is_same(left, right) => Ok(true),
        (Seq(left), Seq(right)) => equal_seqs(budget, left, right),
        (Dict(left), Dict(right)) => equal_dicts(budget, left, right),
        (Method(_), Method(_)) => unsupported("comparing methods"),
        _ => Ok(numeric_order(left, right) == Some(Ordering::Equal)),
    }
}

fn equal_seqs<'a>(budget: &Budget, left: &Seq<'a>, right: &Seq<'a>) -> Result<bool> {
    match (left.base(), right.base()) {
        (Kind::View(_), Kind::View(_)) => unsupported("comparing views of dicts"),
        (Kind::List, Kind::List)
        | (Kind::Tuple, Kind::Tuple)
        | (Kind::Range { .. }, Kind::Range { .. }) => {
            Ok(left.len() == right.len() && first_difference(budget, left, right)?.is_none())
        }
        _ => Ok(false),
    }
}

fn first_difference<'a>(budget: &Budget, left: &Seq<'a>, right: &Seq<'a>) -> Result<Option<usize>> {
    for index in 0..left.len().min(right.len()) {
        let _level = budget.enter()?;
        if !equal(budget, &left.at(index), &right.at(index))? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

fn equal_dicts<'a>(budget: &Budget, left: &Dict<'a>, right: &Dict<'a>) -> Result<bool> {
    if left.entries.len() != right.entries.len() {
        return Ok(false);
    }
    for (key, value) in &left.entries {
        let _level = budget.enter()?;
        match lookup(budget, right, key)? {
            Some(other) if equal(budget, value, other)? => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

fn order<'a>(budget: &Budget, left: &Value<'a>, right: &Value<'a>) -> Result<Option<Ordering>> {
    match (left, right) {
        (Value::Str(left) | Value::Markup(left), Value::Str(right) | Value::Markup(right)) => {
            budget.bytes(left.len().min(right.len()))?;
            Ok(Some(str::cmp(left, right)))
        }
        (Value::Seq(left), Value::Seq(right))
            if left.is_list_or_tuple() && left.base() == right.base() =>
        {
            let _level = budget.enter()?;
            match first_difference(budget, left, right)? {
                Some(index) => order(budget, &left.at(index), &right.at(index)),
                None => Ok(Some(left.len().cmp(&right.len()))),
            }
        }
        _ if left.as_float().is_some() && right.as_float().is_some() => {
            Ok(numeric_order(left, right))
        }
        _ => broken(format!(
            "{} and {} have no order",
            left.type_name(),
            right.type_name()
        )),
    }
}

fn contains<'a>(budget: &'a Budget, whole: &Value<'a>, part: &Value<'a>) -> Result<bool> {
    match whole {
        Value::Str(text) | Value::Markup(text) => {
            budget.bytes(text.len())?;
            Ok(text.contains(&**part.text()?))
        }
        Value::Dict(dict) => Ok(lookup(budget, dict, hashable(budget, part)?)?.is_some()),
        _ => {
            if matches!(whole, Value::Seq(seq) if seq.kind == Kind::View("dict_keys")) {
                hashable(budget, part)?;
            }
            for item in whole.iter(budget)? {
                if equal(budget, &item?, part)? {
                    return Ok(true);
                }
            }
            Ok(false)
        }
    }
}

/// `value`, if it can be a key.
pub fn hashable<'v, 'a>(budget: &Budget, value: &'v Value<'a>) -> Result<&'v Value<'a>> {
    match value {
        Value::Seq(seq) if seq.base() == Kind::Tuple => {
            for item in seq.iter() {
                let _level = budget.enter()?;
                hashable(budget, &item)?;
            }
            Ok(value)
        }
        Value::Seq(seq) if matches!(seq.kind, Kind::Range { .. }) => Ok(value),
        Value::Seq(_) | Value::Dict(_) => value.refuse("hashable"),
        _ => Ok(value),
    }
}

pub fn lookup<'d, 'a>(
    budget: &Budget,
    dict: &'d Dict<'a>,
    key: &Value<'a>,
) -> Result<Option<&'d Value<'a>>> {
    match key.as_text() {
        Some(name) => budget.bytes(name.len()).map(|()| dict.get(name)),
        None => Ok(place_of(budget, &dict.entries, key)?.map(|place| &dict.entries[place].1)),
    }
}

fn place_of<'a>(
    budget: &Budget,
    entries: &[(Value<'a>, Value<'a>)],
    key: &Value<'a>,
) -> Result<Option<usize>> {
    for (place, (other, _)) in entries.iter().enumerate() {
        budget.bytes(8)?;
        if equal(budget, key, other)? {
            return Ok(Some(place));
        }
    }
    Ok(None)
}

/// A dict in the making.
#[derive(Default)]
pub struct Entries<'a> {
    entries: Vec<(Value<'a>, Value<'a>)>,
    /// The places of the keys that are strings.
    places: HashMap<String, usize>,
}

impl<'a> Entries<'a> {
    /// Sets the value of `key`, and tells whether the key is new.
    pub fn insert(&mut self, budget: &Budget, key: Value<'a>, value: Value<'a>) -> Result<bool> {
        let end = self.entries.len();
        budget.steps(1)?;
        let place = match hashable(budget, &key)?.as_text() {
            Some(name) => {
                budget.bytes(name.len())?;
                *self.places.entry(name.to_string()).or_insert(end)
            }
            None => place_of(budget, &self.entries, &key)?.unwrap_or(end),
        };
        match self.entries.get_mut(place) {
            Some(entry) => entry.1 = value,
            None => self.entries.push((key, value)),
        }
        Ok(place == end)
    }
}

/// A dict in which a repeated key keeps its first place and takes its last value.
pub fn dict<'a>(budget: &Budget, pairs: Vec<(Value<'a>, Value<'a>)>) -> Result<Value<'a>> {
    let mut entries = Entries::default();
    for (key, value) in pairs {
        entries.insert(budget, key, value)?;
    }
    Value::distinct(entries.entries)
}

/// Sorts pairs by their first halves, stably. Unlike the standard sorts, it may fail halfway.
pub fn sorted<'a, T>(
    budget: &Budget,
    mut pairs: Vec<(Value<'a>, T)>,
    reverse: bool,
) -> Result<Vec<(Value<'a>, T)>> {
    if pairs.len() < 2 {
        return Ok(pairs);
    }
    budget.bytes(size_of_val(&*pairs) / 4)?;
    let mut merged = Vec::with_capacity(pairs.len());
    let back = sorted(budget, pairs.split_off(pairs.len() / 2), reverse)?;
    let mut front = sorted(budget, pairs, reverse)?.into_iter().peekable();
    for next in back {
        while let Some((key, _)) = front.peek() {
            match order(budget, key, &next.0)? {
                None => return unsupported("sorting NaN"),
                Some(Ordering::Greater) if !reverse => break,
                Some(Ordering::Less) if reverse => break,
                _ => merged.extend(front.next()),
            }
        }
        merged.push(next);
    }
    merged.extend(front);
    Ok(merged)
}

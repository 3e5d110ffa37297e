//! Values that know their place in a request, so that a refusal can name it.

use std::fmt;

use serde_json::{Map, Value};
use text_encoder::beyond_json;

use super::input::{Fault, Input, Node};
use crate::error::{Error, Result};

/// A place in a request. It is spelt out only for a refusal.
#[derive(Clone, Copy)]
pub(super) enum At<'a> {
    Root,
    Key(&'a At<'a>, &'a str),
    Index(&'a At<'a>, usize),
}

impl At<'_> {
    pub fn refuse(self, problem: impl Into<String>) -> Error {
        Error::request(self.to_string(), problem)
    }

    pub fn must_be(self, expected: &str, found: &Value) -> Error {
        let found =
            beyond_json::non_finite(found).map_or_else(|| found.to_string(), |it| it.to_string());
        self.refuse(format!("must be {expected}, not {found:.60}"))
    }

    fn blame(self, fault: Fault) -> Error {
        Error::request(format!("{self}{:.120}", fault.at), fault.problem)
    }
}

impl fmt::Display for At<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => f.write_str("the request"),
            Self::Key(At::Root, key) => f.write_str(key),
            Self::Key(outer, key) => write!(f, "{outer}.{key}"),
            Self::Index(outer, index) => write!(f, "{outer}[{index}]"),
        }
    }
}

/// An opened value and its place.
pub(super) struct Field<'a, V> {
    pub at: At<'a>,
    pub node: Node<V>,
}

impl<'a, V: Input> Field<'a, V> {
    pub fn open(value: V, at: At<'a>) -> Result<Self> {
        let node = value.open().map_err(|fault| at.blame(fault))?;
        Ok(Self { at, node })
    }

    pub fn json(self) -> Result<Value> {
        self.node.into_json().map_err(|fault| self.at.blame(fault))
    }

    /// The refusal of a value that is not what was `expected`.
    pub fn wrong(self, expected: &str) -> Error {
        let at = self.at;
        self.json()
            .map_or_else(|error| error, |found| at.must_be(expected, &found))
    }

    /// The value as `read` understands it.
    pub fn read<T>(self, expected: &str, read: impl FnOnce(&Value) -> Option<T>) -> Result<T> {
        let (at, json) = (self.at, self.json()?);
        read(&json).ok_or_else(|| at.must_be(expected, &json))
    }

    pub fn text(self) -> Result<String> {
        match self.node {
            Node::Text(text) => Ok(text),
            _ => Err(self.wrong("a string")),
        }
    }

    pub fn object(self) -> Result<Object<'a, V>> {
        let Node::Object(mut entries) = self.node else {
            return Err(self.wrong("an object"));
        };
        entries.retain(|(_, value)| !value.is_null());
        let at = self.at;
        Ok(Object { at, entries })
    }

    /// Hands each item of a list to `read`.
    pub fn each(self, expected: &str, mut read: impl FnMut(Field<V>) -> Result<()>) -> Result<()> {
        let Node::List(items) = self.node else {
            return Err(self.wrong(expected));
        };
        let mut items = items.into_iter().enumerate();
        items.try_for_each(|(index, item)| read(Field::open(item, At::Index(&self.at, index))?))
    }

    /// The same, or the value itself if it is not a list.
    pub fn each_or_only(self, mut read: impl FnMut(Field<V>) -> Result<()>) -> Result<()> {
        match self.node {
            Node::List(_) => self.each("a list", read),
            _ => read(self),
        }
    }

    pub fn objects(self) -> Result<Vec<Value>> {
        let at = self.at;
        objects(self.json()?, at)
    }
}

pub(super) fn objects(json: Value, at: At) -> Result<Vec<Value>> {
    match json {
        Value::Array(items) if items.iter().all(Value::is_object) => Ok(items),
        other => Err(at.must_be("a list of objects", &other)),
    }
}

/// An object whose keys are taken out one by one. A `null` is the same as no key.
pub(super) struct Object<'a, V> {
    pub at: At<'a>,
    entries: Vec<(String, V)>,
}

impl<V: Input> Object<'_, V> {
    pub fn has(&self, key: &str) -> bool {
        self.entries.iter().any(|(name, _)| name == key)
    }

    /// The same, for a row. Inside a cell a NaN is a value, and no text.
    pub fn without_empty_cells(mut self) -> Self {
        self.entries.retain(|(_, value)| !value.is_nan());
        self
    }

    /// The keys that it has, for a refusal.
    pub fn describe_keys(&self) -> String {
        let keys = Vec::from_iter(self.entries.iter().map(|(key, _)| key.as_str()));
        match keys[..] {
            [] => "it has no column with a value".into(),
            _ => format!("it has {:.300}", keys.join(", ")),
        }
    }

    pub fn take<'s>(&'s mut self, key: &'s str) -> Result<Option<Field<'s, V>>> {
        let index = self.entries.iter().position(|(name, _)| name == key);
        let value = index.map(|index| self.entries.remove(index).1);
        let open = |value| Field::open(value, At::Key(&self.at, key));
        value.map(open).transpose()
    }

    /// As [`Self::take`], but an empty value is none: a table gives every row every column.
    pub fn filled<'s>(&'s mut self, key: &'s str) -> Result<Option<Field<'s, V>>> {
        Ok(self.take(key)?.filter(|field| !field.node.is_empty()))
    }

    /// The [filled](Self::filled) value that goes by one of `names`, with the name it has.
    pub fn one_of<'s, 'n: 's>(
        &'s mut self,
        names: &[&'n str],
        clash: impl Fn(&str) -> String,
    ) -> Result<Option<(&'n str, Field<'s, V>)>> {
        let mut found: Option<(&str, _)> = None;
        for &name in names {
            match (self.filled(name)?, &found) {
                (Some(second), Some((first, _))) => return Err(second.at.refuse(clash(first))),
                (Some(only), None) => found = Some((name, only.node)),
                (None, _) => {}
            }
        }
        let at = |name| At::Key(&self.at, name);
        Ok(found.map(|(name, node)| (name, Field { at: at(name), node })))
    }

    pub fn text(&mut self, key: &str) -> Result<String> {
        let text = self.take(key)?.map(Field::text);
        text.unwrap_or_else(|| Err(self.refuse(key, "is missing or null; it must be a string")))
    }

    /// The value at `key` as `read` understands it, if there is one.
    pub fn read<T>(
        &mut self,
        key: &str,
        expected: &str,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        self.take(key)?
            .map(|it| it.read(expected, read))
            .transpose()
    }

    pub fn flag(&mut self, key: &str) -> Result<Option<bool>> {
        self.read(key, "true or false", Value::as_bool)
    }

    pub fn refuse(&self, key: &str, problem: impl Into<String>) -> Error {
        At::Key(&self.at, key).refuse(problem)
    }

    /// The keys that have not been taken.
    pub fn rest(self) -> Result<Map<String, Value>> {
        let entry = |(key, value): (String, V)| match value.into_json() {
            Ok(json) => Ok((key, json)),
            Err(fault) => Err(At::Key(&self.at, &key).blame(fault)),
        };
        self.entries.into_iter().map(entry).collect()
    }
}

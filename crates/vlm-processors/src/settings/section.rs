//! One object of settings, whose refusals name the file and the key.

use std::{
    collections::HashMap,
    ops::RangeInclusive,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::{Map, Value};

use crate::error::{Error, Result};

/// The settings of one part of a model. A key with dots reaches into nested objects.
#[derive(Clone, Debug)]
pub(crate) struct Section {
    path: PathBuf,
    values: Arc<Map<String, Value>>,
    /// The keys that a call's keywords changed: where those came from, and the file's own value.
    overridden: HashMap<&'static str, (PathBuf, Option<Value>)>,
}

impl Section {
    pub(super) fn new(path: PathBuf, values: Map<String, Value>) -> Self {
        Self {
            path,
            values: values.into(),
            overridden: HashMap::new(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn set(&mut self, key: &str, value: Value) -> Option<Value> {
        Arc::make_mut(&mut self.values).insert(key.into(), value)
    }

    pub fn remove(&mut self, keys: &[&str]) {
        Arc::make_mut(&mut self.values).retain(|key, _| !keys.contains(&key.as_str()));
    }

    pub(super) fn overrule(&mut self, key: &'static str, value: Value, origin: &Path) {
        if self.raw(key) != Some(&value) {
            let before = self.set(key, value);
            let own = self.overridden.remove(key).map_or(before, |(_, own)| own);
            self.overridden.insert(key, (origin.into(), own));
        }
    }

    /// The value in the file, whatever a call says.
    pub fn own(&self, key: &str) -> Option<&Value> {
        match self.overridden.get(key) {
            Some((_, own)) => own.as_ref(),
            None => self.raw(key),
        }
    }

    /// Whether a request has changed the key, so that its value cannot be trusted.
    pub fn is_requested(&self, key: &str) -> bool {
        self.path_of(key) == Path::new(super::REQUEST)
    }

    /// For a key that transformers takes from the call in one step and from the file in another.
    pub fn forbid_override(&self, key: &str) -> Result<()> {
        match self.own(key) == self.raw(key) {
            true => Ok(()),
            false => {
                Err(self.refuse_value(key, format!("it must be as in {}", self.path.display())))
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.values.iter().map(|(key, value)| (key.as_str(), value))
    }

    pub fn raw(&self, key: &str) -> Option<&Value> {
        let mut steps = key.split('.');
        let first = self.values.get(steps.next()?)?;
        steps.try_fold(first, |value, step| value.get(step))
    }

    /// The value, unless it is absent or `null`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.raw(key).filter(|value| !value.is_null())
    }

    pub fn is_null(&self, key: &str) -> bool {
        self.raw(key).is_some_and(Value::is_null)
    }

    pub(super) fn path_of(&self, key: &str) -> PathBuf {
        key.split('.')
            .next()
            .and_then(|top| self.overridden.get(top))
            .map_or(&self.path, |(origin, _)| origin)
            .clone()
    }

    pub fn refuse(&self, key: &str, problem: impl Into<String>) -> Error {
        Error::Setting {
            path: self.path_of(key),
            key: key.into(),
            problem: problem.into(),
        }
    }

    /// Refuses the key's value, for a reason such as "must be even".
    pub fn refuse_value(&self, key: &str, reason: impl std::fmt::Display) -> Error {
        let found = self.raw(key).map_or("absent".into(), Value::to_string);
        self.refuse(key, format!("is {found:.200}: {reason}"))
    }

    /// The value as `read` understands it, else `default` if the key is absent.
    pub fn value<T>(
        &self,
        key: &str,
        default: Option<T>,
        expected: &str,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<T> {
        self.raw(key)
            .map_or(default, read)
            .ok_or_else(|| self.refuse_value(key, format!("it must be {expected}")))
    }

    pub fn flag(&self, key: &str, default: bool) -> Result<bool> {
        self.value(key, Some(default), "true or false", |value| {
            value.as_bool().or(value.is_null().then_some(false))
        })
    }

    pub fn text(&self, key: &str) -> Result<Option<&str>> {
        self.get(key)
            .map(|value| {
                value
                    .as_str()
                    .ok_or_else(|| self.refuse_value(key, "it must be a string"))
            })
            .transpose()
    }

    pub fn number(
        &self,
        key: &str,
        default: Option<u32>,
        range: RangeInclusive<u32>,
    ) -> Result<u32> {
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        self.value(key, default, &expected, |value| whole_in(value, range))
    }

    /// A count or a length, from 1 to `most`.
    pub fn count(&self, key: &str, default: u32, most: u32) -> Result<u32> {
        self.number(key, Some(default), 1..=most)
    }

    /// A number above 0 that need not be whole.
    pub fn ratio(&self, key: &str, default: f64) -> Result<f64> {
        let read = |value: &Value| value.as_f64().filter(|&number| number > 0.0);
        self.value(key, Some(default), "a number above 0", read)
    }

    /// Refuses a switch that is not as `wanted`, which is also its default.
    pub fn require(&self, key: &str, wanted: bool, reason: &str) -> Result<()> {
        match self.flag(key, wanted)? == wanted {
            true => Ok(()),
            false => Err(self.refuse_value(key, reason)),
        }
    }
}

/// A whole number, which Python may have written as `3136.0`.
pub(crate) fn whole(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| {
        value
            .as_f64()
            .filter(|n| n.fract() == 0.0 && *n >= 0.0)
            .map(|n| n as u64)
    })
}

pub(super) fn whole_in(value: &Value, range: RangeInclusive<u32>) -> Option<u32> {
    u32::try_from(whole(value)?)
        .ok()
        .filter(|number| range.contains(number))
}

//! The `attribute` and `case_sensitive` parameters of filters.

use crate::template::{
    budget::Budget,
    fault::Result,
    python::{
        access,
        arguments::{Arguments, given, is_set},
        strings,
        value::Value,
    },
};

/// Takes from each item the value that a filter works on.
pub struct Key<'a> {
    budget: &'a Budget,
    path: Vec<Value<'a>>,
    default: Option<Value<'a>>,
    ignores_case: bool,
}

impl<'a> Key<'a> {
    /// Follows a path such as `function.name` or `content.0`.
    pub fn new(budget: &'a Budget, attribute: Option<Value<'a>>) -> Result<Self> {
        let step = |step: Value<'a>| match step.as_text().filter(|text| !text.starts_with('+')) {
            Some(text) => text.parse().map_or_else(|_| step.clone(), Value::size),
            None => step,
        };
        let path = match given(attribute) {
            None => Vec::new(),
            Some(Value::Str(name)) if name.contains('.') => split(budget, &Value::Str(name), ".")?
                .into_iter()
                .map(step)
                .collect(),
            Some(attribute) => vec![step(attribute)],
        };
        Ok(Self {
            budget,
            path,
            default: None,
            ignores_case: false,
        })
    }

    pub fn or(self, default: Option<Value<'a>>) -> Self {
        Self {
            default: given(default),
            ..self
        }
    }

    pub fn cased(self, case_sensitive: &Option<Value>) -> Self {
        Self {
            ignores_case: !is_set(case_sensitive),
            ..self
        }
    }

    pub fn of(&self, item: &Value<'a>) -> Result<Value<'a>> {
        let mut key = item.clone();
        for step in &self.path {
            self.budget.bytes(size_of::<Value>())?;
            key = match (access::item(self.budget, &key, step)?, &self.default) {
                (Value::Undefined(_), Some(default)) => default.clone(),
                (found, _) => found,
            };
        }
        if self.ignores_case && key.as_text().is_some() {
            return strings::call(&key, "lower", Arguments::new(self.budget, Vec::new()));
        }
        Ok(key)
    }

    /// Each item of `items` after its key.
    pub fn of_each(&self, items: &Value<'a>) -> Result<Vec<(Value<'a>, Value<'a>)>> {
        items
            .iter(self.budget)?
            .map(|item| item.and_then(|item| Ok((self.of(&item)?, item))))
            .collect()
    }
}

pub fn split<'a>(
    budget: &'a Budget,
    text: &Value<'a>,
    separator: &'a str,
) -> Result<Vec<Value<'a>>> {
    strings::call(
        text,
        "split",
        Arguments::new(budget, vec![Value::str(separator)]),
    )?
    .to_vec(budget)
}

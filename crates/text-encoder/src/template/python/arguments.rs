//! The arguments of a call, matched to parameters.

use std::array;

use super::{text::Text, value::Value};
use crate::template::{
    budget::Budget,
    fault::{Result, broken},
};

#[derive(Clone)]
pub struct Arguments<'a> {
    pub budget: &'a Budget,
    pub positional: Vec<Value<'a>>,
    pub named: Vec<(Text<'a>, Value<'a>)>,
}

impl<'a> Arguments<'a> {
    pub fn new(budget: &'a Budget, positional: Vec<Value<'a>>) -> Self {
        Self {
            budget,
            positional,
            named: Vec::new(),
        }
    }

    /// The values of the required and of the optional parameters. One named `""` is positional only.
    pub fn bind<const R: usize, const O: usize>(
        mut self,
        required: [&str; R],
        optional: [&str; O],
    ) -> Result<([Value<'a>; R], [Option<Value<'a>>; O])> {
        let mut positional = std::mem::take(&mut self.positional).into_iter();
        let mut next = |name: &str| {
            positional
                .next()
                .or_else(|| self.take(name).filter(|_| !name.is_empty()))
        };
        let (mut required, optional) = (required.map(&mut next), optional.map(&mut next));
        if let Some((name, _)) = self.named.first() {
            return broken(format!("unexpected argument `{}`", &**name));
        }
        if positional.len() > 0 {
            return broken("too many arguments");
        }
        if required.iter().any(Option::is_none) {
            return broken("too few arguments");
        }
        Ok((
            array::from_fn(|at| required[at].take().unwrap_or(Value::None)),
            optional,
        ))
    }

    pub fn none(self) -> Result<()> {
        self.bind([], []).map(drop)
    }

    pub fn one(self, name: &str) -> Result<Value<'a>> {
        self.bind([name], []).map(|([value], [])| value)
    }

    pub fn optional<const O: usize>(self, names: [&str; O]) -> Result<[Option<Value<'a>>; O]> {
        self.bind([], names).map(|([], values)| values)
    }

    pub fn only_positional(mut self) -> Result<Vec<Value<'a>>> {
        let positional = std::mem::take(&mut self.positional);
        self.none().map(|()| positional)
    }

    /// Removes the argument of this name.
    pub fn take(&mut self, name: &str) -> Option<Value<'a>> {
        let at = self.named.iter().position(|(key, _)| &**key == name)?;
        Some(self.named.remove(at).1)
    }

    /// The greatest depth among them and `value`.
    pub fn depth_with(&self, value: &Value) -> usize {
        let values = self
            .positional
            .iter()
            .chain(self.named.iter().map(|(_, value)| value));
        values.map(Value::depth).fold(value.depth(), usize::max)
    }

    pub fn named_entries(&self) -> Vec<(Value<'a>, Value<'a>)> {
        let entry =
            |(name, value): &(Text<'a>, Value<'a>)| (Value::Str(name.clone()), value.clone());
        self.named.iter().map(entry).collect()
    }
}

/// An optional argument whose default is `None`.
pub fn given(argument: Option<Value>) -> Option<Value> {
    argument.filter(|value| !matches!(value, Value::None))
}

/// An optional argument whose default is `False`.
pub fn is_set(argument: &Option<Value>) -> bool {
    argument.as_ref().is_some_and(Value::is_true)
}

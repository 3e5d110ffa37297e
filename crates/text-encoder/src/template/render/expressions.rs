//! Evaluates expressions.

use super::state::Renderer;
use crate::template::{
    fault::{Result, broken},
    library,
    python::{
        access,
        arguments::Arguments,
        arithmetic::{self, Operator},
        compare::{self, Comparison},
        repr,
        text::{Builder, Text},
        value::{Class, Kind, Value},
    },
    syntax::tree::{Argument, Expr, Link, Passing, Routine},
};

/// `value`, which is called `name` in messages if it is undefined.
fn named<'a>(value: Value<'a>, name: &'a str) -> Value<'a> {
    if matches!(value, Value::Undefined(_)) {
        Value::Undefined(name)
    } else {
        value
    }
}

impl<'a> Renderer<'a> {
    // Each arm is one call, so that an unoptimised build recurses through small frames.
    pub fn evaluate(&mut self, expr: &'a Expr) -> Result<Value<'a>> {
        let _level = self.budget.enter()?;
        match expr {
            Expr::None => Ok(Value::None),
            Expr::Bool(flag) => Ok(Value::Bool(*flag)),
            Expr::Int(number) => Ok(Value::Int(*number)),
            Expr::Float(number) => Ok(Value::Float(*number)),
            Expr::Str(text) => Ok(Value::str(text)),
            Expr::Variable(variable) => Ok(named(self.get(variable.place).clone(), &variable.name)),
            Expr::List(items) => self.sequence(Kind::List, items),
            Expr::Tuple(items) => self.sequence(Kind::Tuple, items),
            Expr::Dict(pairs) => self.dict(pairs),
            Expr::Not(operand) => self
                .evaluate(operand)
                .map(|value| Value::Bool(!value.is_true())),
            Expr::Signed { negative, operand } => self
                .evaluate(operand)
                .and_then(|value| arithmetic::signed(*negative, &value)),
            Expr::And(operands) => self.first_that_is(false, operands),
            Expr::Or(operands) => self.first_that_is(true, operands),
            Expr::Concat(operands) => self.concat(operands),
            Expr::Arithmetic(first, rest) => self.arithmetic(first, rest),
            Expr::Compare(first, rest) => self.compare(first, rest),
            Expr::Choice(parts) => self.choice(parts),
            Expr::Chain(first, links) => self
                .evaluate(first)
                .and_then(|value| self.follow(value, links)),
        }
    }

    fn all(&mut self, items: &'a [Expr]) -> Result<Vec<Value<'a>>> {
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.push(self.evaluate(item)?);
        }
        Ok(values)
    }

    fn sequence(&mut self, kind: Kind, items: &'a [Expr]) -> Result<Value<'a>> {
        Value::seq(kind, self.all(items)?)
    }

    fn dict(&mut self, pairs: &'a [[Expr; 2]]) -> Result<Value<'a>> {
        let mut entries = Vec::with_capacity(pairs.len());
        for [key, value] in pairs {
            entries.push((self.evaluate(key)?, self.evaluate(value)?));
        }
        compare::dict(self.budget, entries)
    }

    /// The first operand of this truth, or else the last.
    fn first_that_is(&mut self, truth: bool, operands: &'a [Expr]) -> Result<Value<'a>> {
        let mut value = Value::None;
        for operand in operands {
            value = self.evaluate(operand)?;
            if value.is_true() == truth {
                break;
            }
        }
        Ok(value)
    }

    fn concat(&mut self, operands: &'a [Expr]) -> Result<Value<'a>> {
        let mut out = Builder::new(self.budget);
        for operand in self.all(operands)? {
            out.push(&repr::str(self.budget, &operand)?)?;
        }
        out.finish().map(Value::Str)
    }

    fn arithmetic(&mut self, first: &'a Expr, rest: &'a [(Operator, Expr)]) -> Result<Value<'a>> {
        let mut left = self.evaluate(first)?;
        for (operator, right) in rest {
            left = operator.apply(self.budget, left, &self.evaluate(right)?)?;
        }
        Ok(left)
    }

    fn compare(&mut self, first: &'a Expr, rest: &'a [(Comparison, Expr)]) -> Result<Value<'a>> {
        let mut left = self.evaluate(first)?;
        for (comparison, right) in rest {
            let right = self.evaluate(right)?;
            if !comparison.holds(self.budget, &left, &right)? {
                return Ok(Value::Bool(false));
            }
            left = right;
        }
        Ok(Value::Bool(true))
    }

    fn choice(
        &mut self,
        (value, condition, otherwise): &'a (Expr, Expr, Option<Expr>),
    ) -> Result<Value<'a>> {
        let chosen = if self.evaluate(condition)?.is_true() {
            Some(value)
        } else {
            otherwise.as_ref()
        };
        chosen.map_or(Ok(Value::MISSING), |chosen| self.evaluate(chosen))
    }

    pub fn follow(&mut self, mut value: Value<'a>, links: &'a [Link]) -> Result<Value<'a>> {
        for link in links {
            self.budget.steps(1)?;
            value = match link {
                Link::Attribute(name) => {
                    self.attribute(&value, name).map(|found| named(found, name))
                }
                Link::Item(key) => self.item(&value, key),
                Link::Slice(bounds) => self.slice(&value, bounds),
                Link::Call(arguments) => self
                    .arguments(arguments)
                    .and_then(|arguments| self.call(&value, arguments)),
                Link::Apply(routine, name, arguments) => {
                    self.apply(*routine, name, value, arguments)
                }
                Link::Not => Ok(Value::Bool(!value.is_true())),
            }?;
        }
        Ok(value)
    }

    fn attribute(&mut self, value: &Value<'a>, name: &str) -> Result<Value<'a>> {
        match (value, name) {
            (&Value::Object(Class::Loop, index), _) => self.loop_attribute(index, name),
            (&Value::Object(Class::Cycler, index), "current") => {
                let (items, turns) = &self.cycles[index];
                Ok(items[turns % items.len()].clone())
            }
            (Value::Object(Class::Cycler, _), "next" | "reset") => {
                Ok(access::method(value, &["next", "reset"], name).unwrap_or(Value::MISSING))
            }
            _ => access::attribute(self.budget, value, name),
        }
    }

    fn item(&mut self, value: &Value<'a>, key: &'a Expr) -> Result<Value<'a>> {
        match (value, self.evaluate(key)?) {
            (Value::Object(..), Value::Str(name)) => self.attribute(value, &name),
            (_, key @ Value::Str(Text::Own(name))) => {
                Ok(named(access::item(self.budget, value, &key)?, name))
            }
            (_, key) => access::item(self.budget, value, &key),
        }
    }

    fn slice(
        &mut self,
        value: &Value<'a>,
        [start, stop, step]: &'a [Expr; 3],
    ) -> Result<Value<'a>> {
        let bounds = [
            self.evaluate(start)?,
            self.evaluate(stop)?,
            self.evaluate(step)?,
        ];
        access::slice(self.budget, value, &bounds)
    }

    fn apply(
        &mut self,
        routine: Routine,
        name: &str,
        value: Value<'a>,
        arguments: &'a [Argument],
    ) -> Result<Value<'a>> {
        library::apply(routine, name, value, self.arguments(arguments)?)
    }

    pub fn arguments(&mut self, given: &'a [Argument]) -> Result<Arguments<'a>> {
        let mut arguments = Arguments::new(self.budget, Vec::new());
        for Argument(passing, value) in given {
            pass(&mut arguments, passing, self.evaluate(value)?)?;
        }
        Ok(arguments)
    }
}

fn pass<'a>(arguments: &mut Arguments<'a>, passing: &'a Passing, value: Value<'a>) -> Result<()> {
    let Arguments {
        budget,
        positional,
        named,
    } = arguments;
    let mut name = |name: Text<'a>, value| {
        budget.bytes(name.len() + named.len() * (4 + name.len() / 16))?;
        if named.iter().any(|(other, _)| **other == *name) {
            return broken(format!("the argument `{}` comes twice", &*name));
        }
        named.push((name, value));
        Ok(())
    };
    match (passing, value) {
        (Passing::Position, value) => positional.push(value),
        (Passing::Positions, value) => positional.extend(value.to_vec(budget)?),
        (Passing::Name(key), value) => name(Text::Own(key), value)?,
        (Passing::Names, Value::Dict(dict)) => {
            dict.entries
                .iter()
                .try_for_each(|(key, value)| name(key.text()?.clone(), value.clone()))?;
        }
        (Passing::Names, value) => return value.refuse("a dict"),
    }
    Ok(())
}

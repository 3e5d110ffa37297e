//! Runs statements.

use super::state::Renderer;
use crate::{
    marks::Mark,
    template::{
        fault::{Result, broken},
        python::{
            repr,
            text::Text,
            value::{Class, Value},
        },
        syntax::tree::{Action, Argument, Block, Expr, Link, Macro, Statement, Target},
    },
};

/// How statements ended.
#[derive(PartialEq)]
pub enum Flow {
    Finished,
    Break,
    Continue,
}

impl<'a> Renderer<'a> {
    pub fn block(&mut self, block: &'a Block) -> Result<Flow> {
        self.budget.bytes(block.locals.len() * size_of::<Value>())?;
        for &(slot, first) in &block.locals {
            self.set(
                slot,
                first.map_or(Value::MISSING, |place| self.get(place).clone()),
            );
        }
        self.statements(&block.statements)
    }

    fn statements(&mut self, statements: &'a [Statement]) -> Result<Flow> {
        for Statement { line, action } in statements {
            let flow = self.action(action).map_err(|fault| fault.at(*line))?;
            if flow != Flow::Finished {
                return Ok(flow);
            }
        }
        Ok(Flow::Finished)
    }

    fn action(&mut self, action: &'a Action) -> Result<Flow> {
        let _level = self.budget.enter()?;
        let done = match action {
            Action::Text(text) => self.out.push_str(text),
            Action::Print(values) => values.iter().try_for_each(|value| self.print(value)),
            Action::If(branches, otherwise) => return self.branch(branches, otherwise),
            Action::For(each) => return self.for_loop(each),
            Action::Break => return Ok(Flow::Break),
            Action::Continue => return Ok(Flow::Continue),
            Action::Set(target, value) => self.evaluate_into(target, value),
            Action::Capture(target, filters, body) => {
                return self.capture(target.as_ref(), filters, body);
            }
            Action::With(assignments, body) => {
                assignments
                    .iter()
                    .try_for_each(|(target, value)| self.evaluate_into(target, value))?;
                return self.block(body);
            }
            Action::Section(body) => return self.block(body),
            Action::Macro(target, definition) => self.define(target, definition),
            Action::Call(callee, arguments, caller) => self.call_block(callee, arguments, caller),
            Action::Generation(body) => self.generation(body),
            Action::Load => broken("there is no other template to load"),
        };
        done.map(|()| Flow::Finished)
    }

    fn print(&mut self, value: &'a Expr) -> Result<()> {
        let value = self.evaluate(value)?;
        self.out.push(&repr::str(self.budget, &value)?)
    }

    fn branch(
        &mut self,
        branches: &'a [(Expr, Vec<Statement>)],
        otherwise: &'a [Statement],
    ) -> Result<Flow> {
        for (condition, statements) in branches {
            if self.evaluate(condition)?.is_true() {
                return self.statements(statements);
            }
        }
        self.statements(otherwise)
    }

    fn evaluate_into(&mut self, target: &'a Target, value: &'a Expr) -> Result<()> {
        let value = self.evaluate(value)?;
        self.assign(target, value)
    }

    pub fn assign(&mut self, target: &'a Target, value: Value<'a>) -> Result<()> {
        match target {
            Target::Name(_, slot) => self.set(*slot, value),
            Target::Attribute(namespace, name) => {
                self.set_field(self.get(namespace.place), Text::Own(name), value)?
            }
            Target::Tuple(targets) => {
                for (target, item) in targets
                    .iter()
                    .zip(value.unpack(self.budget, targets.len())?)
                {
                    self.assign(target, item)?;
                }
            }
        }
        Ok(())
    }

    pub fn set_field(&self, namespace: &Value<'a>, name: Text<'a>, value: Value<'a>) -> Result<()> {
        let Value::Namespace(fields) = namespace else {
            return namespace.refuse("a namespace");
        };
        if name.starts_with('_') {
            return broken("the attribute of a namespace cannot start with an underscore");
        }
        let mut fields = fields.borrow_mut();
        self.budget.bytes(fields.len() * (4 + name.len() / 16))?;
        match fields.iter_mut().find(|(key, _)| **key == *name) {
            Some(field) => field.1 = value,
            None => fields.push((name, value)),
        }
        Ok(())
    }

    fn capture(
        &mut self,
        target: Option<&'a Target>,
        filters: &'a [Link],
        body: &'a Block,
    ) -> Result<Flow> {
        let (flow, written) = self.captured(|renderer| renderer.block(body))?;
        if flow == Flow::Finished {
            let value = self.follow(Value::Str(written.finish()?), filters)?;
            match target {
                Some(target) => self.assign(target, value)?,
                None => self.out.push(value.text()?)?,
            }
        }
        Ok(flow)
    }

    fn closure(&mut self, definition: &'a Macro) -> Value<'a> {
        self.macros.push((definition, self.frame));
        Value::Object(Class::Macro, self.macros.len() - 1)
    }

    fn define(&mut self, target: &'a Target, definition: &'a Macro) -> Result<()> {
        let closure = self.closure(definition);
        self.assign(target, closure)
    }

    fn call_block(
        &mut self,
        callee: &'a Expr,
        arguments: &'a [Argument],
        caller: &'a Macro,
    ) -> Result<()> {
        let (callee, mut arguments) = (self.evaluate(callee)?, self.arguments(arguments)?);
        arguments
            .named
            .push((Text::Own("caller"), self.closure(caller)));
        let result = self.call(&callee, arguments)?;
        self.out.push(result.text()?)
    }

    fn generation(&mut self, body: &'a Block) -> Result<()> {
        if !self.marks_generation {
            return self.block(body).map(drop);
        }
        self.out.push_mark(Mark::Open)?;
        self.block(body)?;
        self.out.push_mark(Mark::Close)
    }
}

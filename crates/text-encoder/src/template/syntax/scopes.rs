//! Gives each variable its place, as `jinja2.idtracking` does.
//!
//! A scope is read whole before the scopes inside it. So a loop that reads a name which is set only
//! after the loop finds it undefined, even if the caller passed a variable of that name.

use std::{collections::HashMap, mem};

use super::tree::{
    Action, Argument, Block, Expr, For, Link, Macro, Place, Program, Routine, Statement, Target,
    Variable,
};
use crate::template::fault::{Result, broken, unsupported};

pub fn resolve(statements: Vec<Statement>, exists: fn(Routine, &str) -> bool) -> Result<Program> {
    let mut resolver = Resolver {
        scopes: Vec::new(),
        frames: Vec::new(),
        outside: HashMap::new(),
        around_section: Scope::default(),
        is_conditional: false,
        loops: 0,
        has_generation_blocks: false,
        exists,
    };
    let mut body = Block {
        statements,
        ..Block::default()
    };
    let slots = resolver.frame(|resolver| resolver.block(&mut body, |_| Ok(())))?;
    if resolver.outside.contains_key("self") {
        return unsupported("`self`");
    }
    let mut outside: Vec<_> = resolver.outside.into_iter().collect();
    outside.sort_unstable_by_key(|&(_, index)| index);
    Ok(Program {
        body,
        slots,
        outside: outside.into_iter().map(|(name, _)| name).collect(),
        has_generation_blocks: resolver.has_generation_blocks,
    })
}

#[derive(Default)]
struct Scope {
    /// The frame that holds its slots.
    frame: usize,
    /// Its names with their slots. A name that it reads from outside has none.
    names: HashMap<String, Option<usize>>,
    locals: Vec<(usize, Option<Place>)>,
}

struct Resolver {
    scopes: Vec<Scope>,
    /// The slots given out in each open frame.
    frames: Vec<usize>,
    outside: HashMap<String, usize>,
    /// In a section, the template's scope so far. Its names stand in for those from outside.
    around_section: Scope,
    /// Whether an `if` of the innermost scope is open.
    is_conditional: bool,
    loops: usize,
    has_generation_blocks: bool,
    exists: fn(Routine, &str) -> bool,
}

impl Resolver {
    /// Runs `inside` in a new frame, and gives that frame's size.
    fn frame(&mut self, inside: impl FnOnce(&mut Self) -> Result<()>) -> Result<usize> {
        self.frames.push(0);
        inside(self)?;
        Ok(self.frames.pop().unwrap_or_default())
    }

    /// Resolves `block` in a new scope, in which `head` declares the parameters.
    fn block(
        &mut self,
        block: &mut Block,
        head: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.block_and_filters(block, head, &mut [])
    }

    fn block_and_filters(
        &mut self,
        block: &mut Block,
        head: impl FnOnce(&mut Self) -> Result<()>,
        filters: &mut [Link],
    ) -> Result<()> {
        self.scopes.push(Scope {
            frame: self.frames.len() - 1,
            ..Scope::default()
        });
        head(self)?;
        self.own_level(&mut block.statements)?;
        self.links(filters)?;
        self.inner_levels(&mut block.statements)?;
        block.locals = self.scopes.pop().unwrap_or_default().locals;
        Ok(())
    }

    fn innermost(&mut self) -> &mut Scope {
        self.scopes
            .last_mut()
            .expect("the template itself is a scope")
    }

    fn declare(&mut self, name: &str) -> usize {
        let frame = self.innermost().frame;
        let slot = self.frames[frame];
        self.frames[frame] += 1;
        self.innermost().names.insert(name.into(), Some(slot));
        slot
    }

    fn find(&mut self, name: &str) -> Option<Place> {
        let mut scopes = self.scopes.iter().rev();
        Some(
            match scopes.find_map(|scope| Some((scope.frame, *scope.names.get(name)?)))? {
                (frame, Some(slot)) => Place::Frame {
                    outwards: self.frames.len() - 1 - frame,
                    slot,
                },
                (_, None) => self.outside(name),
            },
        )
    }

    fn outside(&mut self, name: &str) -> Place {
        let next = self.outside.len();
        let index = *self.outside.entry(name.into()).or_insert(next);
        match self.around_section.names.get(name) {
            Some(&Some(slot)) => Place::Frame {
                outwards: self.frames.len() - 1,
                slot,
            },
            _ => Place::Outside(index),
        }
    }

    fn read(&mut self, Variable { name, place }: &mut Variable) {
        *place = self.find(name).unwrap_or_else(|| {
            self.innermost().names.insert(name.clone(), None);
            self.outside(name)
        });
    }

    fn assign(&mut self, target: &mut Target) -> Result<()> {
        match target {
            Target::Name(name, _) if name == "loop" && self.loops > 0 => {
                return broken("`loop` cannot be set in a loop");
            }
            Target::Name(name, slot) => {
                *slot = self
                    .innermost()
                    .names
                    .get(name)
                    .copied()
                    .flatten()
                    .unwrap_or_else(|| {
                        let first = self
                            .find(name)
                            .or_else(|| self.is_conditional.then(|| self.outside(name)));
                        let slot = self.declare(name);
                        self.innermost().locals.push((slot, first));
                        slot
                    });
            }
            Target::Attribute(namespace, _) => self.read(namespace),
            Target::Tuple(targets) => targets
                .iter_mut()
                .try_for_each(|target| self.assign(target))?,
        }
        Ok(())
    }

    fn conditional(&mut self, inside: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outer = mem::replace(&mut self.is_conditional, true);
        inside(self)?;
        self.is_conditional = outer;
        Ok(())
    }

    /// What the statements read and set in the current scope.
    fn own_level(&mut self, statements: &mut [Statement]) -> Result<()> {
        statements
            .iter_mut()
            .try_for_each(|Statement { line, action }| {
                self.own_action(action).map_err(|fault| fault.at(*line))
            })
    }

    fn own_action(&mut self, action: &mut Action) -> Result<()> {
        match action {
            Action::Print(values) => self.all(values),
            Action::If(branches, otherwise) => self.conditional(|resolver| {
                for (condition, statements) in branches {
                    resolver.expr(condition)?;
                    resolver.own_level(statements)?;
                }
                resolver.own_level(otherwise)
            }),
            Action::For(each) => self.expr(&mut each.items),
            Action::Set(target, value) => self.expr(value).and_then(|()| self.assign(target)),
            Action::Capture(Some(target), ..) | Action::Macro(target, _) => self.assign(target),
            Action::Capture(None, filters, _) => self.links(filters),
            Action::With(assignments, _) => {
                self.all(assignments.iter_mut().map(|(_, value)| value))
            }
            Action::Section(body) => {
                self.around_section = self.scopes.pop().unwrap_or_default();
                self.block(body, |_| Ok(()))?;
                self.scopes.push(mem::take(&mut self.around_section));
                Ok(())
            }
            Action::Call(callee, arguments, _) => {
                self.expr(callee).and_then(|()| self.arguments(arguments))
            }
            Action::Text(_)
            | Action::Break
            | Action::Continue
            | Action::Generation(_)
            | Action::Load => Ok(()),
        }
    }

    /// The scopes that the statements open.
    fn inner_levels(&mut self, statements: &mut [Statement]) -> Result<()> {
        statements
            .iter_mut()
            .try_for_each(|Statement { line, action }| {
                self.inner_action(action).map_err(|fault| fault.at(*line))
            })
    }

    fn inner_action(&mut self, action: &mut Action) -> Result<()> {
        match action {
            Action::If(branches, otherwise) => {
                let bodies = branches.iter_mut().map(|(_, statements)| statements);
                bodies
                    .chain([otherwise])
                    .try_for_each(|body| self.inner_levels(body))
            }
            Action::For(each) if each.recursive.is_some() => {
                each.recursive = Some(self.frame(|resolver| resolver.for_loop(each))?);
                Ok(())
            }
            Action::For(each) => self.for_loop(each),
            Action::Capture(_, filters, body) => self.block_and_filters(body, |_| Ok(()), filters),
            Action::With(assignments, body) => self.block(body, |resolver| {
                assignments
                    .iter_mut()
                    .try_for_each(|(target, _)| resolver.parameter(target))
            }),
            Action::Macro(_, definition) | Action::Call(_, _, definition) => {
                self.definition(definition)
            }
            Action::Generation(body) => {
                self.has_generation_blocks = true;
                self.block(body, |_| Ok(()))
            }
            Action::Text(_)
            | Action::Print(_)
            | Action::Set(..)
            | Action::Section(_)
            | Action::Break
            | Action::Continue
            | Action::Load => Ok(()),
        }
    }

    fn parameter(&mut self, target: &mut Target) -> Result<()> {
        match target {
            Target::Name(name, slot) if name != "loop" || self.loops == 0 => {
                *slot = self.declare(name)
            }
            Target::Tuple(targets) => targets
                .iter_mut()
                .try_for_each(|target| self.parameter(target))?,
            _ => self.assign(target)?,
        }
        Ok(())
    }

    fn for_loop(&mut self, each: &mut For) -> Result<()> {
        self.loops += 1;
        if let Some((target, condition)) = &mut each.condition {
            self.block(&mut Block::default(), |resolver| {
                resolver.parameter(target)?;
                resolver.expr(condition)
            })?;
        }
        self.block(&mut each.body, |resolver| {
            each.state = resolver.declare("loop");
            resolver.parameter(&mut each.target)
        })?;
        self.block(&mut each.otherwise, |_| Ok(()))?;
        self.loops -= 1;
        Ok(())
    }

    fn definition(&mut self, definition: &mut Macro) -> Result<()> {
        let Macro {
            parameters,
            reads,
            slots,
            body,
            ..
        } = definition;
        let head = |resolver: &mut Self| {
            for (name, _) in parameters.iter() {
                if resolver.innermost().names.contains_key(name) {
                    return broken(format!("the parameter `{name}` comes twice"));
                }
                resolver.declare(name);
            }
            for (name, is_read) in Macro::SPECIAL.into_iter().zip(*reads) {
                resolver.declare(if is_read { name } else { "" });
            }
            resolver.all(parameters.iter_mut().flat_map(|(_, default)| default))
        };
        *slots = self.frame(|resolver| resolver.block(body, head))?;
        Ok(())
    }

    fn all<'e>(&mut self, values: impl IntoIterator<Item = &'e mut Expr>) -> Result<()> {
        values.into_iter().try_for_each(|value| self.expr(value))
    }

    fn expr(&mut self, expr: &mut Expr) -> Result<()> {
        match expr {
            Expr::None | Expr::Bool(_) | Expr::Int(_) | Expr::Float(_) | Expr::Str(_) => Ok(()),
            Expr::Variable(variable) => {
                self.read(variable);
                Ok(())
            }
            Expr::List(all)
            | Expr::Tuple(all)
            | Expr::And(all)
            | Expr::Or(all)
            | Expr::Concat(all) => self.all(all),
            Expr::Dict(pairs) => self.all(pairs.as_flattened_mut()),
            Expr::Not(operand) | Expr::Signed { operand, .. } => self.expr(operand),
            Expr::Arithmetic(first, rest) => {
                self.all(rest.iter_mut().map(|(_, next)| next).chain([&mut **first]))
            }
            Expr::Compare(first, rest) => {
                self.all(rest.iter_mut().map(|(_, next)| next).chain([&mut **first]))
            }
            Expr::Choice(parts) => {
                let (value, condition, otherwise) = &mut **parts;
                self.conditional(|resolver| {
                    resolver.all([value, condition].into_iter().chain(otherwise))
                })
            }
            Expr::Chain(first, links) => self.expr(first).and_then(|()| self.links(links)),
        }
    }

    fn links(&mut self, links: &mut [Link]) -> Result<()> {
        links.iter_mut().try_for_each(|link| match link {
            Link::Attribute(_) | Link::Not => Ok(()),
            Link::Item(key) => self.expr(key),
            Link::Slice(bounds) => self.all(&mut **bounds),
            // Under a condition, Jinja2 fails only if it gets there.
            Link::Apply(routine, name, _)
                if !self.is_conditional && !(self.exists)(*routine, name) =>
            {
                broken(format!("there is no filter or test named `{name}`"))
            }
            Link::Call(arguments) | Link::Apply(_, _, arguments) => self.arguments(arguments),
        })
    }

    fn arguments(&mut self, arguments: &mut [Argument]) -> Result<()> {
        self.all(arguments.iter_mut().map(|Argument(_, value)| value))
    }
}

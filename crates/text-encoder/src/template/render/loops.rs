//! Runs `for`, and answers for `loop`.

use std::mem;

use super::{
    state::{Loop, Renderer},
    statements::Flow,
};
use crate::template::{
    fault::{Result, broken},
    python::{
        access,
        arguments::Arguments,
        compare::equal,
        value::{Class, Kind, Value},
    },
    syntax::tree::{For, Place, Target},
};

impl<'a> Renderer<'a> {
    pub fn for_loop(&mut self, each: &'a For) -> Result<Flow> {
        let items = self.evaluate(&each.items)?;
        if each.recursive.is_none() {
            return self.iterate(each, &items, None);
        }
        let written = self.descend(each, &items, (self.frame, 0))?;
        self.out.push(written.text()?).map(|()| Flow::Finished)
    }

    /// `loop(items)`.
    pub fn call_loop(&mut self, index: usize, arguments: Arguments<'a>) -> Result<Value<'a>> {
        let Loop {
            source,
            recursion: Some((outer, above)),
            ..
        } = self.loops[index]
        else {
            return broken("only a recursive loop can be called");
        };
        self.descend(source, &arguments.one("iterable")?, (outer, above + 1))
    }

    fn descend(
        &mut self,
        each: &'a For,
        items: &Value<'a>,
        recursion: (usize, usize),
    ) -> Result<Value<'a>> {
        let inside = |renderer: &mut Self| renderer.iterate(each, items, Some(recursion)).map(drop);
        let written = self.in_new_frame(recursion.0, each.recursive.unwrap_or(0), inside)?;
        written.finish().map(Value::Str)
    }

    fn iterate(
        &mut self,
        each: &'a For,
        items: &Value<'a>,
        recursion: Option<(usize, usize)>,
    ) -> Result<Flow> {
        self.budget.bytes(size_of::<Loop>())?;
        let this = self.loops.len();
        self.loops.push(Loop {
            source: each,
            frame: self.frame,
            recursion,
            index: 0,
            taken: Vec::new(),
            rest: Some(items.iter(self.budget)?),
            last_seen: None,
        });
        let (mut index, mut has_finished_a_turn) = (0, false);
        while let Some(item) = self.loop_item(this, index)? {
            self.loops[this].index = index;
            self.set(each.state, Value::Object(Class::Loop, this));
            self.assign(&each.target, item)?;
            match self.block(&each.body)? {
                Flow::Break => break,
                flow => has_finished_a_turn |= flow == Flow::Finished,
            }
            index += 1;
        }
        // Jinja2 runs `else` also after turns that all ended in `break` or `continue`.
        if has_finished_a_turn {
            Ok(Flow::Finished)
        } else {
            self.block(&each.otherwise)
        }
    }

    /// The item at `index` among those that pass the condition, which is tested as late as can be.
    fn loop_item(&mut self, this: usize, index: usize) -> Result<Option<Value<'a>>> {
        while self.loops[this].taken.len() <= index {
            let Some(mut rest) = self.loops[this].rest.take() else {
                return broken("the condition of a loop reads that loop");
            };
            let item = rest.next().transpose()?;
            let passed = item
                .as_ref()
                .map(|item| self.admit(this, item))
                .transpose()?;
            self.loops[this].rest = Some(rest);
            match passed {
                Some(passed) => self.loops[this].taken.extend(passed),
                None => return Ok(None),
            }
        }
        Ok(Some(self.loops[this].taken[index].clone()))
    }

    /// What the loop takes for `item`, if that passes the condition.
    fn admit(&mut self, this: usize, item: &Value<'a>) -> Result<Option<Value<'a>>> {
        let Loop { source, frame, .. } = self.loops[this];
        let Some((target, condition)) = &source.condition else {
            return Ok(Some(item.clone()));
        };
        let _level = self.budget.enter()?;
        let caller = mem::replace(&mut self.frame, frame);
        self.assign(target, item.clone())?;
        let passed = self
            .evaluate(condition)?
            .is_true()
            .then(|| self.read_back(target));
        self.frame = caller;
        passed.transpose()
    }

    /// The value of a target, which makes a tuple of an unpacked list.
    fn read_back(&self, target: &Target) -> Result<Value<'a>> {
        match target {
            &Target::Name(_, slot) => Ok(self.get(Place::Frame { outwards: 0, slot }).clone()),
            Target::Tuple(targets) => Value::seq(
                Kind::Tuple,
                targets
                    .iter()
                    .map(|target| self.read_back(target))
                    .collect::<Result<_>>()?,
            ),
            Target::Attribute(..) => broken("a loop cannot set an attribute"),
        }
    }

    pub fn loop_attribute(&mut self, this: usize, name: &str) -> Result<Value<'a>> {
        let Loop {
            index, recursion, ..
        } = self.loops[this];
        let above = recursion.map_or(0, |(_, above)| above);
        let mut length = || {
            self.loop_item(this, usize::MAX)
                .map(|_| self.loops[this].taken.len())
        };
        Ok(match name {
            "index0" => Value::size(index),
            "index" => Value::size(index + 1),
            "first" => Value::Bool(index == 0),
            "length" => Value::size(length()?),
            "revindex" => Value::size(length()? - index),
            "revindex0" => Value::size(length()? - index - 1),
            "last" => Value::Bool(self.loop_item(this, index + 1)?.is_none()),
            "nextitem" => self.loop_item(this, index + 1)?.unwrap_or(Value::MISSING),
            "previtem" if index > 0 => self.loops[this].taken[index - 1].clone(),
            "depth0" => Value::size(above),
            "depth" => Value::size(above + 1),
            _ => access::method(
                &Value::Object(Class::Loop, this),
                &["cycle", "changed"],
                name,
            )
            .unwrap_or(Value::MISSING),
        })
    }

    pub fn loop_method(
        &mut self,
        this: usize,
        name: &str,
        arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        let (state, values) = (&mut self.loops[this], arguments.only_positional()?);
        if name == "cycle" {
            return match state.index.checked_rem(values.len()) {
                Some(turn) => Ok(values[turn].clone()),
                None => broken("there is nothing to cycle through"),
            };
        }
        let seen = Value::seq(Kind::Tuple, values)?;
        match state.last_seen.replace(seen.clone()) {
            Some(before) => Ok(Value::Bool(!equal(self.budget, &before, &seen)?)),
            None => Ok(Value::Bool(true)),
        }
    }
}

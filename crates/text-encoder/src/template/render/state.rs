//! What one rendering keeps.
//!
//! Frames, macros and loops refer to each other by index and last until the rendering ends, so a
//! template cannot tie them into a cycle that leaks. Each is paid for when it is made.

use std::mem;

use crate::template::{
    budget::Budget,
    fault::Result,
    python::{
        text::Builder,
        value::{Items, Value},
    },
    syntax::tree::{For, Macro, Place},
};

pub struct Renderer<'a> {
    pub budget: &'a Budget,
    pub out: Builder<'a>,
    pub marks_generation: bool,
    outside: Vec<Value<'a>>,
    slots: Vec<Value<'a>>,
    frames: Vec<Frame>,
    /// The frame that is running.
    pub frame: usize,
    /// Each with the frame that defined it.
    pub macros: Vec<(&'a Macro, usize)>,
    pub loops: Vec<Loop<'a>>,
    /// The items of each cycler and joiner, and how often it has moved on.
    pub cycles: Vec<(Vec<Value<'a>>, usize)>,
    pub namespaces: Vec<Value<'a>>,
}

struct Frame {
    first_slot: usize,
    /// The frame whose variables it also sees.
    outer: usize,
}

pub struct Loop<'a> {
    pub source: &'a For,
    pub frame: usize,
    /// For a recursive loop, the frame around it and the number of calls above it.
    pub recursion: Option<(usize, usize)>,
    pub index: usize,
    /// The items that have passed the condition so far.
    pub taken: Vec<Value<'a>>,
    /// The others, unless one is being tested right now.
    pub rest: Option<Items<'a>>,
    /// The arguments of the last `loop.changed`.
    pub last_seen: Option<Value<'a>>,
}

impl<'a> Renderer<'a> {
    pub fn new(budget: &'a Budget, outside: Vec<Value<'a>>, marks_generation: bool) -> Self {
        Self {
            budget,
            out: Builder::new(budget),
            marks_generation,
            outside,
            slots: Vec::new(),
            frames: Vec::new(),
            frame: 0,
            macros: Vec::new(),
            loops: Vec::new(),
            cycles: Vec::new(),
            namespaces: Vec::new(),
        }
    }

    pub fn get(&self, place: Place) -> &Value<'a> {
        match place {
            Place::Outside(index) => &self.outside[index],
            Place::Frame { outwards, slot } => {
                let frame = (0..outwards).fold(self.frame, |frame, _| self.frames[frame].outer);
                &self.slots[self.frames[frame].first_slot + slot]
            }
        }
    }

    pub fn set(&mut self, slot: usize, value: Value<'a>) {
        self.slots[self.frames[self.frame].first_slot + slot] = value;
    }

    /// Runs `inside`, and takes what it writes.
    pub fn captured<T>(
        &mut self,
        inside: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Builder<'a>)> {
        let outer = mem::replace(&mut self.out, Builder::new(self.budget));
        let result = inside(self)?;
        Ok((result, mem::replace(&mut self.out, outer)))
    }

    /// Runs `inside` in a new frame that sees the frame `outer`, and takes what it writes.
    pub fn in_new_frame(
        &mut self,
        outer: usize,
        slots: usize,
        inside: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Builder<'a>> {
        let _level = self.budget.enter()?;
        self.budget.bytes(slots * size_of::<Value>())?;
        let caller = mem::replace(&mut self.frame, self.frames.len());
        self.frames.push(Frame {
            first_slot: self.slots.len(),
            outer,
        });
        self.slots.resize(self.slots.len() + slots, Value::MISSING);
        let ((), written) = self.captured(inside)?;
        self.frame = caller;
        Ok(written)
    }
}

impl Drop for Renderer<'_> {
    /// Empties the namespaces, which may hold each other in a ring or in a chain of any length.
    fn drop(&mut self) {
        for namespace in &self.namespaces {
            if let Value::Namespace(fields) = namespace {
                fields.take();
            }
        }
    }
}

//! Chat templates, rendered as transformers' Jinja2 environment renders them.
//!
//! `render` runs the tree that `syntax` makes, and applies the filters and tests of `library`. All
//! three rest on the values and operators of `python`, which pays for its work from a `budget`.

mod budget;
mod fault;
mod input;
mod library;
mod python;
mod render;
mod syntax;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use serde_json::{Map, Value as Json};

use self::{
    budget::Budget,
    fault::{Cause, Fault},
    python::{text::Builder, value::Value},
    syntax::tree::Program,
};
use crate::{
    Prompt, Shield, Tokenizer,
    error::{Error, Result},
    marks::Mark,
};

/// A model's chat template, compiled.
///
/// Besides what transformers offers, a template may write `{{ token_boundary }}` to have the text
/// before it and the text after it tokenized apart.
#[derive(Clone, Debug)]
pub struct ChatTemplate {
    source: String,
    program: Arc<Program>,
    /// The names and texts of the tokenizer's named tokens.
    tokens: HashMap<String, String>,
}

/// How a [`ChatTemplate`] is rendered.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RenderOptions {
    /// The work that a template may do, beyond an allowance that grows with its variables. A step
    /// is one expression, block or value, or 64 bytes of text, so this bounds time and memory.
    pub max_steps: u64,
    /// Whether to record the `{% generation %}` blocks in [`Prompt::generated`].
    pub locate_generation: bool,
}

impl Default for RenderOptions {
    fn default() -> Self {
        Self {
            max_steps: 2_000_000,
            locate_generation: false,
        }
    }
}

impl ChatTemplate {
    /// Compiles a template. It can use the named tokens of `tokenizer`, such as `bos_token`.
    pub fn new(source: &str, tokenizer: &Tokenizer) -> Result<Self> {
        let program = syntax::compile(source, library::exists).map_err(|fault| error(fault, 0))?;
        let mut tokens = HashMap::new();
        for (name, token) in tokenizer.named_tokens() {
            tokens.insert(name.to_owned(), token.to_owned());
        }
        Ok(Self {
            source: source.into(),
            program: program.into(),
            tokens,
        })
    }

    /// The template as it was given.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The variables that the template may read without having set them.
    pub fn variables(&self) -> HashSet<String> {
        self.program.outside.iter().cloned().collect()
    }

    /// Whether the template marks the assistant's words with `{% generation %}`.
    pub fn has_generation_blocks(&self) -> bool {
        self.program.has_generation_blocks
    }

    /// Renders the template with `variables`, such as `messages` and `add_generation_prompt`.
    ///
    /// `shield` guards against every string in them, keys included. None is ever evaluated.
    ///
    /// A template that calls `raise_exception` gives [`Error::Raised`]. One that fails in any other
    /// way, as by adding a list to a string, gives [`Error::Template`].
    pub fn render(
        &self,
        variables: &Map<String, Json>,
        shield: &Shield,
        options: &RenderOptions,
    ) -> Result<Prompt> {
        let budget = Budget::new(options.max_steps);
        let outside = self
            .program
            .outside
            .iter()
            .map(|name| match variables.get(name) {
                Some(json) => input::value(&budget, json),
                None => self.global(&budget, name),
            });
        (outside.collect::<Result<_, _>>())
            .and_then(|outside| {
                render::render(&self.program, outside, &budget, options.locate_generation)
            })
            .map(|marked| Prompt::from_marked(marked, shield))
            .map_err(|fault| error(fault, options.max_steps))
    }

    /// What a name means if the request has no variable of that name.
    fn global<'a>(&'a self, budget: &'a Budget, name: &str) -> Result<Value<'a>, Fault> {
        if name == "token_boundary" {
            let mut boundary = Builder::new(budget);
            boundary.push_mark(Mark::Cut)?;
            return boundary.finish().map(Value::Str);
        }
        let token = self.tokens.get(name).map(|token| Value::str(token));
        Ok(token
            .or_else(|| render::function(name))
            .unwrap_or(Value::MISSING))
    }
}

fn error(fault: Fault, limit: u64) -> Error {
    let (cause, line) = fault.into_cause_and_line();
    let line = line
        .map(|line| format!(" (line {line})"))
        .unwrap_or_default();
    match cause {
        Cause::Broken(reason) => Error::Template {
            reason: reason + &line,
        },
        Cause::Raised(reason) => Error::Raised {
            reason: reason + &line,
        },
        Cause::OutOfSteps => Error::TemplateLimit { limit },
    }
}

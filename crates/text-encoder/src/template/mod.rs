//! Chat templates, rendered as transformers' Jinja environment renders them.

mod builtins;
mod chains;
mod cost;
mod python;

use std::{
    borrow::Cow,
    collections::HashSet,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::LazyLock,
};

use minijinja::{AutoEscape, Environment, ErrorKind, Value, syntax::SyntaxConfig};
use regex::Regex;
use serde_json::{Map, Value as Json};

pub(crate) use self::python::is_space;
use crate::{
    Prompt, Shield, Tokenizer,
    beyond_json::{self, Decoded},
    error::{Error, Result},
    marks,
};

const NAME: &str = "template";

/// A model's chat template, compiled.
///
/// Besides what transformers offers, a template may write `{{ token_boundary }}` to have the text
/// before it and the text after it tokenized apart.
#[derive(Clone, Debug)]
pub struct ChatTemplate {
    source: String,
    environment: Environment<'static>,
    has_generation_blocks: bool,
}

/// How a [`ChatTemplate`] is rendered.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RenderOptions {
    /// The work that a template may do, beyond an allowance that grows with its variables. A step
    /// is one instruction or 64 bytes written, so this bounds memory as well as time.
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
        static GENERATION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\{%([-+]?\s*)(end)?generation(\s*[-+]?)%\}").expect("a valid pattern")
        });
        // Jinja reads every line end in a template as a line feed.
        let lines = source.replace("\r\n", "\n").replace('\r', "\n");
        chains::check(&lines)?;
        let rewritten = GENERATION.replace_all(&lines, |tag: &regex::Captures| {
            let words = if tag.get(2).is_some() {
                "endfilter"
            } else {
                "filter generation"
            };
            format!("{{%{}{words}{}%}}", &tag[1], &tag[3])
        });
        let has_generation_blocks = matches!(rewritten, Cow::Owned(_));

        let mut environment = Environment::new();
        let syntax = SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .build();
        environment.set_syntax(syntax.map_err(failed)?);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_debug(false);
        builtins::install(&mut environment);
        environment.add_filter("generation", |text: Value| text);
        environment.add_global("token_boundary", marks::CUT.to_string());
        for (name, token) in tokenizer.named_tokens() {
            environment.add_global(name.to_owned(), token);
        }
        environment
            .add_template_owned(NAME, rewritten.into_owned())
            .map_err(failed)?;
        Ok(Self {
            source: source.into(),
            environment,
            has_generation_blocks,
        })
    }

    /// The template as it was given.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The variables that the template reads without having set them.
    pub fn variables(&self) -> HashSet<String> {
        let template = self.environment.get_template(NAME);
        template
            .map(|template| template.undeclared_variables(false))
            .unwrap_or_default()
    }

    /// Whether the template marks the assistant's words with `{% generation %}`.
    pub fn has_generation_blocks(&self) -> bool {
        self.has_generation_blocks
    }

    /// Renders the template with `variables`, such as `messages` and `add_generation_prompt`.
    ///
    /// Every string in them, keys included, passes through `shield`. None is ever evaluated.
    pub fn render(
        &self,
        variables: &Map<String, Json>,
        shield: &Shield,
        options: &RenderOptions,
    ) -> Result<Prompt> {
        let mut context = Context {
            shield,
            allowance: 0,
        };
        let variables = context.object(variables);
        let mut environment = self.environment.clone();
        environment.set_fuel(Some(
            options
                .max_steps
                .saturating_add(context.allowance)
                .min(i64::MAX as u64),
        ));
        if options.locate_generation {
            environment.add_filter("generation", |text: &str| {
                format!("{}{text}{}", marks::OPEN, marks::CLOSE)
            });
        }
        // minijinja panics on a few templates, such as one that calls `loop.cycle()` with nothing.
        let render = || environment.get_template(NAME)?.render(variables);
        let rendered = catch_unwind(AssertUnwindSafe(render))
            .unwrap_or_else(|_| Err(builtins::invalid("it made the template engine panic")));
        match rendered {
            Ok(marked) => Ok(Prompt::from_marked(&marked, shield)),
            Err(error) if error.kind() == ErrorKind::OutOfFuel => Err(Error::TemplateLimit {
                limit: options.max_steps,
            }),
            Err(error) => Err(failed(error)),
        }
    }
}

fn failed(error: minijinja::Error) -> Error {
    let what = error
        .detail()
        .map_or_else(|| error.kind().to_string(), String::from);
    let line = error
        .line()
        .map(|line| format!(" (line {line})"))
        .unwrap_or_default();
    Error::Template {
        reason: what.replace(marks::TYPED, "") + &line,
    }
}

/// Turns JSON into template values, and adds up the steps that so much input may fairly take.
struct Context<'a> {
    shield: &'a Shield,
    allowance: u64,
}

impl Context<'_> {
    const STEPS_PER_VALUE: u64 = 200;

    fn value(&mut self, json: &Json) -> Value {
        self.allowance += Self::STEPS_PER_VALUE;
        match json {
            Json::Null => Value::from(()),
            Json::Bool(flag) => Value::from(*flag),
            Json::Number(number) => match (number.as_i64(), number.as_u64()) {
                (Some(signed), _) => Value::from(signed),
                (_, Some(unsigned)) => Value::from(unsigned),
                _ => Value::from(number.as_f64()),
            },
            Json::String(text) => self.text(text),
            Json::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Json::Object(fields) => match beyond_json::decode(fields) {
                Some(Decoded::Float(number)) => Value::from(number),
                Some(Decoded::Integer(number)) => Value::from(number),
                Some(Decoded::Dict(pairs)) => Value::from_pairs(
                    pairs
                        .iter()
                        .map(|[key, value]| (self.value(key), self.value(value))),
                ),
                None => self.object(fields),
            },
        }
    }

    fn text(&mut self, text: &str) -> Value {
        let marked = self.shield.mark(text);
        self.allowance += marked.len() as u64;
        Value::from(&*marked)
    }

    fn object(&mut self, fields: &Map<String, Json>) -> Value {
        Value::from_pairs(
            fields
                .iter()
                .map(|(key, value)| (self.text(key), self.value(value))),
        )
    }
}

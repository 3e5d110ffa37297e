//! A request through the model's chat template.
//!
//! A template is opaque, so what it does with a part of a chat is found out by rendering the chat
//! again with that part replaced.

mod coverage;
mod turns;

use std::sync::Arc;

use serde_json::{Map, Value, json};
use text_encoder::{ChatTemplate, Prompt, RenderOptions, Tokenizer};

use self::coverage::Covered;
use crate::{
    Message, Notice, Part, Processor, Request,
    error::{Error, Result},
};

/// The names under which a message may carry its reasoning, in the order that transformers looks.
const REASONING_FIELDS: [&str; 3] = ["reasoning_content", "thinking", "reasoning"];

/// A chat template, and what has been learnt about it.
#[derive(Debug)]
pub(crate) struct Template {
    pub compiled: ChatTemplate,
    covered: Covered,
}

impl Template {
    pub fn new(source: &str, tokenizer: &Tokenizer) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            compiled: ChatTemplate::new(source, tokenizer)?,
            covered: Covered::default(),
        }))
    }
}

/// A checked request, and the template to render it with.
pub(crate) struct Chat<'a> {
    processor: &'a Processor,
    template: &'a Template,
    request: &'a Request,
    add_generation_prompt: bool,
}

impl<'a> Chat<'a> {
    pub fn new(processor: &'a Processor, request: &'a Request) -> Result<Self> {
        let model = &processor.model;
        let template = processor
            .template
            .as_ref()
            .ok_or_else(|| Error::NoTemplate {
                folder: model.folder.clone(),
            })?;
        let last = request
            .messages
            .last()
            .ok_or_else(|| Error::request("messages", "is empty"))?;
        processor
            .options()
            .limits
            .check_request(request.images().count(), request.text_bytes())?;
        for key in [
            "messages",
            "tools",
            "add_generation_prompt",
            "continue_final_message",
        ] {
            if request.chat_template_kwargs.contains_key(key) {
                return Err(Error::request(
                    format!("chat_template_kwargs.{key}"),
                    "belongs at the top of the request",
                ));
            }
        }
        let continues = request.continue_final_message;
        let add_generation_prompt = request
            .add_generation_prompt
            .unwrap_or(!last.is_assistant() && !continues);
        if continues && add_generation_prompt {
            return Err(Error::request(
                "continue_final_message",
                "cannot go with add_generation_prompt",
            ));
        }
        Ok(Self {
            processor,
            template,
            request,
            add_generation_prompt,
        })
    }

    /// The prompt, once it is known to hold every message, text and image.
    pub fn checked_prompt(&self) -> Result<(Prompt, Vec<Notice>)> {
        let prompt = self.prompt()?;
        let notices = self.check_text()?;
        self.check_images(&prompt)?;
        Ok((prompt, notices))
    }

    pub fn prompt(&self) -> Result<Prompt> {
        if !self.request.continue_final_message {
            return self.render(self.messages());
        }
        // A word and a space after the last text show where it ends, and whether it is trimmed.
        const END: &str = "END_OF_THE_FINAL_MESSAGE";
        let mut messages = self.messages();
        let parts = messages
            .last_mut()
            .and_then(|last| last["content"].as_array_mut());
        if let Some(Value::String(text)) = parts
            .into_iter()
            .flatten()
            .rev()
            .find_map(|part| part.get_mut("text"))
        {
            *text += &format!("{END} ");
        }
        let mut prompt = self.render(messages)?;
        let no_text = || Error::request("continue_final_message", "needs text in the last message");
        let (before, after) = prompt.text().rsplit_once(END).ok_or_else(no_text)?;
        prompt.truncate(if after.starts_with(' ') {
            before.len()
        } else {
            before.trim_end().len()
        });
        Ok(prompt)
    }

    /// The messages as the template sees them.
    fn messages(&self) -> Vec<Value> {
        self.request
            .messages
            .iter()
            .map(|message| with_content(message, message.content.iter().map(part)))
            .collect()
    }

    fn render(&self, messages: Vec<Value>) -> Result<Prompt> {
        self.render_as(messages, self.add_generation_prompt, false)
    }

    fn render_as(
        &self,
        messages: Vec<Value>,
        add_generation_prompt: bool,
        locate_generation: bool,
    ) -> Result<Prompt> {
        let mut variables = self.request.chat_template_kwargs.clone();
        variables.entry("documents").or_insert(Value::Null);
        variables.insert("messages".into(), messages.into());
        variables.insert("tools".into(), self.request.tools.clone().into());
        variables.insert("add_generation_prompt".into(), add_generation_prompt.into());
        let mut options = RenderOptions::default();
        options.max_steps = self.processor.options().limits.max_template_steps;
        options.locate_generation = locate_generation;
        Ok(self
            .template
            .compiled
            .render(&variables, &self.processor.shield, &options)?)
    }
}

fn text_part(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn part(part: &Part) -> Value {
    match part {
        Part::Text(text) => text_part(text),
        Part::Image(_) => json!({"type": "image"}),
    }
}

/// `message` with these parts for its content. Content is a list even when it is empty, since
/// transformers turns `""` and `None` into one before it renders for tokenizing.
fn with_content(message: &Message, parts: impl IntoIterator<Item = Value>) -> Value {
    let mut fields = Map::new();
    fields.insert("role".into(), message.role.as_str().into());
    fields.insert("content".into(), parts.into_iter().collect());
    let others = message
        .fields
        .iter()
        .filter(|(key, value)| !value.is_null() && !["role", "content"].contains(&key.as_str()));
    fields.extend(others.map(|(key, value)| (key.clone(), value.clone())));
    if let Some(reasoning) = REASONING_FIELDS
        .iter()
        .find_map(|&key| fields.get(key))
        .cloned()
    {
        fields
            .entry("thinking")
            .or_insert_with(|| reasoning.clone());
        fields.insert("reasoning_content".into(), reasoning);
    }
    fields.into()
}

//! A request as its template sees it.

use serde_json::{Map, Value, json};
use text_encoder::{Prompt, RenderOptions};

use super::template::Template;
use crate::{
    Message, Part, Processor, Request,
    error::{Error, Result},
    request::Form,
};

/// The names under which a message may carry its reasoning, in the order that transformers looks.
pub(super) const REASONING_FIELDS: [&str; 3] = ["reasoning_content", "thinking", "reasoning"];

pub(super) type Variables = Map<String, Value>;

/// A request and a template, with the form in which each message's content reaches it.
#[derive(Clone)]
pub(super) struct View<'a> {
    pub processor: &'a Processor,
    pub template: &'a Template,
    pub request: &'a Request,
    pub forms: Vec<Form>,
    pub add_generation_prompt: bool,
}

impl<'a> View<'a> {
    /// Each message in the form that transformers would hand over.
    pub fn new(processor: &'a Processor, template: &'a Template, request: &'a Request) -> Self {
        let model = &processor.model;
        let form = |message: &Message| match &message.content[..] {
            _ if model.spec.strings_as_parts => Form::Parts,
            // A processor of transformers makes a list of any empty content. A tokenizer does not.
            [] if !model.is_text_only() => Form::Parts,
            [] => message.form,
            [Part::Text(_)] if message.form != Form::Parts => Form::Text,
            _ => Form::Parts,
        };
        let has_answered = request.messages.last().is_some_and(Message::is_assistant);
        Self {
            processor,
            template,
            request,
            forms: request.messages.iter().map(form).collect(),
            add_generation_prompt: (request.add_generation_prompt)
                .unwrap_or(!has_answered && !request.continue_final_message),
        }
    }

    /// Whether the message at `index` gets labels.
    pub fn is_learnt(&self, index: usize) -> bool {
        let options = self.processor.options();
        options.labels && self.request.teaches(index, options.label_turns)
    }

    pub fn prompt(&self) -> Result<Prompt> {
        if !self.request.continue_final_message {
            return self.render(self.variables(self.messages()));
        }
        // A word and a space after the last text show where it ends, and whether it is trimmed.
        const END: &str = "END_OF_THE_FINAL_MESSAGE";
        let mut messages = self.messages();
        let text = match messages.last_mut().and_then(|last| last.get_mut("content")) {
            Some(Value::Array(parts)) => parts.iter_mut().rev().find_map(|it| it.get_mut("text")),
            string => string,
        };
        if let Some(Value::String(text)) = text {
            *text += &format!("{END} ");
        }
        let mut prompt = self.render(self.variables(messages))?;
        let no_text = || Error::request("continue_final_message", "needs text in the last message");
        let (before, after) = prompt.text().rsplit_once(END).ok_or_else(no_text)?;
        prompt.truncate(match after.starts_with(' ') {
            true => before.len(),
            false => before.trim_end().len(),
        });
        Ok(prompt)
    }

    pub fn messages(&self) -> Vec<Value> {
        let messages = self.request.messages.iter().enumerate();
        messages
            .map(|(index, own)| self.message(index, own))
            .collect()
    }

    /// `message` in the place and the form of the request's message at `index`.
    pub fn message(&self, index: usize, message: &Message) -> Value {
        let role = match message.role.as_str() {
            "developer" if !self.template.knows_developer => "system",
            role => role,
        };
        let mut fields = Map::new();
        fields.insert("role".into(), role.into());
        let content = content(message, self.forms[index]);
        fields.extend(content.map(|content| ("content".into(), content)));
        let others = (message.fields.iter()).filter(|(key, value)| {
            !value.is_null() && !["role", "content"].contains(&key.as_str())
        });
        fields.extend(others.map(|(key, value)| (key.clone(), value.clone())));
        if let Some(reasoning) = REASONING_FIELDS.iter().find_map(|&key| fields.get(key)) {
            let reasoning = reasoning.clone();
            fields
                .entry("thinking")
                .or_insert_with(|| reasoning.clone());
            fields.insert("reasoning_content".into(), reasoning);
        }
        fields.into()
    }

    /// The request's variables, with these messages.
    pub fn variables(&self, messages: Vec<Value>) -> Variables {
        let mut variables = self.request.chat_template_kwargs.clone();
        variables.entry("documents").or_insert(Value::Null);
        variables.insert("messages".into(), messages.into());
        variables.insert("tools".into(), self.request.tools.clone().into());
        let opens = self.add_generation_prompt.into();
        variables.insert("add_generation_prompt".into(), opens);
        variables
    }

    pub fn render(&self, variables: Variables) -> Result<Prompt> {
        self.render_marking(variables, false)
    }

    pub fn render_marking(&self, variables: Variables, locate_generation: bool) -> Result<Prompt> {
        let mut options = RenderOptions::default();
        options.max_steps = self.processor.options().limits.max_template_steps;
        options.locate_generation = locate_generation;
        let (template, shield) = (&self.template.compiled, &self.processor.shield);
        Ok(template.render(&variables, shield, &options)?)
    }
}

fn content(message: &Message, form: Form) -> Option<Value> {
    let part = |part: &Part| match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Image(_) => json!({"type": "image"}),
        Part::Video(_) => json!({"type": "video"}),
    };
    match form {
        Form::Absent if message.content.is_empty() => None,
        Form::Absent | Form::Text if message.items().next().is_none() => {
            Some(Vec::from_iter(message.texts()).join("\n").into())
        }
        _ => Some(message.content.iter().map(part).collect()),
    }
}

/// Whether the template gave up on what it was given, so that it may yet take something else.
pub(super) fn is_failure(error: &Error) -> bool {
    use text_encoder::Error::{Raised, Template};
    matches!(error, Error::Text(Template { .. } | Raised { .. }))
}

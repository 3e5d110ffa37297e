//! A chat with a numbered stand-in for each text.
//!
//! Looking in a prompt for the texts themselves would not do: a short one turns up by chance, and
//! a template may rightly replace one, as Granite 4 does with its task tags.

use std::{collections::HashSet, ops::Range};

use serde_json::{Map, Value};

use super::view::{REASONING_FIELDS, Variables, View};
use crate::{Message, Part};

/// Stands around the label of a stand-in. Neither a change of case nor JSON alters it.
const FENCE: &str = "@@";

/// Gives what is to stand in the place of a text.
type Replace<'a> = &'a mut dyn FnMut(Label, &str) -> String;

/// What a stand-in stands for.
#[derive(Clone, Copy)]
pub(super) enum Label {
    Text {
        message: usize,
        part: usize,
    },
    Reasoning {
        message: usize,
    },
    Call {
        message: usize,
    },
    /// A key of a part that no template reads, so it shows only where the part is printed whole.
    WholePart {
        message: usize,
    },
    WholeMessage {
        message: usize,
    },
    Document(usize),
    Tool,
}

impl Label {
    /// It has no letter, since a template may change their case.
    fn name(self) -> String {
        match self {
            Self::Text { message, part } => format!("0.{message}.{part}"),
            Self::Reasoning { message } => format!("1.{message}"),
            Self::Call { message } => format!("2.{message}"),
            Self::WholePart { message } => format!("3.{message}"),
            Self::WholeMessage { message } => format!("4.{message}"),
            Self::Document(number) => format!("5.{number}"),
            Self::Tool => "6.0".into(),
        }
    }

    pub fn stand_in(self) -> String {
        format!("{FENCE}{}{FENCE}", self.name())
    }
}

/// The labels that a template has shown.
#[derive(Default)]
pub(super) struct Shown(HashSet<String>);

impl Shown {
    pub fn find_in(&mut self, prompt: &str) {
        let is_label = |piece: &&str| piece.bytes().all(|it| it == b'.' || it.is_ascii_digit());
        (self.0).extend(prompt.split(FENCE).filter(is_label).map(String::from));
    }

    pub fn insert(&mut self, label: Label) {
        self.0.insert(label.name());
    }

    pub fn has(&self, label: Label) -> bool {
        self.0.contains(&label.name())
    }
}

impl View<'_> {
    /// The template's variables, with what `replace` gives for each text in the messages of `range`.
    /// The tools and the documents count as one more message. With `fill`, an empty message has a text.
    pub(super) fn with_texts(
        &self,
        range: Range<usize>,
        fill: bool,
        replace: Replace,
    ) -> Variables {
        let labels = self.processor.options().labels;
        let message = |(index, own): (usize, &Message)| match range.contains(&index) {
            true => self.message(index, &replaced(index, own, fill, labels, replace)),
            false => self.message(index, own),
        };
        let messages = self.request.messages.iter().enumerate().map(message);
        let mut variables = self.variables(messages.collect());
        if range.contains(&self.request.messages.len()) {
            replace_in(
                variables["tools"].get_mut(0).and_then(name),
                Label::Tool,
                replace,
            );
            let documents = variables["documents"].as_array_mut().into_iter().flatten();
            for (number, document) in documents.enumerate() {
                replace_in(longest_text(document), Label::Document(number), replace);
            }
        }
        variables
    }
}

/// A message with other texts, another name for its first call, and with `labels` other reasoning.
fn replaced(message: usize, own: &Message, fill: bool, labels: bool, replace: Replace) -> Message {
    let filler = (fill && own.content.is_empty()).then(|| Part::text(""));
    let part = |(part, content): (usize, &Part)| {
        let Part::Text(text) = content else {
            return content.clone();
        };
        let (text_label, thought_label) =
            (Label::Text { message, part }, Label::Reasoning { message });
        Part::Text(match split_reasoning(text) {
            Some((thought, answer)) if labels && own.is_assistant() => format!(
                "<think>\n{}\n</think>\n\n{}",
                replace(thought_label, thought),
                replace(text_label, answer)
            ),
            _ => replace(text_label, text),
        })
    };
    let content = own.content.iter().chain(&filler).enumerate().map(part);
    let mut new = Message::new(&own.role, content);
    new.fields = own.fields.clone();
    let first_call = (new.fields.get_mut("tool_calls")).and_then(|calls| calls.get_mut(0));
    replace_in(first_call.and_then(name), Label::Call { message }, replace);
    if labels && own.is_assistant() {
        for key in REASONING_FIELDS {
            replace_in(
                new.fields.get_mut(key),
                Label::Reasoning { message },
                replace,
            );
        }
    }
    new
}

fn replace_in(value: Option<&mut Value>, label: Label, replace: Replace) {
    if let Some(Value::String(text)) = value
        && !text.trim().is_empty()
    {
        *text = replace(label, text);
    }
}

/// The reasoning that opens a text, and the answer after it.
fn split_reasoning(text: &str) -> Option<(&str, &str)> {
    let (thought, answer) = text.split_once("</think>")?;
    let thought = thought.trim().trim_start_matches("<think>");
    (!thought.is_empty()).then_some((thought, answer))
}

/// Whether `text` of `message` holds reasoning, which a template may cut off.
pub(super) fn inline_reasoning(message: &Message, text: &str) -> bool {
    message.is_assistant() && split_reasoning(text).is_some()
}

/// A tool or a call without OpenAI's wrapping.
pub(super) fn function(tool: &mut Value) -> Option<&mut Map<String, Value>> {
    match tool.get("function") {
        Some(_) => tool["function"].as_object_mut(),
        None => tool.as_object_mut(),
    }
}

fn name(tool: &mut Value) -> Option<&mut Value> {
    function(tool)?.get_mut("name")
}

/// The body of a document, whatever its key.
fn longest_text(document: &mut Value) -> Option<&mut Value> {
    let values = document.as_object_mut()?.values_mut();
    values.max_by_key(|value| value.as_str().map(str::len))
}

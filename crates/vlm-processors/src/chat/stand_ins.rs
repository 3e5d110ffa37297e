//! A chat with a numbered stand-in for each text.
//!
//! Looking in a prompt for the texts themselves would not do: a short one turns up by chance, and
//! a template may rightly replace one, as Granite 4 does with its task tags.

use std::{collections::HashSet, ops::Range, sync::LazyLock};

use regex::Regex;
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
    /// A message's own field is number 0, and the pieces between `<think>` tags follow.
    Reasoning {
        message: usize,
        number: usize,
    },
    Call {
        message: usize,
        number: usize,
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
            Self::Reasoning { message, number } => format!("1.{message}.{number}"),
            Self::Call { message, number } => format!("2.{message}.{number}"),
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

    pub fn has_calls_of(&self, message: usize) -> bool {
        self.has(Label::Call { message, number: 0 })
    }

    pub fn has(&self, label: Label) -> bool {
        self.0.contains(&label.name())
    }
}

impl View<'_> {
    /// The template's variables, with what `replace` gives for each text in the messages of `range`.
    /// The tools and the documents count as one more message. A blank message gets a text, and with
    /// `fill` so does one that has only calls.
    pub(super) fn with_texts(
        &self,
        range: Range<usize>,
        fill: bool,
        replace: Replace,
    ) -> Variables {
        let message = |(index, own): (usize, &Message)| match range.contains(&index) {
            true => self.message(
                index,
                &replaced(index, own, fill, self.is_learnt(index), replace),
            ),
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

/// A message with other texts, other names for its calls, and if it `is_learnt` other reasoning.
fn replaced(
    message: usize,
    own: &Message,
    fill: bool,
    is_learnt: bool,
    replace: Replace,
) -> Message {
    let filler = (own.is_blank() || fill && own.content.is_empty()).then(|| Part::text(""));
    let mut number = 0;
    let part = |(part, content): (usize, &Part)| {
        let Part::Text(text) = content else {
            return content.clone();
        };
        let (mut new, mut answer) = (String::new(), text.as_str());
        for (thought, tag) in thoughts(text).filter(|_| is_learnt) {
            number += 1;
            if !thought.trim().is_empty() {
                new += &replace(Label::Reasoning { message, number }, thought);
            }
            new += tag;
            answer = &answer[thought.len() + tag.len()..];
        }
        Part::Text(new + &replace(Label::Text { message, part }, answer))
    };
    let content = own.content.iter().chain(&filler).enumerate().map(part);
    let mut new = Message::new(&own.role, content);
    new.fields = own.fields.clone();
    let calls = new
        .fields
        .get_mut("tool_calls")
        .and_then(Value::as_array_mut);
    for (number, call) in calls.into_iter().flatten().enumerate() {
        replace_in(name(call), Label::Call { message, number }, replace);
    }
    for key in REASONING_FIELDS.into_iter().filter(|_| is_learnt) {
        let label = Label::Reasoning { message, number: 0 };
        replace_in(new.fields.get_mut(key), label, replace);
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

/// What comes before each tag of a text, through its last `</think>`, with that tag. A template may
/// cut off any of these pieces.
pub(super) fn thoughts(text: &str) -> impl Iterator<Item = (&str, &str)> {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("</?think>").expect("a valid pattern"));
    let reasoning = text
        .rfind("</think>")
        .map(|at| &text[..at + "</think>".len()]);
    let pieces = |text| {
        TAG.split(text)
            .zip(TAG.find_iter(text).map(|tag| tag.as_str()))
    };
    reasoning.into_iter().flat_map(pieces)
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

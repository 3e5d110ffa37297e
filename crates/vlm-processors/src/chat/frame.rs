//! What a template writes around the assistant's words.
//!
//! The chat is rendered with a stand-in for an assistant's message. What the template writes around
//! the stand-in is its frame, and what the real prompt has in its place is the assistant's:
//!
//! ```text
//! probe  <|im_start|>assistant\n<think>\n\n</think>\n\n[stand-in]<|im_end|>\n
//! real   <|im_start|>assistant\n<think>\nHm.\n</think>\n\nA cat.<|im_end|>\n
//!                                        └────── words ────────┘└ closer ┘
//! ```

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::{
    stand_ins,
    view::{View, is_failure},
};
use crate::{Message, Part, error::Result};

/// A text through its first special token.
#[derive(Clone, Debug)]
pub(super) struct Boundary {
    pub lead: String,
    pub token: String,
}

impl Boundary {
    pub fn len(&self) -> usize {
        self.lead.len() + self.token.len()
    }

    pub fn opens(&self, text: &str) -> bool {
        (text.strip_prefix(&self.lead)).is_some_and(|rest| rest.starts_with(&self.token))
    }
}

/// The frame of a chat of one question and its answer.
#[derive(Default)]
pub(super) struct Exchange {
    /// From the end of the question to the start of the answer.
    pub between: String,
    pub ending: String,
}

/// Renders the frames of one chat.
pub(super) struct Framer<'a> {
    view: &'a View<'a>,
    /// The two ends of a stand-in, which the real prompt does not have.
    open: String,
    close: String,
}

impl<'a> Framer<'a> {
    pub fn new(view: &'a View<'a>, prompt: &str) -> Self {
        let mut tag = String::from("@turn@");
        while prompt.contains(&tag) {
            tag = format!("@{}{}", prompt.len(), tag.repeat(2));
        }
        let (open, close) = (format!("({tag}"), format!("{tag})"));
        Self { view, open, close }
    }

    /// The text before, between and after the assistant's messages, from one rendering. Their calls
    /// are left out, which some templates do not take before a tool's result.
    pub fn of_all(&self) -> Result<Option<Vec<String>>> {
        let (view, messages) = (self.view, &self.view.request.messages);
        let probe = |(index, message): (usize, &Message)| match message.is_assistant() {
            true => self.stand_in(index),
            false => view.message(index, message),
        };
        let probes = messages.iter().enumerate().map(probe).collect();
        let turns = messages.iter().filter(|it| it.is_assistant()).count();
        let pieces = self.pieces(probes, view.add_generation_prompt)?;
        Ok(pieces.filter(|pieces| pieces.len() == turns + 1))
    }

    /// The text before and after one message. What follows from its calls is left out with them.
    pub fn of_one(&self, turn: usize) -> Result<Option<[String; 2]>> {
        let (view, messages) = (self.view, &self.view.request.messages);
        let has_calls = !messages[turn].calls().is_empty();
        let later =
            (turn + 1..messages.len()).skip_while(|&it| has_calls && messages[it].role != "user");
        let real = |index| view.message(index, &messages[index]);
        let probes = (0..turn)
            .map(real)
            .chain([self.stand_in(turn)])
            .chain(later.map(real));
        let pieces = self.pieces(probes.collect(), view.add_generation_prompt)?;
        Ok(pieces.and_then(|pieces| pieces.try_into().ok()))
    }

    /// With the message at `turn` for the answer. It is empty if the template takes no such chat.
    pub fn of_exchange(&self, turn: usize) -> Result<Exchange> {
        let pieces = self.pieces(self.after_a_question([self.stand_in(turn)]), false)?;
        let mut pieces = pieces.unwrap_or_default().into_iter().rev();
        Ok(Exchange {
            ending: pieces.next().unwrap_or_default(),
            between: pieces.next().unwrap_or_default(),
        })
    }

    /// What the template writes after the name of the last call at `turn`, whether the next message
    /// follows or not. `None` if it does not show that name.
    pub fn after_calls(&self, turn: usize) -> Result<Option<String>> {
        let (view, messages) = (self.view, &self.view.request.messages);
        let (mut own, name) = (messages[turn].clone(), "@call@");
        let calls = own
            .fields
            .get_mut("tool_calls")
            .and_then(Value::as_array_mut);
        if let Some(function) = calls.and_then(|calls| stand_ins::function(calls.last_mut()?)) {
            function.insert("name".into(), name.into());
            function.insert("arguments".into(), json!({}));
        }
        let after_name = |last: usize| {
            let next = (turn + 1..=last).map(|index| view.message(index, &messages[index]));
            let probes = self.after_a_question([view.message(turn, &own)].into_iter().chain(next));
            let text = self.render(probes, false)?;
            Result::<_>::Ok(text.and_then(|text| Some(text.split_once(name)?.1.to_owned())))
        };
        let (alone, followed) = (
            after_name(turn)?,
            after_name((turn + 1).min(messages.len() - 1))?,
        );
        Ok((alone.zip(followed))
            .map(|(alone, followed)| alone[..common_prefix(&alone, &followed)].into()))
    }

    /// `text` through its first special token, if it has one.
    pub fn boundary(&self, text: &str) -> Option<Boundary> {
        let tokens = self.view.processor.tokenizer().special_tokens();
        let found = (tokens.filter(|(token, _)| token.len() <= text.len()))
            .filter_map(|(token, _)| Some((text.find(token)?, token)));
        let (at, token) = found.min_by_key(|&(at, token)| (at, Reverse(token.len())))?;
        Some(Boundary {
            lead: text[..at].into(),
            token: token.into(),
        })
    }

    /// The chat's opening through a stand-in for its first question, and then `rest`.
    fn after_a_question(&self, rest: impl IntoIterator<Item = Value>) -> Vec<Value> {
        let messages = &self.view.request.messages;
        let first = messages
            .iter()
            .position(|it| it.role == "user" || it.is_assistant());
        let first = first.unwrap_or(0);
        let opening = (0..first).map(|index| self.view.message(index, &messages[index]));
        let mut question = self.stand_in(first);
        question["role"] = "user".into();
        opening.chain([question]).chain(rest).collect()
    }

    /// The message's images and videos stay, since a template may number them.
    fn stand_in(&self, index: usize) -> Value {
        let (Self { open, close, view }, own) = (self, &self.view.request.messages[index]);
        let items = Vec::from_iter(own.items().cloned());
        let parts = match items.is_empty() {
            true => vec![Part::text(format!("{open}{close}"))],
            false => [vec![Part::text(open)], items, vec![Part::text(close)]].concat(),
        };
        view.message(index, &Message::new(&own.role, parts))
    }

    /// The text around the stand-ins.
    fn pieces(&self, messages: Vec<Value>, opens_a_turn: bool) -> Result<Option<Vec<String>>> {
        let outside = |piece: &str| {
            piece
                .split_once(&self.close)
                .map_or(piece, |(_, after)| after)
                .into()
        };
        let text = self.render(messages, opens_a_turn)?;
        Ok(text.map(|text| text.split(&self.open).map(outside).collect()))
    }

    /// `None` if the template does not take these messages.
    fn render(&self, messages: Vec<Value>, opens_a_turn: bool) -> Result<Option<String>> {
        let mut variables = self.view.variables(messages);
        variables["add_generation_prompt"] = opens_a_turn.into();
        match self.view.render(variables) {
            Ok(prompt) => Ok(Some(prompt.text().into())),
            Err(error) if is_failure(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// The number of bytes that two texts start with in common, in whole characters.
pub(super) fn common_prefix(one: &str, other: &str) -> usize {
    let pairs = one.chars().zip(other.chars());
    pairs
        .take_while(|(a, b)| a == b)
        .map(|(c, _)| c.len_utf8())
        .sum()
}

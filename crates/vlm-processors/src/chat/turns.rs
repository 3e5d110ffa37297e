//! Finds each of the assistant's turns in a prompt, by its [frame](super::frame).

use std::{iter, ops::Range};

use serde_json::Value;
use text_encoder::Prompt;

use super::{
    frame::{Boundary, Exchange, Framer, common_prefix},
    view::View,
};
use crate::{
    Message,
    error::{Error, Result},
};

/// A frame for each turn takes a rendering each, so only a chat of at most so many gets them.
const MAX_TURNS_FRAMED_APART: usize = 512;

/// One of the assistant's messages in a prompt.
pub(super) struct Turn {
    pub words: Range<usize>,
    /// The special token that ends it, if one does.
    pub closer: Option<Range<usize>>,
}

pub(super) struct Finder<'a> {
    messages: &'a [Message],
    prompt: &'a Prompt,
    framer: Framer<'a>,
    /// The indices of the assistant's messages. There is at least one.
    turns: &'a [usize],
    /// The text around all of them.
    frame: Option<Vec<String>>,
    /// Rendered when it is first needed.
    exchange: Option<Exchange>,
    /// What ends a chat's last turn. Only there can it not be the next turn's opening.
    closing: Option<Boundary>,
    /// What ends a turn that makes calls.
    closing_calls: Option<Boundary>,
    has_calls: bool,
}

impl<'a> Finder<'a> {
    pub fn new(view: &'a View<'a>, prompt: &'a Prompt, turns: &'a [usize]) -> Result<Self> {
        let (messages, framer) = (&view.request.messages, Framer::new(view, prompt.text()));
        let calling = turns
            .iter()
            .find(|&&turn| !messages[turn].calls().is_empty());
        let mut finder = Self {
            messages,
            prompt,
            turns,
            frame: framer.of_all()?,
            framer,
            exchange: None,
            closing: None,
            closing_calls: None,
            has_calls: calling.is_some(),
        };
        let ends_with_turn = turns.ends_with(&[messages.len() - 1]) && !view.add_generation_prompt;
        let ending = match finder.frame.as_ref().and_then(|frame| frame.last()) {
            Some(ending) if ends_with_turn => ending.clone(),
            _ => finder.exchange()?.ending.clone(),
        };
        finder.closing = finder.framer.boundary(&ending);
        let after_calls = calling.map(|&turn| finder.framer.after_calls(turn));
        if let Some(text) = after_calls.transpose()?.flatten() {
            finder.closing_calls = finder.end_of_calls(&text)?;
        }
        Ok(finder)
    }

    /// Whether the template ends a chat's last turn with a special token.
    pub fn has_closer(&self) -> bool {
        self.closing.is_some()
    }

    pub fn find_all(&mut self) -> Result<Vec<Turn>> {
        let mut found: Vec<Turn> = Vec::new();
        for (number, &message) in self.turns.iter().enumerate() {
            let turn = self.find(number, found.last().map_or(0, |turn| turn.words.end))?;
            found.push(turn.ok_or(Error::TurnNotFound { message })?);
        }
        Ok(found)
    }

    /// The turn after the one whose words end at `from`.
    fn find(&mut self, number: usize, from: usize) -> Result<Option<Turn>> {
        let (message, mut start, mut after) = (&self.messages[self.turns[number]], None, None);
        if let Some(frame) = &self.frame {
            after = Some(frame[number + 1].clone());
            start = self.start(from, &frame[number].clone())?;
        }
        if start.is_none()
            && self.turns.len() <= MAX_TURNS_FRAMED_APART
            && let Some([before, own_after]) = self.framer.of_one(self.turns[number])?
        {
            start = self.start(0, &before)?.filter(|&start| start >= from);
            after = after.or(message.calls().is_empty().then_some(own_after));
        }
        let closing = match (&self.closing_calls, &after) {
            (Some(closing), _) if !message.calls().is_empty() => Some(closing.clone()),
            (_, Some(after)) => self.closing_of(after)?,
            (_, None) => None,
        };
        let is_last = number + 1 == self.turns.len();
        let (after, closing) = (after.as_deref(), closing.as_ref());
        let words =
            start.and_then(|start| Some(start..self.end(start, message, after, closing, is_last)?));
        let Some(words) = words else { return Ok(None) };
        // If the template leaves this turn open, what was found is the end of a later message.
        let is_followed =
            message.calls().is_empty() && self.turns[number] + 1 < self.messages.len();
        if let Some(after) = after.filter(|_| is_followed)
            && self.start(words.end, after)?.is_none()
        {
            return Ok(None);
        }
        let closer = closing.map(|it| words.end + it.lead.len()..words.end + it.len());
        Ok(Some(Turn { words, closer }))
    }

    /// Where the prompt leaves the frame that starts at `from`, if that is within the turn's header.
    fn start(&mut self, from: usize, before: &str) -> Result<Option<usize>> {
        let shared = common_prefix(&self.prompt.text()[from..], before);
        let rest = &before[shared..];
        // Without its calls, a chat may have its tools' results written in another way.
        if !rest.is_empty() && (self.has_calls || self.framer.boundary(rest).is_some()) {
            let question_end = self.closing_question()?.map_or(0, |it| it.len());
            if !self.exchange()?.between[question_end..].ends_with(rest) {
                return Ok(None);
            }
        }
        Ok(Some(from + shared))
    }

    /// What ends the turn that the frame `after` follows. A template may end the last turn with one
    /// token, and the others as it ends a question.
    fn closing_of(&mut self, after: &str) -> Result<Option<Boundary>> {
        match &self.closing {
            Some(closing) if !closing.opens(after) => {
                Ok(self.closing_question()?.filter(|it| it.opens(after)))
            }
            closing => Ok(closing.clone()),
        }
    }

    /// Of the special tokens after a call's name, one that also ends an answer or a question, and
    /// else the last.
    fn end_of_calls(&mut self, mut text: &str) -> Result<Option<Boundary>> {
        if let Some(usual) = self.closing.clone().filter(|it| text.contains(&it.token)) {
            return Ok(Some(usual));
        }
        let of_question = self
            .closing_question()?
            .filter(|it| text.contains(&it.token));
        let next = || {
            self.framer
                .boundary(text)
                .inspect(|it| text = &text[it.len()..])
        };
        let found = of_question.or_else(|| iter::from_fn(next).last());
        let lead = String::new();
        Ok(found.map(|it| Boundary { lead, ..it }))
    }

    fn closing_question(&mut self) -> Result<Option<Boundary>> {
        let between = self.exchange()?.between.clone();
        Ok(self.framer.boundary(&between))
    }

    /// Where the words that begin at `start` end.
    fn end(
        &self,
        start: usize,
        message: &Message,
        after: Option<&str>,
        closing: Option<&Boundary>,
        is_last: bool,
    ) -> Option<usize> {
        let text = self.prompt.text();
        let rest = after.filter(|after| is_last && closing.is_none_or(|it| it.opens(after)));
        if let Some(words) = rest.and_then(|rest| text[start..].strip_suffix(rest)) {
            return Some(start + words.len());
        }
        // The message may quote the frame, so the search starts beyond what is plainly its own text.
        let from = message.texts().map(str::trim).fold(start, |at, own| {
            let rest = text[at..].trim_start().strip_prefix(own);
            rest.filter(|_| !own.is_empty())
                .map_or(at, |rest| text.len() - rest.len())
        });
        let Some(Boundary { lead, token }) = closing else {
            // What the frame has beyond its next special token may depend on the next turn.
            let next = after.map(|it| {
                self.framer
                    .boundary(it)
                    .map_or(it, |next| &it[..next.len()])
            });
            return text[from..].find(next?).map(|at| from + at);
        };
        // A token that ends a turn's calls may end each of them.
        let is_usual = self
            .closing
            .as_ref()
            .is_some_and(|usual| usual.token == *token);
        let mut names = message
            .calls()
            .iter()
            .filter(|_| !is_usual)
            .filter_map(call_name);
        let past =
            |at: usize, name: &str| text[at..].find(name).map(|found| at + found + name.len());
        let from = names.try_fold(from, past)?;
        let mut places = text[from..]
            .match_indices(token.as_str())
            .map(|(at, _)| from + at);
        let at = places.find(|&at| self.prompt.has_token_at(token, at))?;
        let end = text[..at].strip_suffix(lead.as_str())?.len();
        (end >= start).then_some(end)
    }

    fn exchange(&mut self) -> Result<&Exchange> {
        let exchange = self.exchange.take();
        let turn = self.turns[self.turns.len() - 1];
        Ok((self.exchange).insert(exchange.map_or_else(|| self.framer.of_exchange(turn), Ok)?))
    }
}

fn call_name(call: &Value) -> Option<&str> {
    call.get("function").unwrap_or(call)["name"].as_str()
}

//! What a template does not show of a chat.

use std::collections::HashSet;

use super::stand_ins::{Label, Shown};
use crate::{
    Message, Notice, Part, Request,
    error::{Error, Result},
};

/// What is wrong with the way that a template writes a message's content.
#[derive(Clone, Copy, Debug)]
enum Flaw {
    NoMessage,
    NoText { part: usize },
    NoTextBesideCalls,
    ListPrinted,
}

#[derive(Debug, Default)]
pub(super) struct Coverage {
    /// With the index of the message, in order.
    flaws: Vec<(usize, Flaw)>,
    notices: Vec<Notice>,
    needed_real_text: bool,
}

impl Coverage {
    /// What follows from the stand-ins that were `given`, and those of them that were `shown`.
    pub fn new(request: &Request, given: &[Label], shown: &Shown, needed_real_text: bool) -> Self {
        let notice = |&label: &Label| match label {
            _ if shown.has(label) => None,
            Label::Tool => Some(Notice::ToolsIgnored),
            Label::Document(_) => Some(Notice::DocumentsIgnored),
            Label::Call { message, .. } => Some(Notice::ToolCallsIgnored { message }),
            Label::Reasoning { message, .. } => Some(Notice::ReasoningIgnored { message }),
            _ => None,
        };
        let mut notices: Vec<_> = given.iter().filter_map(notice).collect();
        notices.sort_by_cached_key(|it| {
            (
                it.clone().message_mut().copied(),
                matches!(it, Notice::ReasoningIgnored { .. }),
            )
        });
        notices.dedup();
        let flaw = |(index, message)| Some((index, flaw(index, message, shown)?));
        let messages = request.messages.iter().enumerate();
        Self {
            flaws: messages.filter_map(flaw).collect(),
            notices,
            needed_real_text,
        }
    }

    /// How bad it is: to lose a text is worse than to print it inside a list.
    pub fn flaws(&self) -> usize {
        let weight = |(_, flaw): &(usize, Flaw)| match flaw {
            Flaw::ListPrinted => 1,
            _ => 2,
        };
        self.flaws.iter().map(weight).sum()
    }

    pub fn flawed_messages(&self) -> HashSet<usize> {
        self.flaws.iter().map(|&(message, _)| message).collect()
    }

    /// Whether all is shown, and would be of any chat of this shape.
    pub fn holds_for_any_text(&self) -> bool {
        self.flaws.is_empty() && self.notices.is_empty() && !self.needed_real_text
    }

    /// Refuses a chat that loses a message or a text.
    pub fn into_notices(mut self, request: &Request) -> Result<Vec<Notice>> {
        for (message, flaw) in self.flaws {
            match flaw {
                Flaw::NoMessage => return Err(left_out("message", request, message, None)),
                Flaw::NoText { part } => {
                    return Err(left_out("text", request, message, Some(part)));
                }
                Flaw::NoTextBesideCalls => self.notices.push(Notice::TextIgnored { message }),
                Flaw::ListPrinted => self.notices.push(Notice::PartsPrinted { message }),
            }
        }
        Ok(self.notices)
    }
}

pub(super) fn left_out(
    what: &'static str,
    request: &Request,
    message: usize,
    part: Option<usize>,
) -> Error {
    let part = part.map_or(String::new(), |part| format!(".content[{part}]"));
    Error::LeftOut {
        what,
        at: format!("messages[{message}]{part}"),
        role: request.messages[message].role.clone(),
    }
}

fn flaw(message: usize, own: &Message, shown: &Shown) -> Option<Flaw> {
    let is_shown = |part| shown.has(Label::Text { message, part });
    let is_lost = |(part, content): &(usize, &Part)| {
        matches!(content, Part::Text(text) if !text.is_empty()) && !is_shown(*part)
    };
    let has_calls = !own.calls().is_empty();
    let shows_something = own.items().next().is_some()
        || has_calls && (own.content.is_empty() || shown.has_calls_of(message))
        || (0..own.content.len().max(1)).any(is_shown);
    match own.content.iter().enumerate().find(is_lost) {
        _ if !shows_something => Some(Flaw::NoMessage),
        Some(_) if has_calls => Some(Flaw::NoTextBesideCalls),
        Some((part, _)) => Some(Flaw::NoText { part }),
        // A template that prints whole messages means to print their parts too.
        None => (shown.has(Label::WholePart { message })
            && !shown.has(Label::WholeMessage { message }))
        .then_some(Flaw::ListPrinted),
    }
}

//! Finds the part of a request that a template fails on or leaves out, by halves.

use text_encoder::Prompt;

use super::{coverage::left_out, view::View};
use crate::{
    Message, Part, Request,
    error::{Error, Result},
    family::Kind,
};

/// Each step of a search renders the chat several times, so a longer one is blamed as a whole.
const MAX_SEARCHED_PARTS: usize = 10_000;

impl View<'_> {
    /// A template that takes the plainest chat is not broken, so its failure is put down to a part
    /// of the request. Any other error stays as it is.
    pub(super) fn blame(&self, error: Error) -> Error {
        let Error::Text(text_encoder::Error::Template { reason }) = error else {
            return error;
        };
        let failure = format!("it fails with {reason:?}");
        let cause = text_encoder::Error::Template { reason };
        let plainest = Request::new([Message::text("user", "text")]);
        if self.fails_on(&plainest) {
            return cause.into();
        }
        let parts = self.request.messages.iter().map(|it| 1 + it.content.len());
        let (at, problem) = match parts.sum::<usize>() > MAX_SEARCHED_PARTS {
            true => ("messages".into(), failure),
            false => {
                (self.odd_content()).unwrap_or_else(|| (self.first_failing(plainest), failure))
            }
        };
        Error::Unrenderable { at, problem, cause }
    }

    /// The first empty message or item that the template cannot take, if it takes text for each.
    fn odd_content(&self) -> Option<(String, String)> {
        let messages = &self.request.messages;
        let blanks = (0..messages.len()).filter(|&index| messages[index].is_blank());
        let items = self.request.item_places();
        let mut odd: Vec<_> = (items.map(|(message, part, _)| (message, Some(part))))
            .chain(blanks.map(|message| (message, None)))
            .collect();
        odd.sort_unstable();
        let fails_with_first = |kept: usize| {
            let mut request = self.request.clone();
            for &(message, part) in &odd[kept..] {
                let content = &mut request.messages[message].content;
                match part {
                    Some(part) => content[part] = Part::text("text"),
                    None => content.push(Part::text("text")),
                }
            }
            self.fails_on(&request)
        };
        if odd.is_empty() || fails_with_first(0) {
            return None;
        }
        let &(message, part) = odd.get(first(odd.len(), |at| fails_with_first(at + 1)))?;
        let role = &messages[message].role;
        Some(match part {
            Some(part) => (
                format!("messages[{message}].content[{part}]"),
                format!(
                    "it is {} in a {role} turn",
                    messages[message].content[part].kind()?.with_article()
                ),
            ),
            None => (
                format!("messages[{message}]"),
                "its content is empty".into(),
            ),
        })
    }

    /// Adds to a `request` that renders: the variables, the tools, then the messages one by one.
    fn first_failing(&self, mut request: Request) -> String {
        request.chat_template_kwargs = self.request.chat_template_kwargs.clone();
        if self.fails_on(&request) {
            "the documents or chat_template_kwargs".into()
        } else if self.fails_on(&Request {
            tools: self.request.tools.clone(),
            ..request
        }) {
            "tools".into()
        } else {
            let messages = &self.request.messages;
            // Some templates need a question to be there.
            let question = messages.iter().position(|it| it.role == "user");
            let fails_up_to = |last: usize| {
                let mut request = self.request.clone();
                request.messages.truncate(last + 1);
                Some(last) >= question && self.fails_on(&request)
            };
            format!("messages[{}]", first(messages.len() - 1, fails_up_to))
        }
    }

    fn fails_on(&self, request: &Request) -> bool {
        let render = || -> Result<_> {
            let (view, _) = View::new(self.processor, self.template, request).settled()?;
            view.prompted()
        };
        matches!(
            render(),
            Err(Error::Text(text_encoder::Error::Template { .. }))
        )
    }

    /// Names the first item of a kind that has no placeholder, in a prompt that has too few.
    pub(super) fn blame_missing(&self, kind: Kind, placeholders: usize) -> Error {
        let places = self.request.item_places().filter(|it| it.2 == kind);
        let places = Vec::from_iter(places.map(|(message, part, _)| (message, part)));
        let found = |prompt: Prompt| {
            let all = self.processor.model.placeholders(&prompt, true);
            kind.count_in(&all)
        };
        let is_missing = |item: usize| {
            let without_later = |(index, message): (usize, &Message)| {
                let mut message = message.clone();
                let mut number = 0..;
                message.content.retain(|part| {
                    let is_earlier = (index, number.next().unwrap_or(0)) <= places[item];
                    is_earlier || matches!(part, Part::Text(_))
                });
                if message.content.is_empty() {
                    message.content.push(Part::text(""));
                }
                self.message(index, &message)
            };
            let messages = self.request.messages.iter().enumerate().map(without_later);
            let prompt = self.render(self.variables(messages.collect()));
            !prompt.is_ok_and(|prompt| found(prompt) > item)
        };
        match places.get(first(places.len(), is_missing)) {
            Some(&(message, part)) => left_out(kind.name(), self.request, message, Some(part)),
            None => Error::placeholders(kind, placeholders, places.len()),
        }
    }
}

/// The first number below `count` from which on `holds` does, or else `count`.
fn first(count: usize, holds: impl Fn(usize) -> bool) -> usize {
    Vec::from_iter(0..count).partition_point(|&number| !holds(number))
}

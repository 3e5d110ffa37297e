//! Finds the assistant's words in a prompt, on any template.
//!
//! The chat is rendered once more with a stand-in for each assistant message. What the template
//! writes between the stand-ins is its frame, and what the real prompt has in their place is the
//! assistant's:
//!
//! ```text
//! probe  <|im_start|>assistant\n<think>\n\n</think>\n\n[stand-in]<|im_end|>\n
//! real   <|im_start|>assistant\n<think>\nHm.\n</think>\n\nA cat.<|im_end|>\n
//!                                        └────── words ────────┘└ closer ┘
//! ```

use std::ops::Range;

use text_encoder::Prompt;

use super::{Chat, view::View};
use crate::{
    Message, Notice, Part,
    error::{Error, Result},
};

/// The bytes of a prompt that a model is to learn.
#[derive(Debug, Default)]
pub(crate) struct Targets {
    /// In the order of their starts.
    pub ranges: Vec<Range<usize>>,
    pub notices: Vec<Notice>,
}

/// What the template writes from the end of the assistant's words through the closing token.
struct Closing {
    lead: String,
    token: String,
}

impl Chat<'_> {
    pub fn targets(&self) -> Result<Targets> {
        self.view.targets(&self.prompt)
    }
}

impl View<'_> {
    fn targets(&self, prompt: &Prompt) -> Result<Targets> {
        let messages = &self.request.messages;
        let turns: Vec<_> = (0..messages.len())
            .filter(|&index| messages[index].is_assistant())
            .collect();
        let &last = turns.last().ok_or(Error::NothingToLearn)?;
        let uncut = self
            .request
            .continue_final_message
            .then(|| self.render(self.variables(self.messages())))
            .transpose()?;
        let prompt = uncut.as_ref().unwrap_or(prompt);

        let frame = self.frame(prompt, messages, self.add_generation_prompt)?;
        // Only a chat that ends with the turn tells a closing token from the next turn's opening one.
        let ending = match last + 1 == messages.len() && !self.add_generation_prompt {
            true => frame.last().cloned(),
            false => self.frame(prompt, &messages[..=last], false)?.pop(),
        };
        let closing = ending.and_then(|ending| self.closing(&ending));
        let marked = self.marked_ranges(prompt)?;
        if let (Some(ranges), None) = (&marked, &closing) {
            let mut ranges = ranges.clone();
            ranges.sort_unstable_by_key(|range| range.start);
            let unclosed = |message| Notice::NoClosingToken { message };
            let notices = turns.into_iter().map(unclosed).collect();
            return Ok(Targets { ranges, notices });
        }

        let (mut targets, mut at) = (Targets::default(), 0);
        for (number, &message) in turns.iter().enumerate() {
            let lost = || Error::TurnNotFound { message };
            if frame.len() != turns.len() + 1 {
                return Err(lost());
            }
            let (before, after) = (&frame[number], &frame[number + 1]);
            let shared = common_prefix(&prompt.text()[at..], before);
            if self.closing(&before[shared..]).is_some() {
                return Err(lost());
            }
            let start = at + shared;
            let closing = closing.as_ref().filter(|c| {
                after
                    .strip_prefix(&c.lead)
                    .is_some_and(|a| a.starts_with(&c.token))
            });
            at = end_of_words(
                prompt,
                start,
                &messages[message],
                after,
                closing,
                message == last,
            )
            .ok_or_else(lost)?;
            if marked.is_none() {
                targets.ranges.push(start..at);
            }
            match closing {
                Some(Closing { lead, token }) => targets
                    .ranges
                    .push(at + lead.len()..at + lead.len() + token.len()),
                None => targets.notices.push(Notice::NoClosingToken { message }),
            }
        }
        targets.ranges.extend(marked.into_iter().flatten());
        targets.ranges.sort_unstable_by_key(|range| range.start);
        Ok(targets)
    }

    /// What the template writes before, between and after the assistant's messages.
    fn frame(
        &self,
        prompt: &Prompt,
        messages: &[Message],
        add_generation_prompt: bool,
    ) -> Result<Vec<String>> {
        let mut tag = String::from("@turn@");
        while prompt.text().contains(&tag) {
            tag = format!("@{}{}", prompt.text().len(), tag.repeat(2));
        }
        let (open, close) = (format!("({tag}"), format!("{tag})"));
        let probe = |(index, message): (usize, &Message)| {
            if !message.is_assistant() {
                return self.message(index, message);
            }
            // Its images stay, since a template may number them.
            let images: Vec<_> = message.images().cloned().map(Part::Image).collect();
            let parts = match images.is_empty() {
                true => vec![Part::text(format!("{open}{close}"))],
                false => [vec![Part::text(&open)], images, vec![Part::text(&close)]].concat(),
            };
            self.message(index, &Message::new(&message.role, parts))
        };
        let mut variables = self.variables(messages.iter().enumerate().map(probe).collect());
        variables["add_generation_prompt"] = add_generation_prompt.into();
        let probe = self.render(variables)?;
        let pieces = probe
            .text()
            .split(&open)
            .map(|piece| piece.split_once(&close).map_or(piece, |(_, after)| after));
        Ok(pieces.map(String::from).collect())
    }

    /// `text` through its first special token, if it has one.
    fn closing(&self, text: &str) -> Option<Closing> {
        let tokens = self
            .processor
            .tokenizer()
            .special_tokens()
            .filter(|(token, _)| token.len() <= text.len());
        let found = tokens.filter_map(|(token, _)| Some((text.find(token)?, token)));
        let (at, token) = found.min_by_key(|&(at, token)| (at, std::cmp::Reverse(token.len())))?;
        Some(Closing {
            lead: text[..at].into(),
            token: token.into(),
        })
    }

    /// The `{% generation %}` blocks, if the template has them and marking them changes nothing.
    fn marked_ranges(&self, prompt: &Prompt) -> Result<Option<Vec<Range<usize>>>> {
        if !self.template.compiled.has_generation_blocks() {
            return Ok(None);
        }
        let marked = self.render_marking(self.variables(self.messages()), true)?;
        Ok((marked.text() == prompt.text()).then(|| marked.generated().into()))
    }
}

/// Where the words that begin at `start` end, given the frame that comes `after` them.
fn end_of_words(
    prompt: &Prompt,
    start: usize,
    message: &Message,
    after: &str,
    closing: Option<&Closing>,
    is_last: bool,
) -> Option<usize> {
    let text = prompt.text();
    if is_last && let Some(words) = text[start..].strip_suffix(after) {
        return Some(start + words.len());
    }
    // The message may quote the frame, so the search starts beyond what is plainly its own text.
    let from = message.texts().fold(start, |at, own| {
        text[at..]
            .trim_start()
            .strip_prefix(own.trim())
            .filter(|_| !own.trim().is_empty())
            .map_or(at, |rest| text.len() - rest.len())
    });
    match closing {
        Some(Closing { lead, token }) => {
            let candidates = text[from..]
                .match_indices(token.as_str())
                .map(|(at, _)| from + at);
            let at = candidates
                .into_iter()
                .find(|&at| prompt.has_token_at(token, at))?;
            text[..at]
                .strip_suffix(lead.as_str())
                .map(str::len)
                .filter(|&end| end >= start)
        }
        None => text[from..].find(after).map(|at| from + at),
    }
}

/// The number of bytes that two texts start with in common, in whole characters.
fn common_prefix(one: &str, other: &str) -> usize {
    one.chars()
        .zip(other.chars())
        .take_while(|(a, b)| a == b)
        .map(|(c, _)| c.len_utf8())
        .sum()
}

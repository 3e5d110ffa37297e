//! The bytes of a prompt that a model is to learn: the assistant's words and closing tokens.

use std::ops::Range;

use text_encoder::Prompt;

use super::{
    Chat,
    coverage::left_out,
    turns::{Finder, Turn},
};
use crate::{
    Message, Notice,
    error::{Error, Result},
};

#[derive(Debug, Default)]
pub(crate) struct Targets {
    /// In the order of their starts.
    pub ranges: Vec<Range<usize>>,
    pub notices: Vec<Notice>,
}

impl Chat<'_> {
    pub fn targets(&self) -> Result<Targets> {
        let (view, messages) = (&self.view, &self.view.request.messages);
        self.check_learnable()?;
        let turns = Vec::from_iter((0..messages.len()).filter(|&it| messages[it].is_assistant()));
        let learnt = turns.iter().filter(|&&it| view.is_learnt(it)).count();
        if learnt == 0 {
            return Err(Error::NothingToLearn);
        }
        let whole = || view.render(view.variables(view.messages()));
        let uncut = view
            .request
            .continue_final_message
            .then(whole)
            .transpose()?;
        let prompt = uncut.as_ref().unwrap_or(&self.prompt);

        let (mut finder, mut marked) = (
            Finder::new(view, prompt, &turns)?,
            self.marked_ranges(prompt)?,
        );
        let unclosed = |&message: &usize| Notice::NoClosingToken { message };
        let mut targets = Targets::default();
        if marked.is_some() && !finder.has_closer() && learnt == turns.len() {
            targets.notices.extend(turns.iter().map(unclosed));
        } else {
            let found = finder.find_all()?;
            let numbered = found.iter().zip(&turns).enumerate();
            for (number, (turn, &message)) in numbered.filter(|it| view.is_learnt(*it.1.1)) {
                let mut notices = Vec::from_iter(turn.closer.is_none().then(|| unclosed(&message)));
                if marked.is_none() {
                    let next = found
                        .get(number + 1)
                        .map_or(prompt.text().len(), |it| it.words.start);
                    let [words, gap] =
                        [turn.words.clone(), turn.words.end..next].map(|it| &prompt.text()[it]);
                    let is_apart = stands_apart(&messages[message], words, gap);
                    notices.extend(is_apart.then_some(Notice::TextNotLearnt { message }));
                    targets.ranges.push(turn.words.clone());
                }
                targets.notices.extend(notices);
                targets.ranges.extend(turn.closer.clone());
            }
            if let Some(marked) = &mut marked {
                marked.retain(|range| view.is_learnt(turns[owner(&found, range)]));
                trim_after_closers(marked, &targets.ranges, prompt);
            }
        }
        targets.ranges.extend(marked.into_iter().flatten());
        targets.ranges.sort_unstable_by_key(|range| range.start);
        Ok(targets)
    }

    /// A turn without its calls would teach the model to fall silent where it should call.
    fn check_learnable(&self) -> Result<()> {
        let request = self.view.request;
        request.check_learnable()?;
        self.notices.iter().try_for_each(|notice| match *notice {
            Notice::ToolCallsIgnored { message } if self.view.is_learnt(message) => {
                Err(left_out("tool calls", request, message, None))
            }
            _ => Ok(()),
        })
    }

    /// The `{% generation %}` blocks, if the template has them and marking them changes nothing.
    fn marked_ranges(&self, prompt: &Prompt) -> Result<Option<Vec<Range<usize>>>> {
        let view = &self.view;
        if !view.template.compiled.has_generation_blocks() {
            return Ok(None);
        }
        let marked = view.render_marking(view.variables(view.messages()), true)?;
        Ok((marked.text() == prompt.text()).then(|| marked.generated().into()))
    }
}

/// The number of the turn that a marked range is part of: the first that ends after its start.
fn owner(turns: &[Turn], marked: &Range<usize>) -> usize {
    let end = |turn: &Turn| turn.closer.as_ref().unwrap_or(&turn.words).end;
    let earlier = turns.partition_point(|turn| end(turn) <= marked.start);
    earlier.min(turns.len() - 1)
}

/// Markers often take in the line break after a closing token, which no model writes.
fn trim_after_closers(marked: &mut [Range<usize>], closers: &[Range<usize>], prompt: &Prompt) {
    for range in marked {
        let end = range.start + prompt.text()[range.clone()].trim_end().len();
        if closers.binary_search_by_key(&end, |it| it.end).is_ok() {
            range.end = end;
        }
    }
}

/// Whether the text beside a turn's calls is not among its `words`, but in the `gap` after them.
fn stands_apart(message: &Message, words: &str, gap: &str) -> bool {
    let is_apart = |text: &str| !words.contains(text) && gap.contains(text);
    !message.calls().is_empty() && message.texts().map(str::trim).any(is_apart)
}

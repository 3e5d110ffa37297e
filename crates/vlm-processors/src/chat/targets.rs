//! The bytes of a prompt that a model is to learn: the assistant's words and closing tokens.

use std::ops::Range;

use text_encoder::Prompt;

use super::{Chat, turns::Finder};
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
        let turns: Vec<_> = (0..messages.len())
            .filter(|&index| messages[index].is_assistant())
            .collect();
        if turns.is_empty() {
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
        if marked.is_some() && !finder.has_closer() {
            targets.notices.extend(turns.iter().map(unclosed));
        } else {
            let found = finder.find_all()?;
            for (number, (turn, &message)) in found.iter().zip(&turns).enumerate() {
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
            // Markers often take in the line break after a closing token, which no model writes.
            for range in marked.iter_mut().flatten() {
                let end = range.start + prompt.text()[range.clone()].trim_end().len();
                if (targets
                    .ranges
                    .binary_search_by_key(&end, |closer| closer.end))
                .is_ok()
                {
                    range.end = end;
                }
            }
        }
        targets.ranges.extend(marked.into_iter().flatten());
        targets.ranges.sort_unstable_by_key(|range| range.start);
        Ok(targets)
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

/// Whether the text beside a turn's calls is not among its `words`, but in the `gap` after them.
fn stands_apart(message: &Message, words: &str, gap: &str) -> bool {
    let is_apart = |text: &str| !words.contains(text) && gap.contains(text);
    !message.calls().is_empty() && message.texts().map(str::trim).any(is_apart)
}

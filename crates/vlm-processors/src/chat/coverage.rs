//! Checks that the template leaves out no message, text or image.

use std::{collections::HashSet, sync::RwLock};

use serde_json::Value;
use text_encoder::Prompt;

use super::{Chat, part, text_part, with_content};
use crate::{
    Message, Notice, Part,
    error::{Error, Result},
};

/// Stands around the number of a stand-in. Neither a change of case nor JSON alters it.
const FENCE: &str = "@@";

/// The shapes of plain chats that the template is known to cover, as most of a dataset has few.
#[derive(Debug, Default)]
pub(super) struct Covered(RwLock<HashSet<String>>);

impl Covered {
    const MAX_SHAPES: usize = 256;
    const MAX_SHAPE_BYTES: usize = 4096;

    /// Neither call waits for the lock, so a process forked while it was held goes on without it.
    fn contains(&self, shape: &str) -> bool {
        self.0.try_read().is_ok_and(|shapes| shapes.contains(shape))
    }

    fn insert(&self, shape: String) {
        if let Ok(mut shapes) = self.0.try_write()
            && shapes.len() < Self::MAX_SHAPES
            && shape.len() <= Self::MAX_SHAPE_BYTES
        {
            shapes.insert(shape);
        }
    }
}

impl Chat<'_> {
    pub(super) fn check_text(&self) -> Result<Vec<Notice>> {
        let (covered, shape) = (&self.template.covered, self.shape());
        if shape.as_ref().is_some_and(|shape| covered.contains(shape)) {
            return Ok(Vec::new());
        }
        let notices = self.probe_text()?;
        shape.into_iter().for_each(|shape| covered.insert(shape));
        Ok(notices)
    }

    /// All that [`Self::probe_text`] depends on, for a chat of nothing but roles and parts.
    fn shape(&self) -> Option<String> {
        let request = self.request;
        if request.tools.is_some() || !request.chat_template_kwargs.is_empty() {
            return None;
        }
        let mut shape = String::from(if self.add_generation_prompt { "+" } else { "-" });
        for message in &request.messages {
            if !message.fields.is_empty() || message.role.contains('\0') {
                return None;
            }
            shape.extend(["\0", &message.role, "\0"]);
            shape.extend(message.content.iter().map(|part| match part {
                Part::Text(text) if text.is_empty() => 'e',
                Part::Text(_) => 't',
                Part::Image(_) => 'i',
            }));
        }
        Some(shape)
    }

    /// Renders the chat with a numbered stand-in for each text, and looks for the numbers.
    ///
    /// Looking for the texts themselves would not do: a short one turns up by chance, and a
    /// template may rightly replace one, as Granite 4 does with its task tags.
    fn probe_text(&self) -> Result<Vec<Notice>> {
        let messages = &self.request.messages;
        let label = |message: usize, part: usize| format!("{message}.{part}");
        let stand_in =
            |message, part| text_part(&format!("{FENCE}{}{FENCE}", label(message, part)));
        let probe = messages.iter().enumerate().map(|(index, message)| {
            let parts =
                message
                    .content
                    .iter()
                    .enumerate()
                    .map(|(number, original)| match original {
                        Part::Text(_) => stand_in(index, number),
                        image => part(image),
                    });
            with_content(
                message,
                parts.chain(message.content.is_empty().then(|| stand_in(index, 0))),
            )
        });
        let probe = match self.render(probe.collect()) {
            Ok(probe) => probe,
            // The template insists on real content, so it has looked at it.
            Err(Error::Text(text_encoder::Error::Template { .. })) => return Ok(Vec::new()),
            Err(error) => return Err(error),
        };
        let shown: HashSet<_> = probe.text().split(FENCE).collect();
        let shows_name = |item: &Value| {
            let name = item
                .get("function")
                .unwrap_or(item)
                .get("name")
                .and_then(Value::as_str);
            name.is_none_or(|name| probe.text().contains(name))
        };

        let mut notices = Vec::new();
        if self
            .request
            .tools
            .iter()
            .flatten()
            .next()
            .is_some_and(|tool| !shows_name(tool))
        {
            notices.push(Notice::ToolsIgnored);
        }
        for (index, message) in messages.iter().enumerate() {
            let is_shown = |number| shown.contains(label(index, number).as_str());
            let first_call = message
                .fields
                .get("tool_calls")
                .and_then(|calls| calls.get(0));
            let shows_calls = first_call.map(shows_name);
            let has_images = message.images().next().is_some();
            if !has_images
                && shows_calls != Some(true)
                && !(0..message.content.len().max(1)).any(is_shown)
            {
                return Err(left_out("message", message, format!("messages[{index}]")));
            }
            let is_lost = |(number, part): &(usize, &Part)| {
                matches!(part, Part::Text(text) if !text.is_empty()) && !is_shown(*number)
            };
            if let Some((number, _)) = message.content.iter().enumerate().find(is_lost) {
                return Err(left_out(
                    "text",
                    message,
                    format!("messages[{index}].content[{number}]"),
                ));
            }
            if shows_calls == Some(false) {
                notices.push(Notice::ToolCallsIgnored { message: index });
            }
        }
        Ok(notices)
    }

    /// Checks that there is a placeholder for each image, and names the first that has none.
    pub(super) fn check_images(&self, prompt: &Prompt) -> Result<()> {
        let messages = &self.request.messages;
        let (placeholders, images) = (self.placeholders(prompt), self.request.images().count());
        if placeholders >= images {
            return Ok(());
        }
        let places = messages.iter().enumerate().flat_map(|(index, message)| {
            let parts = message.content.iter().enumerate();
            parts
                .filter(|(_, part)| matches!(part, Part::Image(_)))
                .map(move |(number, _)| (index, number))
        });
        let places: Vec<_> = places.enumerate().collect();
        let all_shown_up_to = |&(earlier, last): &(usize, (usize, usize))| {
            let cut = messages.iter().enumerate().map(|(index, message)| {
                let parts = message.content.iter().enumerate();
                let kept = parts.filter(|&(number, part)| {
                    matches!(part, Part::Text(_)) || (index, number) <= last
                });
                let kept: Vec<_> = kept.map(|(_, kept)| part(kept)).collect();
                with_content(
                    message,
                    if kept.is_empty() {
                        vec![text_part("")]
                    } else {
                        kept
                    },
                )
            });
            self.render(cut.collect())
                .is_ok_and(|prompt| self.placeholders(&prompt) > earlier)
        };
        match places.get(places.partition_point(all_shown_up_to)) {
            Some(&(_, (index, number))) => Err(left_out(
                "image",
                &messages[index],
                format!("messages[{index}].content[{number}]"),
            )),
            None => Err(Error::PlaceholderCount {
                placeholders,
                images,
            }),
        }
    }

    fn placeholders(&self, prompt: &Prompt) -> usize {
        let token = self.processor.image_token();
        prompt
            .text()
            .match_indices(token)
            .filter(|&(at, _)| prompt.has_token_at(token, at))
            .count()
    }
}

fn left_out(what: &'static str, message: &Message, at: String) -> Error {
    Error::LeftOut {
        what,
        at,
        role: message.role.clone(),
    }
}

//! A request through the model's chat template.
//!
//! A template is opaque, so what it does with a part of a chat is found out by rendering the chat
//! again with that part replaced.

mod blame;
mod coverage;
mod forms;
mod frame;
mod probe;
mod stand_ins;
mod targets;
mod template;
mod turns;
mod view;

use std::ops::Range;

use text_encoder::Prompt;

pub(crate) use self::template::Templates;
use self::view::View;
use crate::{
    Notice, Processor, Request,
    error::{Error, Result},
    family::Kind,
    request::Form,
};

/// A request as a prompt that is known to hold each of its messages, texts, images and videos.
pub(crate) struct Chat<'a> {
    view: View<'a>,
    pub prompt: Prompt,
    /// The placeholders in the prompt, in order.
    pub placeholders: Vec<(Range<usize>, Kind)>,
    /// What else the template does not show.
    pub notices: Vec<Notice>,
}

impl Processor {
    /// The prompt for a request as text, with one placeholder for each image and video.
    ///
    /// The text no longer knows which special tokens a user typed, so it is for reading, or for
    /// requests that the caller trusts.
    pub fn render(&self, request: &Request) -> Result<String> {
        Ok(self.render_with_notices(request)?.0)
    }

    /// As [`Self::render`], with a notice of each thing that the template does not show.
    pub fn render_with_notices(&self, request: &Request) -> Result<(String, Vec<Notice>)> {
        self.cancel.check()?;
        self.for_request(request)?;
        let chat = Chat::new(self, request)?;
        Ok((chat.prompt.text().into(), chat.notices))
    }
}

impl<'a> Chat<'a> {
    pub fn new(processor: &'a Processor, request: &'a Request) -> Result<Self> {
        processor.model.require_text("a chat")?;
        let template = processor.templates.for_request(request, &processor.model)?;
        check(processor, request)?;
        let given = View::new(processor, template, request);
        let rendered = given.settled().and_then(|(view, coverage)| {
            let (view, prompt) = view.prompted()?;
            Ok((view, prompt, coverage))
        });
        let (view, prompt, coverage) = rendered.map_err(|error| given.blame(error))?;
        let mut notices = coverage.into_notices(request)?;
        notices.extend(request.detail_notices());
        // In a chat without videos, a video token that the caller allows is one like any other.
        let has_videos = request.count(Kind::Video) > 0;
        let placeholders = processor.model.placeholders(&prompt, has_videos);
        for kind in Kind::ALL {
            let found = kind.count_in(&placeholders);
            if found < request.count(kind) {
                return Err(view.blame_missing(kind, found));
            }
        }
        Ok(Self {
            view,
            prompt,
            placeholders,
            notices,
        })
    }
}

/// Refuses what no template could be asked to render.
fn check(processor: &Processor, request: &Request) -> Result<()> {
    if request.messages.is_empty() {
        return Err(Error::request("messages", "is empty"));
    }
    let limits = &processor.options().limits;
    limits.check_request(|kind| request.count(kind), request.text_bytes())?;
    let model = &processor.model;
    if let Some((message, part, kind)) = request
        .item_places()
        .find(|it| model.modality(it.2).is_none())
    {
        return Err(model.not_taken(kind, format!("messages[{message}].content[{part}]")));
    }
    for key in [
        "messages",
        "tools",
        "add_generation_prompt",
        "continue_final_message",
    ] {
        if request.chat_template_kwargs.contains_key(key) {
            let at = format!("chat_template_kwargs.{key}");
            return Err(Error::request(at, "belongs at the top of the request"));
        }
    }
    if request.continue_final_message && request.add_generation_prompt == Some(true) {
        let problem = "cannot go with add_generation_prompt";
        return Err(Error::request("continue_final_message", problem));
    }
    Ok(())
}

impl View<'_> {
    /// The prompt. The forms were chosen with stand-ins in the empty messages, so if the template
    /// cannot do without their content, those that may go as `""` do.
    fn prompted(mut self) -> Result<(Self, Prompt)> {
        let error = match self.prompt() {
            Ok(prompt) => return Ok((self, prompt)),
            Err(error) => error,
        };
        let before = self.forms.clone();
        for (form, message) in self.forms.iter_mut().zip(&self.request.messages) {
            if message.content.is_empty() && (*form == Form::Absent || !message.is_blank()) {
                *form = Form::Text;
            }
        }
        match (self.forms != before).then(|| self.prompt()) {
            Some(Ok(prompt)) => Ok((self, prompt)),
            _ => Err(error),
        }
    }
}

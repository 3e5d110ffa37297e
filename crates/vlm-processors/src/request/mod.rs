//! A chat, as a caller hands it in.

mod allowance;
mod clip;
#[cfg(feature = "image")]
mod dynamic;
mod found;
mod gather;
mod image;
mod learning;
mod media;
mod opened;
mod picture;
mod video;

use std::fmt;

use serde_json::{Map, Value};

pub use self::{
    allowance::Allowance,
    image::{ImagePart, ImageSource},
    media::{LocalMedia, Media, MediaSource, is_web_url},
    video::{VideoMetadata, VideoPart, VideoSource},
};
pub(crate) use self::{
    clip::Clip,
    learning::{Objection, WEIGHTS},
    media::Downloads,
    opened::{Opened, Opener},
    picture::{Contents, Picture},
};
use crate::{Notice, family::Kind};

/// One chat, which becomes one row of a batch.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    /// The messages, oldest first.
    pub messages: Vec<Message>,
    /// Whether the prompt ends by opening an assistant's turn. By default it does, unless the last
    /// message is the assistant's.
    pub add_generation_prompt: Option<bool>,
    /// Ends the prompt inside the last message, for the model to go on with it.
    pub continue_final_message: bool,
    /// JSON schemas of the functions that the model may call.
    pub tools: Option<Vec<Value>>,
    /// Further variables for the template, such as `enable_thinking`.
    pub chat_template_kwargs: Map<String, Value>,
    /// Image and video settings for this request, named as in the model's config, such as
    /// `max_soft_tokens` or `fps`. Each is obeyed or refused by name.
    pub mm_processor_kwargs: Map<String, Value>,
    pub(crate) objection: Option<Objection>,
}

/// One turn of a chat.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Message {
    /// `system`, `user`, `assistant`, `tool`, or whatever else the template knows.
    pub role: String,
    /// Text, images and videos.
    pub content: Vec<Part>,
    /// Whatever else the template may read, such as `tool_calls` or `reasoning_content`.
    pub fields: Map<String, Value>,
    pub(crate) form: Form,
    /// Whether it is of a row's `prompt`, which is never learnt.
    pub(crate) is_context: bool,
}

/// How a message's content is written, which a template can tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Form {
    /// A list of parts.
    #[default]
    Parts,
    /// A string.
    Text,
    /// No `content` at all, as beside tool calls.
    Absent,
}

/// A piece of a message.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Part {
    /// Text, which stays text whatever it holds.
    Text(String),
    /// An image.
    Image(ImagePart),
    /// A video.
    Video(VideoPart),
}

impl Request {
    /// A chat of these messages.
    pub fn new(messages: impl IntoIterator<Item = Message>) -> Self {
        Self {
            messages: messages.into_iter().collect(),
            ..Self::default()
        }
    }

    /// A chat of one message from the user.
    pub fn user(content: impl IntoIterator<Item = Part>) -> Self {
        Self::new([Message::new("user", content)])
    }

    /// The images in order.
    pub fn images(&self) -> impl Iterator<Item = &ImagePart> {
        self.messages.iter().flat_map(Message::images)
    }

    /// A notice for each message that asks for an image in low detail.
    pub(crate) fn detail_notices(&self) -> impl Iterator<Item = Notice> {
        let messages = self.messages.iter().enumerate();
        let asking = messages.filter(|(_, it)| it.images().any(|image| image.is_low_detail));
        asking.map(|(message, _)| Notice::DetailIgnored { message })
    }

    /// The message of each image and video, its place among that message's parts, and its kind.
    pub(crate) fn item_places(&self) -> impl Iterator<Item = (usize, usize, Kind)> {
        (self.messages.iter().enumerate()).flat_map(|(index, message)| {
            let parts = message.content.iter().enumerate();
            parts.filter_map(move |(number, part)| Some((index, number, part.kind()?)))
        })
    }

    /// The images in order, to be changed.
    pub fn images_mut(&mut self) -> impl Iterator<Item = &mut ImagePart> {
        self.parts_mut().filter_map(|part| match part {
            Part::Image(image) => Some(image),
            _ => None,
        })
    }

    /// The videos in order, to be changed.
    pub fn videos_mut(&mut self) -> impl Iterator<Item = &mut VideoPart> {
        self.parts_mut().filter_map(|part| match part {
            Part::Video(video) => Some(video),
            _ => None,
        })
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &Part> {
        self.messages.iter().flat_map(|message| &message.content)
    }

    pub(crate) fn parts_mut(&mut self) -> impl Iterator<Item = &mut Part> {
        (self.messages.iter_mut()).flat_map(|message| &mut message.content)
    }

    pub(crate) fn count(&self, kind: Kind) -> usize {
        self.parts().filter(|it| it.kind() == Some(kind)).count()
    }

    /// The bytes of every string that reaches the template.
    pub(crate) fn text_bytes(&self) -> usize {
        fn of_fields(fields: &Map<String, Value>) -> usize {
            fields
                .iter()
                .map(|(key, value)| key.len() + of_value(value))
                .sum()
        }
        fn of_value(value: &Value) -> usize {
            match value {
                Value::String(text) => text.len(),
                Value::Array(items) => items.iter().map(of_value).sum(),
                Value::Object(fields) => of_fields(fields),
                _ => 1,
            }
        }
        let of_message = |message: &Message| {
            message.role.len()
                + of_fields(&message.fields)
                + message.texts().map(str::len).sum::<usize>()
        };
        self.messages.iter().map(of_message).sum::<usize>()
            + self.tools.iter().flatten().map(of_value).sum::<usize>()
            + of_fields(&self.chat_template_kwargs)
    }
}

impl Message {
    /// A message from `role` whose content is a list of parts.
    pub fn new(role: impl Into<String>, content: impl IntoIterator<Item = Part>) -> Self {
        Self {
            role: role.into(),
            content: content.into_iter().collect(),
            fields: Map::new(),
            form: Form::Parts,
            is_context: false,
        }
    }

    /// A message from `role` whose content is a string.
    pub fn text(role: impl Into<String>, text: impl Into<String>) -> Self {
        let text = Some(text.into()).filter(|text| !text.is_empty());
        Self {
            form: Form::Text,
            ..Self::new(role, text.map(Part::Text))
        }
    }

    /// The calls that it makes.
    pub(crate) fn calls(&self) -> &[Value] {
        let calls = self.fields.get("tool_calls").and_then(Value::as_array);
        calls.map_or(&[], Vec::as_slice)
    }

    /// Whether it has neither content nor calls.
    pub(crate) fn is_blank(&self) -> bool {
        self.content.is_empty() && self.calls().is_empty()
    }

    pub(crate) fn is_assistant(&self) -> bool {
        self.role == "assistant"
    }

    pub(crate) fn texts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.content.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }

    pub(crate) fn images(&self) -> impl Iterator<Item = &ImagePart> {
        self.content.iter().filter_map(|part| match part {
            Part::Image(image) => Some(image),
            _ => None,
        })
    }

    /// Its images and videos.
    pub(crate) fn items(&self) -> impl Iterator<Item = &Part> {
        self.content.iter().filter(|part| part.kind().is_some())
    }
}

impl Part {
    /// A piece of text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    /// An image: a [`Path`](std::path::Path), the bytes of a file, an [`Image`](pixel_ops::Image),
    /// or for planning alone a [`Size`](pixel_ops::Size). With the feature `image`, also that
    /// crate's `DynamicImage` or `RgbImage`.
    pub fn image(source: impl Into<ImageSource>) -> Self {
        Self::Image(ImagePart::new(source))
    }

    /// A video: a [`Path`](std::path::Path), the bytes of a file, or frames collected into a
    /// [`VideoSource`].
    pub fn video(source: impl Into<VideoSource>) -> Self {
        Self::Video(VideoPart::new(source))
    }

    /// `None` for text.
    pub(crate) fn kind(&self) -> Option<Kind> {
        match self {
            Self::Text(_) => None,
            Self::Image(_) => Some(Kind::Image),
            Self::Video(_) => Some(Kind::Video),
        }
    }
}

/// A path or URL out of a request, at a length that suits a message.
fn shortened(name: &str) -> String {
    name.chars().take(300).collect()
}

/// Stands for a file's bytes in `Debug`.
struct Length(usize);

impl fmt::Debug for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.0)
    }
}

/// Writes a variant with one field as `#[derive(Debug)]` would.
fn variant(f: &mut fmt::Formatter<'_>, name: &str, field: impl fmt::Debug) -> fmt::Result {
    f.debug_tuple(name).field(&field).finish()
}

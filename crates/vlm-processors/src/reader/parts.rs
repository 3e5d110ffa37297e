//! The blocks of a message's content, by the names of transformers, OpenAI and Anthropic.

use serde_json::{Value, json};

use super::{
    image::{self, Name},
    input::{Input, Node},
    object::{Field, Object},
    video,
};
use crate::{Message, Part, error::Result};

const NOT_FOR_TEXT: [&str; 7] = [
    "path",
    "url",
    "image",
    "base64",
    "image_url",
    "video",
    "video_url",
];
const UNSUPPORTED: [&str; 3] = ["audio", "audio_url", "input_audio"];

/// Anthropic's blocks hold what the other dialects keep beside the content.
pub(super) enum Block {
    Part(Part),
    Reasoning(String),
    Call(Value),
    /// A message from a tool.
    Result(Message),
}

/// The images and the videos of a request so far.
#[derive(Default)]
pub(super) struct Seen {
    images: usize,
    videos: usize,
}

pub(super) fn block<V: Input>(field: Field<V>, seen: &mut Seen) -> Result<Block> {
    let mut block = field.object()?;
    let kind = block.text("type")?;
    Ok(match kind.as_str() {
        "thinking" => Block::Reasoning(block.text("thinking")?),
        "tool_use" => Block::Call(call(block)?),
        "tool_result" => Block::Result(result(block, seen)?),
        _ => Block::Part(part(&kind, block, seen)?),
    })
}

fn part<V: Input>(kind: &str, mut block: Object<V>, seen: &mut Seen) -> Result<Part> {
    let (part, strays) = match kind {
        "text" | "input_text" | "output_text" | "refusal" => {
            let given = ["text", "refusal", "value"]
                .into_iter()
                .find(|key| block.has(key));
            let text = block.text(given.unwrap_or("text"))?;
            (Part::Text(text), &NOT_FOR_TEXT[..])
        }
        "image" | "image_url" | "input_image" => {
            seen.images += 1;
            let image = image::part(&mut block, Name::Image(seen.images - 1))?;
            (Part::Image(image), &["text", "video", "video_url"][..])
        }
        "video" | "video_url" | "input_video" => {
            seen.videos += 1;
            let video = video::part(&mut block, seen.videos - 1)?;
            (Part::Video(video), &["text", "image", "image_url"][..])
        }
        _ => {
            let why = match UNSUPPORTED.contains(&kind) {
                true => "is not supported",
                false => "is unknown",
            };
            let problem = format!("{kind:?} {why}; a part is text, an image or a video");
            return Err(block.refuse("type", problem));
        }
    };
    for key in strays {
        if let Some(stray) = block.filled(key)? {
            return Err((stray.at).refuse(format!("would be lost in a part of type {kind:?}")));
        }
    }
    Ok(part)
}

fn call<V: Input>(mut block: Object<V>) -> Result<Value> {
    let id = block.take("id")?.map(Field::json).transpose()?;
    let name = block.text("name")?;
    let arguments = block.take("input")?.map_or(Ok(json!({})), Field::json)?;
    let function = json!({"name": name, "arguments": arguments});
    Ok(match id {
        Some(id) => json!({"id": id, "type": "function", "function": function}),
        None => json!({"type": "function", "function": function}),
    })
}

fn result<V: Input>(mut block: Object<V>, seen: &mut Seen) -> Result<Message> {
    let mut message = match block.take("content")? {
        None => Message::text("tool", ""),
        Some(content) if matches!(content.node, Node::Text(_)) => {
            Message::text("tool", content.text()?)
        }
        Some(content) => {
            let mut parts = Vec::new();
            content.each("a string or a list of parts", |field| {
                let mut inner = field.object()?;
                parts.push(part(&inner.text("type")?, inner, seen)?);
                Ok(())
            })?;
            Message::new("tool", parts)
        }
    };
    for (theirs, ours) in [("tool_use_id", "tool_call_id"), ("is_error", "is_error")] {
        let value = block.take(theirs)?.map(Field::json).transpose()?;
        message
            .fields
            .extend(value.map(|value| (ours.into(), value)));
    }
    Ok(message)
}

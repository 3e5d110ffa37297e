//! The keys of a request, which are the columns of a row.

use serde_json::Value;

use super::{
    image,
    input::{Input, Node},
    markers,
    object::{At, Field, Object},
    tools,
    turns::{self, Roles},
};
use crate::{
    ImagePart, Message, Part, Request,
    error::{Error, Result},
};

const TURNS: [&str; 3] = ["messages", "conversations", "conversation"];
const IMAGES: [&str; 2] = ["image", "images"];
const SYSTEM: [&str; 2] = ["system", "system_prompt"];
/// Columns that a model is meant to see, and that a request has no place for.
const UNSUPPORTED: [&str; 6] = ["video", "videos", "audio", "audios", "chosen", "rejected"];

pub(super) fn request<V: Input>(row: V, roles: Roles) -> Result<Request> {
    let row = Field::open(row, At::Root)?;
    // Even an image column that is `null` says that the dataset marks its images.
    let has_image_column = matches!(&row.node, Node::Object(entries)
        if entries.iter().any(|(key, _)| IMAGES.contains(&key.as_str())));
    let mut row = row.object()?;
    refuse_unsupported(&mut row)?;

    let has_messages = row.has("messages");
    let (messages, is_sharegpt) = match row.one_of(&TURNS, beside)? {
        Some((column, turns)) => (turns::messages(turns, roles)?, column != "messages"),
        None if has_messages => (Vec::new(), false),
        None => {
            let problem = "is missing: the row has no messages or conversations";
            return Err(Error::request("messages", problem));
        }
    };
    let tools = |field| tools::schemas(field, is_sharegpt);
    let mut request = Request {
        messages,
        add_generation_prompt: row.flag("add_generation_prompt")?,
        continue_final_message: row.flag("continue_final_message")?.unwrap_or(false),
        tools: row.take("tools")?.map(tools).transpose()?.flatten(),
        chat_template_kwargs: Default::default(),
    };
    if let Some(variables) = row.take("chat_template_kwargs")? {
        request.chat_template_kwargs =
            variables.read("an object", |json| json.as_object().cloned())?;
    }
    if let Some(documents) = row.take("documents")? {
        let documents = Value::from(documents.objects()?);
        (request.chat_template_kwargs).insert("documents".into(), documents);
    }
    if let Some((_, system)) = row.one_of(&SYSTEM, beside)?
        && !request.messages.is_empty()
    {
        add_system(&mut request, system)?;
    }
    if is_sharegpt || has_image_column {
        let column = row.one_of(&IMAGES, beside)?;
        let images = column.map(|(_, entries)| images(entries)).transpose()?;
        markers::place(&mut request, images.unwrap_or_default())?;
    }
    Ok(request)
}

/// Reads images that come without a chat, as those of an `images` column.
pub fn read_images(entries: impl Input) -> Result<Vec<ImagePart>> {
    images(Field::open(entries, At::Key(&At::Root, "images"))?)
}

fn beside(first: &str) -> String {
    format!("is given beside {first}; keep one of them")
}

fn refuse_unsupported<V: Input>(row: &mut Object<V>) -> Result<()> {
    for name in UNSUPPORTED {
        let Some(Field { at, node }) = row.filled(name)? else {
            continue;
        };
        // OpenAI's `audio` chooses the voice of the answer.
        if !matches!(&node, Node::Object(entries) if entries.iter().any(|(key, _)| key == "voice"))
        {
            return Err(at.refuse("is not supported, and would be lost"));
        }
    }
    Ok(())
}

fn add_system<V: Input>(request: &mut Request, column: Field<V>) -> Result<()> {
    let at = column.at;
    let system = match column.node {
        Node::Text(text) => Message::text("system", text),
        // Anthropic's form.
        Node::List(_) => {
            let mut texts = Vec::new();
            column.each("a list", |block| {
                texts.push(Part::Text(block.object()?.text("text")?));
                Ok(())
            })?;
            Message::new("system", texts)
        }
        _ => return Err(column.wrong("a string")),
    };
    let first = request.messages.first();
    match first.filter(|first| first.role == "system") {
        None => request.messages.insert(0, system),
        Some(own) if own.texts().eq(system.texts()) => {}
        Some(_) => return Err(at.refuse("differs from the chat's own system message")),
    }
    Ok(())
}

fn images<V: Input>(column: Field<V>) -> Result<Vec<ImagePart>> {
    fn gather<V: Input>(entry: Field<V>, images: &mut Vec<ImagePart>, depth: u8) -> Result<()> {
        match entry.node {
            Node::List(_) if depth > 0 => entry.each("a list", |it| gather(it, images, depth - 1)),
            _ => image::entry(entry, images.len()).map(|image| images.push(image)),
        }
    }
    let mut images = Vec::new();
    // transformers takes a list of images, and a list of such lists.
    gather(column, &mut images, 2).map(|()| images)
}

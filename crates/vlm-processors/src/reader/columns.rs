//! The keys of a request, which are the columns of a row.

use serde_json::{Map, Value};

use super::{
    forms::{self, beside},
    images::Images,
    input::{Input, Node},
    markers,
    object::{At, Field, Object},
    parts::Seen,
    tools,
    turns::{self, Roles},
    videos::{self, Videos},
};
use crate::{
    Message, Part, Request,
    error::{Error, Result},
    family::Kind,
    request::Objection,
};

const TURNS: [&str; 3] = ["messages", "conversations", "conversation"];
const IMAGES: [&str; 2] = ["image", "images"];
const VIDEOS: [&str; 2] = ["video", "videos"];
const SYSTEM: [&str; 2] = ["system", "system_prompt"];
/// Columns that a model is meant to see, and that a request has no place for.
const UNSUPPORTED: [&str; 4] = ["audio", "audios", "chosen", "rejected"];

pub(super) fn request<V: Input>(row: V, roles: Roles) -> Result<Request> {
    let row = Field::open(row, At::Root)?;
    // Even an image column that is `null` says that the dataset marks its images.
    let has_image_column = matches!(&row.node, Node::Object(entries)
        if entries.iter().any(|(key, _)| IMAGES.contains(&key.as_str())));
    let mut row = row.object()?.without_empty_cells();
    refuse_unsupported(&mut row)?;

    let has_messages = row.has("messages");
    let columns = (!TURNS.iter().any(|name| row.has(name))).then(|| row.describe_keys());
    let (messages, is_sharegpt) = match row.one_of(&TURNS, beside)? {
        Some((column, turns)) => (
            turns::messages(turns, roles, &mut Seen::default())?,
            column != "messages",
        ),
        None => match forms::chat(&mut row, roles)? {
            Some(messages) => (messages, false),
            None if has_messages => (Vec::new(), false),
            None => {
                let columns = columns.as_deref().unwrap_or("its list of turns is empty");
                return Err(Error::request("messages", forms::no_chat(columns)));
            }
        },
    };
    let tools = |field| tools::schemas(field, is_sharegpt);
    let mut request = Request {
        messages,
        add_generation_prompt: row.flag("add_generation_prompt")?,
        continue_final_message: row.flag("continue_final_message")?.unwrap_or(false),
        tools: row.take("tools")?.map(tools).transpose()?.flatten(),
        chat_template_kwargs: keywords(row.take("chat_template_kwargs")?)?,
        mm_processor_kwargs: keywords(row.filled("mm_processor_kwargs")?)?,
        objection: objection(&mut row),
    };
    if let Some(documents) = row.take("documents")? {
        let documents = Value::from(documents.objects()?);
        (request.chat_template_kwargs).insert("documents".into(), documents);
    }
    if let Some((_, system)) = row.one_of(&SYSTEM, beside)?
        && !request.messages.is_empty()
    {
        add_system(&mut request, system)?;
    }
    let images = row
        .one_of(&IMAGES, beside)?
        .map(|(_, column)| Images::of(column));
    let images = Vec::from_iter(images.transpose()?.unwrap_or_default().into_parts());
    if let Some((_, column)) = row.one_of(&VIDEOS, beside)? {
        let videos = Vec::from_iter(Videos::of(column)?.parts());
        // LLaVA's video data marks a video as it does an image.
        let is_marked = |message: &Message| message.texts().any(|it| it.contains(markers::VIDEO));
        let as_image = images.is_empty() && !request.messages.iter().any(is_marked);
        let marker = if as_image {
            markers::IMAGE
        } else {
            markers::VIDEO
        };
        markers::place(&mut request, Kind::Video, marker, videos)?;
    }
    if is_sharegpt || has_image_column {
        markers::place(&mut request, Kind::Image, markers::IMAGE, images)?;
    }
    if request.count(Kind::Video) > 0
        && let Some(metadata) = row.filled("video_metadata")?
    {
        videos::describe(request.videos_mut(), metadata)?;
    }
    Ok(request)
}

/// Whether an object with these keys is a row, and not a message of a bare list.
pub fn is_row(has: impl Fn(&str) -> bool) -> bool {
    TURNS.into_iter().any(&has) || !["role", "from", "content"].into_iter().any(has)
}

fn keywords<V: Input>(field: Option<Field<V>>) -> Result<Map<String, Value>> {
    let read = |field: Field<V>| field.read("an object", |json| json.as_object().cloned());
    field.map_or(Ok(Map::new()), read)
}

/// These columns mean nothing to a prompt, so only labels refuse them, whatever they hold.
fn objection<V: Input>(row: &mut Object<V>) -> Option<Objection> {
    type Test = fn(&Value) -> bool;
    const UNWANTED: &str = "is false: the answer is a bad example, and labels would teach it";
    const REJECTED: &str = "is for preference training, and would be lost";
    let objections: [(_, Test, _); 5] = [
        ("label", is_false, UNWANTED),
        ("kto_tag", is_false, UNWANTED),
        ("rejected_response", has_content, REJECTED),
        ("rejected_messages", has_content, REJECTED),
        (
            "objects",
            has_content,
            "is not supported; write its names and boxes into the text",
        ),
    ];
    objections.into_iter().find_map(|(column, test, problem)| {
        let json = row.take(column).ok()??.json().ok()?;
        test(&json).then_some(Objection { column, problem })
    })
}

/// pandas makes floats of a column of flags that has a gap. A whole 0 is the number of a class.
fn is_false(json: &Value) -> bool {
    json == false || json.is_f64() && json == 0.0
}

/// A table gives every row every column, and every field of that.
fn has_content(json: &Value) -> bool {
    match json {
        Value::Null => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => fields.values().any(has_content),
        Value::Bool(_) | Value::Number(_) => true,
    }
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

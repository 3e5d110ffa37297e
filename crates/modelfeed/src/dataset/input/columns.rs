//! The columns of a row, in the forms that datasets come in.

use serde_json::{Value, json};

use super::{Fields, as_function, markers, must_be, one_or_many, take, turns, unquoted};
use crate::{
    Message, Part, Request,
    dataset::RowError,
    vision::{self, ImagePart, ImageSource},
};

const TURNS: [&str; 3] = ["messages", "conversations", "conversation"];
const IMAGES: [&str; 2] = ["image", "images"];
const SYSTEM: [&str; 2] = ["system", "system_prompt"];
/// Columns that a model is meant to see, and that a request has no place for.
const UNSUPPORTED: [&str; 6] = ["video", "videos", "audio", "audios", "chosen", "rejected"];

/// The request for one row of a dataset: a request as it is, or a row in the LLaVA or ShareGPT form.
///
/// In a row with `conversations`, `image` or `images`, each `<image>` in the text marks the place
/// of the next picture, and takes the newline that sets it off with it. Without markers the
/// pictures open the first user message. In any other row `<image>` stays text.
///
/// ```
/// use modelfeed::{Part, dataset::request_from_row};
///
/// let request = request_from_row(serde_json::json!({
///     "image": "cat.jpg",
///     "conversations": [
///         {"from": "human", "value": "<image>\nWhat is this?"},
///         {"from": "gpt", "value": "A cat."},
///     ],
/// }))?;
/// let question = &request.messages[0];
/// assert_eq!(question.role, "user");
/// assert!(matches!(&question.content[..], [Part::Image(_), Part::Text(text)] if text == "What is this?"));
/// # Ok::<(), modelfeed::dataset::RowError>(())
/// ```
pub fn request_from_row(row: Value) -> Result<Request, RowError> {
    let Value::Object(mut row) = row else {
        return Err(must_be("the row", "an object", &row));
    };
    for name in UNSUPPORTED {
        if take(&mut row, &[name])?.is_some() {
            return Err(RowError::form(name, "is not supported, and would be lost"));
        }
    }
    let (column, turns) = take(&mut row, &TURNS)?
        .ok_or_else(|| RowError::form("the row", "has no messages or conversations"))?;
    let has_markers = column != "messages" || IMAGES.iter().any(|&name| row.contains_key(name));
    let images = images(&mut row)?;
    let system = take(&mut row, &SYSTEM)?;
    if let Some((name, tools)) = take(&mut row, &["tools"])? {
        let tools = one_or_many(unquoted(tools, name)?);
        row.insert(name.into(), tools.into_iter().map(as_function).collect());
    }
    row.insert("messages".into(), turns::messages(column, turns)?);

    let mut request = Request::from_value(row.into())?;
    if let Some((name, text)) = system {
        add_system(&mut request, name, text)?;
    }
    if has_markers {
        markers::place(&mut request, images)?;
    }
    Ok(request)
}

fn add_system(request: &mut Request, column: &str, text: Value) -> Result<(), RowError> {
    let Value::String(text) = text else {
        return Err(must_be(column, "a string", &text));
    };
    let first = request.messages.first();
    match first
        .filter(|first| first.role == "system")
        .map(|first| &first.content[..])
    {
        None => request
            .messages
            .insert(0, Message::new("system", [Part::Text(text)])),
        Some([Part::Text(same)]) if *same == text => {}
        Some(_) => {
            return Err(RowError::form(
                column,
                "differs from the chat's own system message",
            ));
        }
    }
    Ok(())
}

fn images(row: &mut Fields) -> Result<Vec<ImagePart>, RowError> {
    let Some((column, entries)) = take(row, &IMAGES)? else {
        return Ok(Vec::new());
    };
    let is_list = entries.is_array();
    let read = |(index, entry)| {
        image(entry).map_err(|problem| match is_list {
            true => RowError::form(format!("{column}[{index}]"), problem),
            false => RowError::form(column, problem),
        })
    };
    one_or_many(entries)
        .into_iter()
        .enumerate()
        .map(read)
        .collect()
}

/// An entry is read as an image part, so it may be whatever one of those may be.
fn image(entry: Value) -> Result<ImagePart, String> {
    let mut part = match entry {
        // The usual case, which cannot be a `data:` URL, takes the short way.
        Value::String(path) if !path.is_empty() && !path.contains(':') => {
            return Ok(ImagePart::new(ImageSource::Named(path)));
        }
        Value::Object(fields) => fields,
        name => Fields::from_iter([("image".into(), name)]),
    };
    // Hugging Face `datasets` keeps a picture's bytes beside the name that its file once had.
    if let Some(bytes) = part.shift_remove("bytes").filter(|bytes| !bytes.is_null()) {
        part.shift_remove("path");
        part.insert("base64".into(), bytes);
    }
    part.insert("type".into(), "image".into());
    let mut chat = json!({"messages": [{"role": "user", "content": [null]}]});
    chat["messages"][0]["content"][0] = part.into();
    match Request::from_value(chat) {
        Ok(request) => Ok(request.images().next().cloned().expect("it has one part")),
        Err(vision::Error::Request { problem, .. }) => Err(problem),
        Err(other) => Err(other.to_string()),
    }
}

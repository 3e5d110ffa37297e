//! Requests from JSON, in the forms of transformers and of OpenAI.

use std::convert::Infallible;

use data_url::{DataUrl, forgiving_base64};
use serde_json::{Map, Value};

use super::{ImagePart, ImageSource, Message, Part, Request};
use crate::{
    PixelRange,
    error::{Error, Result},
};

const IMAGE_KEYS: [&str; 5] = ["path", "url", "image", "base64", "image_url"];
const UNSUPPORTED_TYPES: [&str; 5] = ["video", "video_url", "audio", "audio_url", "input_audio"];

impl Request {
    /// Reads one request, or an array of them, from text or its UTF-8 bytes.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Vec<Self>> {
        let bytes = json.as_ref();
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let value = serde_json::from_slice(bytes).map_err(Error::Json)?;
        // An owned text makes room for the pictures that are decoded out of it.
        drop(json);
        match value {
            Value::Array(rows) => {
                let count = rows.len();
                let read = |(index, row)| {
                    Self::from_value(row).map_err(|error: Error| error.in_batch(index, count))
                };
                rows.into_iter().enumerate().map(read).collect()
            }
            one => Ok(vec![Self::from_value(one)?]),
        }
    }

    /// Reads one request. Keys that do not concern the prompt, such as `model`, are passed over.
    pub fn from_value(value: Value) -> Result<Self> {
        let mut object = Object::new(value, At::Root)?;
        let messages = object.required("messages", "a list", list)?;
        let mut request = Self {
            messages: messages
                .into_iter()
                .enumerate()
                .map(message)
                .collect::<Result<_>>()?,
            add_generation_prompt: object.optional(
                "add_generation_prompt",
                "true or false",
                flag,
            )?,
            continue_final_message: object
                .optional("continue_final_message", "true or false", flag)?
                .unwrap_or(false),
            tools: object.optional("tools", "a list of objects", objects)?,
            chat_template_kwargs: object
                .optional("chat_template_kwargs", "an object", fields)?
                .unwrap_or_default(),
        };
        if let Some(documents) = object.optional("documents", "a list of objects", objects)? {
            request
                .chat_template_kwargs
                .insert("documents".into(), documents.into());
        }
        Ok(request)
    }
}

fn message((index, value): (usize, Value)) -> Result<Message> {
    let mut object = Object::new(value, At::Message(index))?;
    let role = object.required("role", "a string", text)?;
    let content = match object.fields.shift_remove("content") {
        None => Vec::new(),
        Some(Value::String(text)) => (!text.is_empty())
            .then_some(Part::Text(text))
            .into_iter()
            .collect(),
        Some(Value::Array(parts)) => {
            let read = |(number, value)| part(Object::new(value, At::Part(index, number))?);
            parts
                .into_iter()
                .enumerate()
                .map(read)
                .collect::<Result<_>>()?
        }
        Some(other) => return Err(object.wrong("content", "a string or a list of parts", &other)),
    };
    if let Some(calls) = object.optional("tool_calls", "a list of objects", objects)? {
        let read =
            |(number, call)| tool_call(call, &object.at.key(&format!("tool_calls[{number}]")));
        let calls = calls
            .into_iter()
            .enumerate()
            .map(read)
            .collect::<Result<_>>()?;
        object.fields.insert("tool_calls".into(), calls);
    }
    Ok(Message {
        role,
        content,
        fields: object.fields,
    })
}

/// OpenAI sends a call's arguments as JSON text, and templates expect an object.
fn tool_call(mut call: Value, at: &str) -> Result<Value> {
    let pointer = if call.get("function").is_some() {
        "/function/arguments"
    } else {
        "/arguments"
    };
    if let Some(arguments) = call.pointer_mut(pointer)
        && let Some(text) = arguments.as_str()
    {
        let parsed = serde_json::from_str(if text.trim().is_empty() { "{}" } else { text });
        *arguments = parsed.map_err(|error| {
            Error::request(at, format!("has arguments that are not JSON: {error}"))
        })?;
    }
    Ok(call)
}

fn part(mut object: Object) -> Result<Part> {
    let kind = object.required("type", "a string", text)?;
    let (part, strays) = match kind.as_str() {
        "text" => (
            Part::Text(object.required("text", "a string", text)?),
            &IMAGE_KEYS[..],
        ),
        "image" | "image_url" => (Part::Image(image(&mut object)?), &["text"][..]),
        kind => {
            let why = if UNSUPPORTED_TYPES.contains(&kind) {
                "is not supported"
            } else {
                "is unknown"
            };
            return Err(Error::request(
                object.at.key("type"),
                format!("{kind:?} {why}; a part is text or an image"),
            ));
        }
    };
    // Tables that keep all parts in one column fill the keys of the other kind with "".
    match strays
        .iter()
        .find(|&&key| object.fields.get(key).is_some_and(|value| value != ""))
    {
        Some(key) => Err(Error::request(
            object.at.key(key),
            format!("would be lost in a part of type {kind:?}"),
        )),
        None => Ok(part),
    }
}

fn image(object: &mut Object) -> Result<ImagePart> {
    let mut given = Vec::new();
    for key in IMAGE_KEYS {
        let url = |value: Value| match value {
            Value::Object(mut fields) if key == "image_url" => {
                text(fields.shift_remove("url").unwrap_or_default())
            }
            other => text(other),
        };
        given.extend(
            object
                .optional(key, "a string", url)?
                .filter(|text| !text.is_empty())
                .map(|text| (key, text)),
        );
    }
    let source = match given.pop() {
        None => ImageSource::Absent,
        Some((key, _)) if !given.is_empty() => {
            return Err(Error::request(
                object.at.key(key),
                format!("is a second picture beside {}", given[0].0),
            ));
        }
        Some((key, text)) => {
            source(key, text).map_err(|why| Error::request(object.at.key(key), why))?
        }
    };
    let mut bound = |key| {
        object.optional(key, "a whole number", |value| {
            crate::settings::whole(&value).ok_or(value)
        })
    };
    Ok(ImagePart {
        source,
        pixels: PixelRange {
            min: bound("min_pixels")?,
            max: bound("max_pixels")?,
        },
    })
}

fn source(key: &str, text: String) -> Result<ImageSource, String> {
    let is_data = text
        .get(..5)
        .is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"));
    if !is_data && key != "base64" {
        return Ok(ImageSource::Named(text));
    }
    let mut bytes = Vec::new();
    bytes
        .try_reserve_exact(text.len() / 4 * 3 + 2)
        .map_err(|error| format!("is too large: {error}"))?;
    let keep = |more: &[u8]| {
        bytes.extend_from_slice(more);
        Ok::<_, Infallible>(())
    };
    let decoded = if is_data {
        let url =
            DataUrl::process(&text).map_err(|error| format!("is not a valid data URL: {error}"))?;
        url.decode(keep).map(drop)
    } else {
        let mut decoder = forgiving_base64::Decoder::new(keep);
        decoder
            .feed(text.as_bytes())
            .and_then(|()| decoder.finish())
    };
    decoded.map_err(|error| format!("is not valid base64: {error}"))?;
    drop(text);
    Ok(bytes.into())
}

/// The place of an object in a request.
#[derive(Clone, Copy)]
enum At {
    Root,
    Message(usize),
    Part(usize, usize),
}

impl At {
    fn name(self) -> String {
        match self {
            Self::Root => "the request".into(),
            Self::Message(message) => format!("messages[{message}]"),
            Self::Part(message, part) => format!("messages[{message}].content[{part}]"),
        }
    }

    fn key(self, key: &str) -> String {
        if matches!(self, Self::Root) {
            key.into()
        } else {
            format!("{}.{key}", self.name())
        }
    }
}

/// A JSON object whose keys are taken out one by one. A `null` is the same as no key.
struct Object {
    fields: Map<String, Value>,
    at: At,
}

impl Object {
    fn new(value: Value, at: At) -> Result<Self> {
        let mut fields = fields(value)
            .map_err(|other| Error::request(at.name(), must_be("an object", &other)))?;
        fields.retain(|_, value| !value.is_null());
        Ok(Self { fields, at })
    }

    fn optional<T>(
        &mut self,
        key: &str,
        expected: &str,
        read: impl Fn(Value) -> Read<T>,
    ) -> Result<Option<T>> {
        self.fields
            .shift_remove(key)
            .map(read)
            .transpose()
            .map_err(|other| self.wrong(key, expected, &other))
    }

    fn required<T>(
        &mut self,
        key: &str,
        expected: &str,
        read: impl Fn(Value) -> Read<T>,
    ) -> Result<T> {
        let missing = |at: At| {
            Error::request(
                at.key(key),
                format!("is missing or null; it must be {expected}"),
            )
        };
        self.optional(key, expected, read)?
            .ok_or_else(|| missing(self.at))
    }

    fn wrong(&self, key: &str, expected: &str, found: &Value) -> Error {
        Error::request(self.at.key(key), must_be(expected, found))
    }
}

fn must_be(expected: &str, found: &Value) -> String {
    format!("must be {expected}, not {:.60}", found.to_string())
}

/// The value in the type wanted, or else as it came.
type Read<T> = Result<T, Value>;

fn flag(value: Value) -> Read<bool> {
    value.as_bool().ok_or(value)
}

fn text(value: Value) -> Read<String> {
    if let Value::String(text) = value {
        Ok(text)
    } else {
        Err(value)
    }
}

fn list(value: Value) -> Read<Vec<Value>> {
    if let Value::Array(items) = value {
        Ok(items)
    } else {
        Err(value)
    }
}

fn fields(value: Value) -> Read<Map<String, Value>> {
    if let Value::Object(fields) = value {
        Ok(fields)
    } else {
        Err(value)
    }
}

fn objects(value: Value) -> Read<Vec<Value>> {
    list(value).and_then(|items| {
        if items.iter().all(Value::is_object) {
            Ok(items)
        } else {
            Err(items.into())
        }
    })
}

//! The ways in which a request gives an image.

use std::convert::Infallible;

use data_url::{DataUrl, forgiving_base64};

use super::{
    input::{Input, Node},
    object::{At, Field, Object},
};
use crate::{
    ImagePart, ImageSource, PixelRange,
    error::{Error, Result},
    settings::whole,
};

/// The keys of a part that can hold its image.
pub(super) const KEYS: [&str; 5] = ["path", "url", "image", "base64", "image_url"];

/// An entry of an `images` column. `number` is its place among the images, to refuse it by.
pub(super) fn entry<V: Input>(entry: Field<V>, number: usize) -> Result<ImagePart> {
    match entry.node {
        Node::Object(_) => part(&mut entry.object()?, number),
        _ if entry.node.is_empty() => Ok(ImagePart::new(ImageSource::Absent)),
        _ => source(entry, false, number).map(ImagePart::new),
    }
}

pub(super) fn part<V: Input>(part: &mut Object<V>, number: usize) -> Result<ImagePart> {
    let mut bound = |key| {
        let read = |field: Field<V>| field.read("a whole number", whole);
        part.take(key)?.map(read).transpose()
    };
    let pixels = PixelRange {
        min: bound("min_pixels")?,
        max: bound("max_pixels")?,
    };
    let mut image = located(part, number)?;
    image.is_low_detail |= is_low_detail(part)?;
    Ok(ImagePart { pixels, ..image })
}

fn is_low_detail<V: Input>(object: &mut Object<V>) -> Result<bool> {
    let detail = object.take("detail")?.map(|field| field.node);
    Ok(matches!(detail, Some(Node::Text(level)) if level == "low"))
}

fn located<V: Input>(part: &mut Object<V>, number: usize) -> Result<ImagePart> {
    // Hugging Face `datasets` keeps an image's bytes beside the name that its file once had.
    let is_named = KEYS.iter().any(|key| part.has(key));
    if let Some(bytes) = part.filled("bytes")? {
        let may_be_a_size = is_named && matches!(bytes.node, Node::Other(_));
        match source(bytes, true, number) {
            Err(_) if may_be_a_size => {}
            source => return source.map(ImagePart::new),
        }
    }
    let second = |first: &str| format!("is a second picture beside {first}");
    match part.one_of(&KEYS, second)? {
        Some((key, field)) => either(key, field, number),
        // Beside one of the usual keys, these two are a dataset's notes.
        None => match part.one_of(&["source", "value"], second)? {
            Some((key, field)) if key != "source" || !matches!(field.node, Node::Text(_)) => {
                either(key, field, number)
            }
            _ => Ok(ImagePart::new(ImageSource::Absent)),
        },
    }
}

fn either<V: Input>(key: &str, field: Field<V>, number: usize) -> Result<ImagePart> {
    let Node::Object(_) = field.node else {
        return source(field, key == "base64", number).map(ImagePart::new);
    };
    let mut object = field.object()?;
    Ok(ImagePart {
        is_low_detail: is_low_detail(&mut object)?,
        ..ImagePart::new(nested(key, object, number)?)
    })
}

/// OpenAI's `image_url`, Anthropic's `source`, or an image of Hugging Face `datasets`.
fn nested<V: Input>(key: &str, mut object: Object<V>, number: usize) -> Result<ImageSource> {
    for inner in ["bytes", "data", "url", "path"] {
        if let Some(field) = object.filled(inner)? {
            return source(field, matches!(inner, "bytes" | "data"), number);
        }
    }
    // Tables that keep all parts in one column give every part every key.
    if KEYS.contains(&key) && object.rest()?.values().all(|value| value == "") {
        return Ok(ImageSource::Absent);
    }
    let at = format!("{key} of image [{number}]");
    Err(Error::request(at, "has no url, path, data or bytes"))
}

fn source<V: Input>(field: Field<V>, is_base64: bool, number: usize) -> Result<ImageSource> {
    let in_memory = match field.node {
        Node::Text(text) => return from_text(text, is_base64, field.at),
        Node::Other(ref value) => value.to_image(),
        Node::List(_) | Node::Object(_) => None,
    };
    let image = in_memory.ok_or_else(|| field.wrong("a string"))?;
    image.map_err(|cause| Error::Image {
        name: format!("image [{number}]"),
        cause,
    })
}

fn from_text(text: String, is_base64: bool, at: At) -> Result<ImageSource> {
    let is_data = text
        .get(..5)
        .is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"));
    if !is_data && !is_base64 {
        return Ok(ImageSource::Named(text));
    }
    let mut bytes = Vec::new();
    bytes
        .try_reserve_exact(text.len() / 4 * 3 + 2)
        .map_err(|error| at.refuse(format!("is too large: {error}")))?;
    let keep = |more: &[u8]| {
        bytes.extend_from_slice(more);
        Ok::<_, Infallible>(())
    };
    let decoded = if is_data {
        let url = DataUrl::process(&text)
            .map_err(|error| at.refuse(format!("is not a valid data URL: {error}")))?;
        url.decode(keep).map(drop)
    } else {
        let mut decoder = forgiving_base64::Decoder::new(keep);
        decoder
            .feed(text.as_bytes())
            .and_then(|()| decoder.finish())
    };
    decoded.map_err(|error| at.refuse(format!("is not valid base64: {error}")))?;
    drop(text);
    Ok(bytes.into())
}

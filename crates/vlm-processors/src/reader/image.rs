//! The ways in which a request gives an image.

use std::{convert::Infallible, fmt};

use data_url::{DataUrl, forgiving_base64};

use super::{
    input::{Input, Node},
    object::{At, Field, Object},
    video,
};
use crate::{
    ImagePart, ImageSource, PixelRange,
    error::{Error, Result},
    settings::whole,
};

/// The keys of a part that can hold its image.
pub(super) const KEYS: [&str; 5] = ["path", "url", "image", "base64", "image_url"];

/// What something is refused by.
#[derive(Clone, Copy)]
pub(super) enum Name {
    Image(usize),
    Video(usize),
    /// Of a video, and within it.
    Frame(usize, usize),
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Image(image) => write!(f, "image [{image}]"),
            Self::Video(video) => write!(f, "video [{video}]"),
            Self::Frame(video, frame) => write!(f, "video [{video}]: frame [{frame}]"),
        }
    }
}

/// An entry of an `images` column, or of a list of frames.
pub(super) fn entry<V: Input>(entry: Field<V>, name: Name) -> Result<ImagePart> {
    match entry.node {
        Node::Object(_) => part(&mut entry.object()?, name),
        _ if entry.node.is_empty() => Ok(ImagePart::new(ImageSource::Absent)),
        _ => source(entry, false, name).map(ImagePart::new),
    }
}

pub(super) fn part<V: Input>(part: &mut Object<V>, name: Name) -> Result<ImagePart> {
    let pixels = pixel_range(part)?;
    let mut image = located(part, name)?;
    image.is_low_detail |= is_low_detail(part)?;
    Ok(ImagePart { pixels, ..image })
}

pub(super) fn pixel_range<V: Input>(part: &mut Object<V>) -> Result<PixelRange> {
    Ok(PixelRange {
        min: part.read("min_pixels", "a whole number", whole)?,
        max: part.read("max_pixels", "a whole number", whole)?,
    })
}

fn is_low_detail<V: Input>(object: &mut Object<V>) -> Result<bool> {
    let detail = object.take("detail")?.map(|field| field.node);
    Ok(matches!(detail, Some(Node::Text(level)) if level == "low"))
}

fn located<V: Input>(part: &mut Object<V>, name: Name) -> Result<ImagePart> {
    // Hugging Face `datasets` keeps an image's bytes beside the name that its file once had.
    let is_named = KEYS.iter().any(|key| part.has(key));
    if let Some(bytes) = part.filled("bytes")? {
        let may_be_a_size = is_named && matches!(bytes.node, Node::Other(_));
        match source(bytes, true, name) {
            Err(_) if may_be_a_size => {}
            source => {
                let path = part.take("path").ok().flatten();
                return Ok(ImagePart {
                    former_path: path.and_then(|it| it.text().ok()),
                    ..ImagePart::new(source?)
                });
            }
        }
    }
    let second = |first: &str| format!("is a second image beside {first}");
    match part.one_of(&KEYS, second)? {
        Some((key, field)) => either(key, field, name),
        // Beside one of the usual keys, these two are a dataset's notes.
        None => match part.one_of(&["source", "value"], second)? {
            Some((key, field)) if key != "source" || !matches!(field.node, Node::Text(_)) => {
                either(key, field, name)
            }
            _ => Ok(ImagePart::new(ImageSource::Absent)),
        },
    }
}

fn either<V: Input>(key: &str, field: Field<V>, name: Name) -> Result<ImagePart> {
    let Node::Object(_) = field.node else {
        return source(field, key == "base64", name).map(ImagePart::new);
    };
    let mut object = field.object()?;
    Ok(ImagePart {
        is_low_detail: is_low_detail(&mut object)?,
        ..ImagePart::new(nested(key, object, name)?)
    })
}

/// OpenAI's `image_url`, Anthropic's `source`, or an image of Hugging Face `datasets`.
pub(super) fn nested<V: Input>(
    key: &str,
    mut object: Object<V>,
    name: Name,
) -> Result<ImageSource> {
    for inner in ["bytes", "data", "url", "path"] {
        if let Some(field) = object.filled(inner)? {
            return source(field, matches!(inner, "bytes" | "data"), name);
        }
    }
    // Tables that keep all parts in one column give every part every key.
    if [KEYS, video::KEYS].as_flattened().contains(&key)
        && object.rest()?.values().all(|value| value == "")
    {
        return Ok(ImageSource::Absent);
    }
    let at = format!("{key} of {name}");
    Err(Error::request(at, "has no url, path, data or bytes"))
}

pub(super) fn source<V: Input>(
    field: Field<V>,
    is_base64: bool,
    name: Name,
) -> Result<ImageSource> {
    let in_memory = match field.node {
        Node::Text(text) if V::is_file(&text) => return Ok(text.into_bytes().into()),
        Node::Text(text) => return from_text(text, is_base64, field.at),
        Node::Other(ref value) => value.to_image(),
        Node::List(_) | Node::Object(_) => None,
    };
    let image = in_memory.ok_or_else(|| field.wrong("a string"))?;
    image.map_err(|cause| match name {
        Name::Image(_) => Error::Image {
            name: name.to_string(),
            cause,
        },
        _ => Error::Video {
            name: name.to_string(),
            cause: cause.into(),
        },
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

//! Puts a row's pictures where its text marks their places.

use std::mem;

use crate::{
    Part, Request,
    dataset::RowError,
    vision::{ImagePart, ImageSource},
};

const MARKER: &str = "<image>";

/// A place is a marker, or an image part that names no picture, as TRL's datasets have.
pub(super) fn place(request: &mut Request, images: Vec<ImagePart>) -> Result<(), RowError> {
    for message in &mut request.messages {
        for part in mem::take(&mut message.content) {
            match part {
                Part::Text(text) if text.contains(MARKER) => split(&text, &mut message.content),
                other => message.content.push(other),
            }
        }
    }
    let is_place = |part: &ImagePart| matches!(part.source, ImageSource::Absent);
    let markers = request.images().filter(|part| is_place(part)).count();
    if markers == images.len() {
        for (place, image) in request
            .images_mut()
            .filter(|part| is_place(part))
            .zip(images)
        {
            place.source = image.source;
            place.pixels.min = place.pixels.min.or(image.pixels.min);
            place.pixels.max = place.pixels.max.or(image.pixels.max);
        }
        return Ok(());
    }
    let is_unmarked = request.images().next().is_none();
    match request
        .messages
        .iter_mut()
        .find(|message| message.role == "user")
    {
        Some(first) if is_unmarked => {
            first
                .content
                .splice(..0, images.into_iter().map(Part::Image));
            Ok(())
        }
        _ => Err(RowError::MarkerCount {
            markers,
            images: images.len(),
        }),
    }
}

/// LLaVA's data sets a marker off by a newline: after it, or before it at the end of a text. What
/// stands between a picture and the words is the template's business, so that newline goes.
fn split(text: &str, parts: &mut Vec<Part>) {
    let mut pieces: Vec<_> = text.split(MARKER).collect();
    for piece in &mut pieces[1..] {
        *piece = piece
            .strip_prefix("\r\n")
            .or(piece.strip_prefix('\n'))
            .unwrap_or(piece);
    }
    if let [earlier @ .., ""] = &mut pieces[..]
        && let Some(last) = earlier.iter_mut().rfind(|piece| !piece.is_empty())
    {
        *last = last
            .strip_suffix("\r\n")
            .or(last.strip_suffix('\n'))
            .unwrap_or(last);
    }
    for (index, piece) in pieces.into_iter().enumerate() {
        parts.extend((index > 0).then(|| Part::image(ImageSource::Absent)));
        parts.extend((!piece.is_empty()).then(|| Part::text(piece)));
    }
}

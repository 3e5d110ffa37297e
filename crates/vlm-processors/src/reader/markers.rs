//! Puts the images of a row's column where its text marks their places.

use std::mem;

use crate::{
    ImagePart, ImageSource, Part, Request,
    error::{Error, Result},
    request::Form,
};

const MARKER: &str = "<image>";

/// A place is a marker, or an image part that names no image, as TRL's datasets have.
pub(super) fn place(request: &mut Request, images: Vec<ImagePart>) -> Result<()> {
    let is_place = |part: &ImagePart| matches!(part.source, ImageSource::Absent);
    let places = |request: &Request| request.images().filter(|part| is_place(part)).count();
    if repeats(request, &images) {
        return Ok(());
    }
    // Where the parts account for the whole column, a marker is something that a user typed.
    if images.is_empty() || places(request) != images.len() {
        markers_to_places(request);
    }
    let markers = places(request);
    if markers == images.len() {
        let places = request.images_mut().filter(|part| is_place(part));
        for (place, image) in places.zip(images) {
            (place.source, place.pixels) = (image.source, place.pixels.or(image.pixels));
            place.is_low_detail |= image.is_low_detail;
        }
        return Ok(());
    }
    let is_unmarked = request.images().next().is_none();
    match (request.messages.iter_mut()).find(|message| message.role == "user") {
        Some(first) if is_unmarked => {
            (first.content).splice(..0, images.into_iter().map(Part::Image));
            first.form = Form::Parts;
            Ok(())
        }
        _ => Err(Error::MarkerCount {
            markers,
            images: images.len(),
        }),
    }
}

/// Whether the column only lists again the images that the parts have.
fn repeats(request: &Request, images: &[ImagePart]) -> bool {
    let is_same = |(own, listed): (&ImagePart, &ImagePart)| match (&own.source, &listed.source) {
        (ImageSource::Named(own), ImageSource::Named(listed)) => own == listed,
        (ImageSource::Encoded(own), ImageSource::Encoded(listed)) => own == listed,
        (ImageSource::Decoded(own), ImageSource::Decoded(listed)) => own == listed,
        (ImageSource::Size(own), ImageSource::Size(listed)) => own == listed,
        _ => false,
    };
    !images.is_empty()
        && request.images().count() == images.len()
        && request.images().zip(images).all(is_same)
}

fn markers_to_places(request: &mut Request) {
    for message in &mut request.messages {
        for part in mem::take(&mut message.content) {
            match part {
                Part::Text(text) if text.contains(MARKER) => {
                    split(&text, &mut message.content);
                    message.form = Form::Parts;
                }
                other => message.content.push(other),
            }
        }
    }
}

/// LLaVA's data sets a marker off by a newline: after it, or before it at the end of a text. What
/// stands between an image and the words is the template's business, so that newline goes.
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

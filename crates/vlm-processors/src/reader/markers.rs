//! Puts the images or videos of a row's column where its text marks their places.

use std::mem;

use crate::{
    ImagePart, ImageSource, Part, Request, VideoPart, VideoSource,
    error::{Error, Result},
    family::Kind,
    request::Form,
};

pub(super) const IMAGE: &str = "<image>";
pub(super) const VIDEO: &str = "<video>";

/// A place is a `marker`, or a part of this kind that names nothing, as TRL's datasets have.
pub(super) fn place(
    request: &mut Request,
    kind: Kind,
    marker: &str,
    column: Vec<Part>,
) -> Result<()> {
    let is_place = |part: &Part| part.kind() == Some(kind) && is_absent(part);
    let places = |request: &Request| request.parts().filter(|part| is_place(part)).count();
    take_listed_bytes(request, &column);
    if repeats(request, kind, &column) {
        return Ok(());
    }
    // Where the parts account for the whole column, a marker is something that a user typed.
    if column.is_empty() || places(request) != column.len() {
        markers_to_places(request, kind, marker);
    }
    let (markers, listed) = (places(request), column.len());
    if markers == listed {
        let places = request.parts_mut().filter(|part| is_place(part));
        places
            .zip(column)
            .for_each(|(place, entry)| fill(place, entry));
        return Ok(());
    }
    let is_unmarked = request.count(kind) == 0;
    match (
        request.messages.iter_mut().find(|it| it.role == "user"),
        kind,
    ) {
        (Some(first), _) if is_unmarked => {
            first.content.splice(..0, column);
            first.form = Form::Parts;
            Ok(())
        }
        (_, Kind::Image) => Err(Error::MarkerCount {
            markers,
            images: listed,
        }),
        (_, Kind::Video) => Err(Error::request(
            "videos",
            format!(
                "has {listed} entries but {markers} video parts or {marker} markers stand for one; \
 the frames of one video go in an inner list"
            ),
        )),
    }
}

fn is_absent(part: &Part) -> bool {
    match part {
        Part::Image(image) => matches!(image.source, ImageSource::Absent),
        Part::Video(video) => matches!(video.source, VideoSource::Absent),
        Part::Text(_) => false,
    }
}

/// The settings of the place win over those of the entry.
fn fill(place: &mut Part, entry: Part) {
    match (place, entry) {
        (Part::Image(place), Part::Image(image)) => {
            (place.source, place.pixels) = (image.source, place.pixels.or(image.pixels));
            place.is_low_detail |= image.is_low_detail;
        }
        (Part::Video(place), Part::Video(video)) => {
            (place.source, place.pixels) = (video.source, place.pixels.or(video.pixels));
            place.sampling = place.sampling.or(video.sampling);
            place.unread.extend(video.unread);
            if place.metadata == Default::default() {
                place.metadata = video.metadata;
            }
        }
        _ => {}
    }
}

/// A part may name the file whose bytes the column has.
fn take_listed_bytes(request: &mut Request, column: &[Part]) {
    for (own, listed) in request.images_mut().zip(column) {
        if let (ImageSource::Named(name), Part::Image(listed)) = (&own.source, listed)
            && listed.former_path.as_ref() == Some(name)
        {
            own.source = listed.source.clone();
        }
    }
}

/// Whether the column only lists again what the parts have.
fn repeats(request: &Request, kind: Kind, column: &[Part]) -> bool {
    let is_same = |pair: (&Part, &Part)| match pair {
        (Part::Image(own), Part::Image(listed)) => is_same_image(&own.source, &listed.source),
        (Part::Video(own), Part::Video(listed)) => is_same_video(&own.source, &listed.source),
        _ => false,
    };
    let own = request.parts().filter(|part| part.kind() == Some(kind));
    !column.is_empty() && request.count(kind) == column.len() && own.zip(column).all(is_same)
}

fn is_same_image(own: &ImageSource, listed: &ImageSource) -> bool {
    match (own, listed) {
        (ImageSource::Named(own), ImageSource::Named(listed)) => own == listed,
        (ImageSource::Encoded(own), ImageSource::Encoded(listed)) => own == listed,
        (ImageSource::Decoded(own), ImageSource::Decoded(listed)) => own == listed,
        (ImageSource::Size(own), ImageSource::Size(listed)) => own == listed,
        _ => false,
    }
}

fn is_same_video(own: &VideoSource, listed: &VideoSource) -> bool {
    match (own, listed) {
        (VideoSource::Named(own), VideoSource::Named(listed)) => own == listed,
        (VideoSource::Encoded(own), VideoSource::Encoded(listed)) => own == listed,
        (VideoSource::Frames(own), VideoSource::Frames(listed)) => {
            own.len() == listed.len() && own.iter().zip(&**listed).all(|(a, b)| is_same_image(a, b))
        }
        _ => false,
    }
}

fn markers_to_places(request: &mut Request, kind: Kind, marker: &str) {
    let place = match kind {
        Kind::Image => Part::Image(ImagePart::new(ImageSource::Absent)),
        Kind::Video => Part::Video(VideoPart::new(VideoSource::Absent)),
    };
    for message in &mut request.messages {
        for part in mem::take(&mut message.content) {
            match part {
                Part::Text(text) if text.contains(marker) => {
                    for (index, piece) in split(&text, marker).into_iter().enumerate() {
                        message.content.extend((index > 0).then(|| place.clone()));
                        message
                            .content
                            .extend((!piece.is_empty()).then(|| Part::text(piece)));
                    }
                    message.form = Form::Parts;
                }
                other => message.content.push(other),
            }
        }
    }
}

/// LLaVA's data sets a marker off by a newline: after it, or before it at the end of a text. What
/// stands between an image and the words is the template's business, so that newline goes.
fn split<'a>(text: &'a str, marker: &str) -> Vec<&'a str> {
    let mut pieces: Vec<_> = text.split(marker).collect();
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
    pieces
}

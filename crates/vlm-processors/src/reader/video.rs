//! The ways in which a request gives a video.

use serde_json::Value;

use super::{
    image::{self, Name},
    input::{Input, Node},
    object::{Field, Object},
};
use crate::{
    ImageSource, Sampling, VideoMetadata, VideoPart, VideoSource, error::Result, settings::whole,
};

/// The keys of a part that can hold its video.
pub(super) const KEYS: [&str; 5] = ["video", "video_url", "path", "url", "base64"];
/// What qwen-vl-utils reads on a part, and transformers passes over.
const UNREAD: [&str; 8] = [
    "video_start",
    "video_end",
    "total_pixels",
    "resized_width",
    "resized_height",
    "min_frames",
    "max_frames",
    "sample_fps",
];

/// `number` is its place among the videos, to refuse it by.
pub(super) fn part<V: Input>(part: &mut Object<V>, number: usize) -> Result<VideoPart> {
    let count = |value: &Value| whole(value)?.try_into().ok();
    let num_frames = part.one_of(&["num_frames", "nframes"], |first| {
        format!("repeats {first}")
    })?;
    let sampling = Sampling {
        num_frames: (num_frames.map(|(_, it)| it.read("a whole number", count))).transpose()?,
        fps: part.read("fps", "a number", Value::as_f64)?,
    };
    let metadata = part.take("video_metadata")?.map(metadata).transpose()?;
    Ok(VideoPart {
        sampling,
        pixels: image::pixel_range(part)?,
        metadata: metadata.unwrap_or_default(),
        unread: UNREAD.into_iter().filter(|key| part.has(key)).collect(),
        source: located(part, number)?,
    })
}

fn located<V: Input>(part: &mut Object<V>, number: usize) -> Result<VideoSource> {
    let name = Name::Video(number);
    if let Some(bytes) = part.filled("bytes")? {
        return image::source(bytes, true, name).map(of_one);
    }
    let second = |first: &str| format!("is a second video beside {first}");
    let Some((key, field)) = part.one_of(&KEYS, second)? else {
        return Ok(VideoSource::Absent);
    };
    match field.node {
        Node::List(_) => frames(field, number),
        Node::Object(_) => image::nested(key, field.object()?, name).map(of_one),
        _ => image::source(field, key == "base64", name).map(of_one),
    }
}

pub(super) fn frames<V: Input>(list: Field<V>, video: usize) -> Result<VideoSource> {
    let mut frames = Vec::new();
    list.each("a list", |frame| {
        frames.push(image::entry(frame, Name::Frame(video, frames.len()))?.source);
        Ok(())
    })?;
    Ok(frames.into_iter().collect())
}

/// A name or bytes are a video file, and pixels are a video of one frame.
pub(super) fn of_one(source: ImageSource) -> VideoSource {
    match source {
        ImageSource::Named(name) => VideoSource::Named(name),
        ImageSource::Encoded(bytes) => VideoSource::Encoded(bytes),
        ImageSource::Absent => VideoSource::Absent,
        frame => [frame].into_iter().collect(),
    }
}

/// transformers' `VideoMetadata`, whose other keys say nothing that the frames do not.
pub(super) fn metadata<V: Input>(field: Field<V>) -> Result<VideoMetadata> {
    let mut object = field.object()?;
    let index = |value: &Value| usize::try_from(whole(value)?).ok();
    let indices = |list: &Value| list.as_array()?.iter().map(index).collect();
    Ok(VideoMetadata {
        fps: object.read("fps", "a number", Value::as_f64)?,
        duration: object.read("duration", "a number", Value::as_f64)?,
        total_num_frames: object.read("total_num_frames", "a whole number", index)?,
        frames_indices: object.read("frames_indices", "a list of whole numbers", indices)?,
    })
}

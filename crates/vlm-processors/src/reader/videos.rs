//! Videos, and their metadata, that are listed apart from the text.

use super::{
    image::{self, Name},
    input::{Input, Node},
    object::{At, Field},
    video,
};
use crate::{
    Part, Request, VideoMetadata, VideoPart, VideoSource,
    error::{Error, Result},
};

/// One video or a list of them. A list of pixels in memory, such as an array, is one video.
#[derive(Debug, Default)]
pub struct Videos(pub(crate) Vec<VideoPart>);

impl Videos {
    /// Reads those that come with finished prompts. As in transformers there may be a list for
    /// each prompt, so image files are frames only in a list within that.
    pub fn read(entries: impl Input) -> Result<Self> {
        let mut videos = Self::default();
        videos.add(Field::open(entries, At::Key(&At::Root, "videos"))?, 2)?;
        Ok(videos)
    }

    /// Reads a row's column, in which an inner list holds the frames of one video.
    pub(super) fn of<V: Input>(column: Field<V>) -> Result<Self> {
        let mut videos = Self::default();
        videos.add(column, 1).map(|()| videos)
    }

    /// A list holds videos for so many more `levels`, and then frames.
    fn add<V: Input>(&mut self, field: Field<V>, levels: usize) -> Result<()> {
        let number = self.0.len();
        let source = match field.node {
            Node::Object(_) => {
                self.0.push(video::part(&mut field.object()?, number)?);
                return Ok(());
            }
            Node::List(_) if levels > 0 => return self.add_each(field, levels - 1),
            _ if field.node.is_empty() => VideoSource::Absent,
            Node::List(_) => video::frames(field, number)?,
            _ => video::of_one(image::source(field, false, Name::Video(number))?),
        };
        self.0.push(VideoPart::new(source));
        Ok(())
    }

    fn add_each<V: Input>(&mut self, list: Field<V>, levels: usize) -> Result<()> {
        let (first, mut are_bare) = (self.0.len(), true);
        list.each("a list", |entry| {
            are_bare &= matches!(entry.node, Node::Other(_));
            self.add(entry, levels)
        })?;
        let frame = |video: &VideoPart| match &video.source {
            VideoSource::Frames(only) if are_bare => only.first().cloned(),
            _ => None,
        };
        if let Some(frames @ [_, ..]) = self.0.get(first..)
            && let Some(whole) = frames.iter().map(frame).collect::<Option<VideoSource>>()
        {
            self.0.splice(first.., [VideoPart::new(whole)]);
        }
        Ok(())
    }

    /// Gives them the `video_metadata` of a call.
    pub fn describe(&mut self, metadata: impl Input) -> Result<()> {
        describe(self.0.iter_mut(), open(metadata)?)
    }

    /// The same for the videos in the chats of a batch.
    pub fn describe_in(requests: &mut [Request], metadata: impl Input) -> Result<()> {
        describe(
            requests.iter_mut().flat_map(Request::videos_mut),
            open(metadata)?,
        )
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = Part> {
        self.0.iter().cloned().map(Part::Video)
    }
}

fn open<V: Input>(metadata: V) -> Result<Field<'static, V>> {
    Field::open(metadata, At::Key(&At::Root, "video_metadata"))
}

/// `metadata` has an entry for each video, in a list or in a list for each chat.
pub(super) fn describe<'a, V: Input>(
    videos: impl Iterator<Item = &'a mut VideoPart>,
    metadata: Field<V>,
) -> Result<()> {
    let mut entries = Vec::new();
    metadata.each_or_only(|outer| {
        outer.each_or_only(|entry| {
            entries.push(match &entry.node {
                Node::Other(value) if value.is_null() => None,
                _ => Some(video::metadata(entry)?),
            });
            Ok(())
        })
    })?;
    let videos = Vec::from_iter(videos);
    if entries.len() != videos.len() {
        let problem = format!("has {} entries for {} videos", entries.len(), videos.len());
        return Err(Error::request("video_metadata", problem));
    }
    let described =
        |(video, entry): (&'a mut VideoPart, Option<VideoMetadata>)| Some((video, entry?));
    for (video, entry) in videos.into_iter().zip(entries).filter_map(described) {
        video.metadata = entry;
    }
    Ok(())
}

//! An item of a request that has been found and measured, of whichever kind.

use std::sync::Arc;

use pixel_ops::Size;

use super::{Clip, Picture, gather::gather};
use crate::{
    Part, Processor,
    error::{Error, ImageError, Result},
    family::Kind,
};

#[derive(Clone, Debug)]
pub(crate) enum Opened {
    Image(Picture),
    Video(Arc<Clip>),
}

impl Opened {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Image(_) => Kind::Image,
            Self::Video(_) => Kind::Video,
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Image(picture) => &picture.name,
            Self::Video(clip) => &clip.name,
        }
    }

    /// That of the image, or of each frame.
    pub fn size(&self) -> Size {
        match self {
            Self::Image(picture) => picture.size,
            Self::Video(clip) => clip.size,
        }
    }

    pub fn refuse(&self, cause: impl Into<ImageError>) -> Error {
        match self {
            Self::Image(picture) => picture.refuse(cause),
            Self::Video(clip) => clip.refuse(cause.into()),
        }
    }
}

/// Finds and measures images and videos, and numbers those of each kind from 0.
pub(crate) struct Opener<'a> {
    processor: &'a Processor,
    opened: [usize; Kind::ALL.len()],
}

impl<'a> Opener<'a> {
    pub fn new(processor: &'a Processor) -> Self {
        let opened = Default::default();
        Self { processor, opened }
    }

    /// Those of one request or prompt, in order.
    pub fn open<'p>(&mut self, parts: impl IntoIterator<Item = &'p Part>) -> Result<Vec<Opened>> {
        let (processor, mut numbered) = (self.processor, Vec::new());
        for part in parts {
            if let Some(count) = part.kind().map(|kind| &mut self.opened[kind as usize]) {
                check(processor, part, *count)?;
                numbered.push((part, *count));
                *count += 1;
            }
        }
        let gathered = gather(processor, &numbered)?;
        let open = |(part, number): (&Part, usize)| {
            processor.cancel.guard(|| match part {
                Part::Image(image) => {
                    Picture::open(image, number, &gathered, processor.options()).map(Opened::Image)
                }
                Part::Video(video) => Clip::open(video, number, &gathered, processor)
                    .map(|it| Opened::Video(it.into())),
                Part::Text(_) => unreachable!("text has no kind"),
            })
        };
        numbered.into_iter().map(open).collect()
    }
}

/// What can be refused before anything is fetched.
fn check(processor: &Processor, part: &Part, number: usize) -> Result<()> {
    let Part::Image(image) = part else {
        return processor
            .for_videos(|| format!("video [{number}]"))
            .map(drop);
    };
    match image.pixels.fault(processor.model.spec.takes_pixel_range()) {
        Some((name, problem)) => Err(Error::request(
            format!("{name} of image [{number}]"),
            problem,
        )),
        None => Ok(()),
    }
}

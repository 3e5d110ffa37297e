//! An item of a request that has been found and measured, of whichever kind.

use std::sync::Arc;

use pixel_ops::Size;

use super::{Clip, Picture};
use crate::{
    error::{Error, ImageError},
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

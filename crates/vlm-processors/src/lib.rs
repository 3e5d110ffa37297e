#![cfg_attr(feature = "processor", doc = include_str!("../README.md"))]
#![cfg_attr(
    not(feature = "processor"),
    doc = "Resolution logic and token counts of vision-language models."
)]

pub mod geometry;
pub mod grounding;

#[cfg(feature = "processor")]
mod chat;
#[cfg(feature = "processor")]
mod collate;
#[cfg(feature = "processor")]
mod error;
#[cfg(feature = "processor")]
mod family;
#[cfg(feature = "processor")]
mod fill;
#[cfg(feature = "processor")]
mod limits;
#[cfg(feature = "processor")]
mod memory;
#[cfg(feature = "processor")]
mod model;
#[cfg(feature = "processor")]
mod notice;
#[cfg(feature = "processor")]
mod options;
#[cfg(feature = "processor")]
mod plan;
#[cfg(feature = "processor")]
mod processor;
#[cfg(feature = "processor")]
mod reader;
#[cfg(feature = "processor")]
mod recipe;
#[cfg(feature = "processor")]
mod request;
#[cfg(feature = "processor")]
mod settings;

#[cfg(feature = "processor")]
pub use {
    crate::{
        error::{Error, ImageError, VideoError},
        limits::Limits,
        notice::Notice,
        options::{LabelTurns, Options, Overflow, PixelRange, PixelType, Sampling},
        plan::{Output, Packing, Plan, PlannedImage, PlannedVideo, Row},
        processor::Processor,
        request::{
            ImagePart, ImageSource, LocalMedia, Media, MediaSource, Message, Part, Request,
            VideoMetadata, VideoPart, VideoSource,
        },
    },
    encoding_core::{Batch, ErrorKind, Side, Tensor, pool},
    pixel_ops::{self, Alpha, Image, Profile},
    text_encoder::{Folder, Specials},
    video_frames,
};

/// What the other crates of the workspace build on. It may change in any release.
#[cfg(feature = "processor")]
#[doc(hidden)]
pub mod bindings {
    pub use crate::{
        model::templates::SUBFOLDER,
        plan::{Call, Padding},
        reader::{Fault, Images, Input, Node, Roles, Videos, is_row, parse_json, read},
    };
}

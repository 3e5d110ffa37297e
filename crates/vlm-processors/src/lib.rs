#![cfg_attr(feature = "processor", doc = include_str!("../README.md"))]
#![cfg_attr(
    not(feature = "processor"),
    doc = "Resolution logic and token counts of vision-language models."
)]
// A family also says how its pixels are made, which only the processor asks.
#![cfg_attr(not(feature = "processor"), allow(dead_code, unused_imports))]

pub mod geometry;
pub mod grounding;

#[cfg(feature = "processor")]
mod cache;
#[cfg(feature = "processor")]
mod cancel;
#[cfg(feature = "processor")]
mod chat;
#[cfg(feature = "processor")]
mod collate;
#[cfg(feature = "configs")]
mod detail;
#[cfg(feature = "configs")]
mod error;
#[cfg(feature = "configs")]
mod family;
#[cfg(feature = "processor")]
mod fill;
#[cfg(feature = "configs")]
mod info;
#[cfg(feature = "processor")]
mod interrupt;
#[cfg(feature = "processor")]
mod keywords;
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
#[cfg(feature = "configs")]
mod recipe;
#[cfg(feature = "processor")]
mod request;
#[cfg(feature = "configs")]
mod settings;

#[cfg(feature = "processor")]
pub use {
    crate::{
        cache::CacheStats,
        cancel::Cancel,
        limits::Limits,
        notice::Notice,
        options::{LabelTurns, Options, Overflow, PixelType},
        plan::{Key, Output, Packing, Plan, PlannedImage, PlannedVideo, Row},
        processor::Processor,
        request::{
            ImagePart, ImageSource, LocalMedia, Media, MediaSource, Message, Part, Request,
            VideoMetadata, VideoPart, VideoSource,
        },
    },
    encoding_core::{Batch, Side, Tensor, pool},
    pixel_ops::{self, Alpha, Image, Profile},
    text_encoder::{Folder, Specials},
    video_frames,
};
#[cfg(feature = "configs")]
pub use {
    crate::{
        detail::{PixelRange, Sampling},
        error::{Error, ImageError, VideoError},
        info::ModelInfo,
    },
    encoding_core::ErrorKind,
};

/// What the other crates of the workspace build on. It may change in any release.
#[cfg(feature = "processor")]
#[doc(hidden)]
pub mod bindings {
    pub use crate::{
        interrupt::{Effort, Interrupt},
        keywords::{Keyword, set_options},
        model::templates::SUBFOLDER,
        plan::{Call, Padding, report},
        reader::{Depth, Fault, Images, Input, Node, Roles, Videos, is_row, parse_json, read},
        request::{Allowance, is_web_url},
    };
}

//! The families that take video. A frame goes through a [`Family`](super::Family) as an image
//! does, and a [`Timeline`] chooses the frames and writes the tokens of the whole.

pub(super) mod gemma4;
pub(super) mod glm4v;
pub(super) mod internvl;
pub(super) mod one_vision;
mod pace;
pub(super) mod qwen;
pub(super) mod smolvlm;
mod stretched;
mod words;

use std::{fmt::Debug, panic::RefUnwindSafe};

use super::{Table, Unscaled, Vision, spec::COMMON_SETTINGS};
use crate::{
    Sampling,
    error::{Result, VideoError},
    recipe::{Footage, Recipe, Run, Take},
    settings::{Section, Settings},
};

/// What is true of a video processor whatever its config says.
#[derive(Debug)]
pub(crate) struct VideoSpec {
    /// Its `video_processor_type`.
    pub class: &'static str,
    /// The settings that a call or a request may give, beside those that all have.
    pub settings: &'static [&'static str],
    /// The placeholder, unless the folder names another.
    pub token: &'static str,
    /// The template of a chat with a video, where the model's own is not used for those.
    pub template: Option<&'static str>,
    /// Whether `num_frames` is a cap on what `fps` gives, so that both may be given.
    pub caps_by_num_frames: bool,
    pub load: fn(&Settings) -> Result<Vision>,
}

impl VideoSpec {
    const fn new(
        class: &'static str,
        token: &'static str,
        load: fn(&Settings) -> Result<Vision>,
    ) -> Self {
        Self {
            class,
            settings: &["num_frames", "size"],
            token,
            template: None,
            caps_by_num_frames: false,
            load,
        }
    }

    /// The name of each setting that a call or a request may give.
    pub fn all_settings(&self) -> impl Iterator<Item = &'static str> + use<> {
        let shared = ["do_resize", "do_sample_frames", "fps"];
        (self.settings.iter().chain(COMMON_SETTINGS).copied()).chain(shared)
    }

    pub fn has(&self, setting: &str) -> bool {
        self.settings.contains(&setting)
    }
}

/// A family's checked settings for the course of a video.
#[derive(Debug)]
pub(crate) struct Motion {
    pub timeline: Box<dyn Timeline>,
    /// `do_sample_frames`: whether frames are chosen even if the caller does not ask.
    pub samples: bool,
    /// Whether they are in a chat, whatever `samples` says.
    pub samples_chats: bool,
    /// What a template writes before and after the placeholder, and is replaced with it.
    pub wrapper: Option<[String; 2]>,
}

impl Motion {
    /// `samples` is the default of the class.
    fn read(timeline: impl Timeline + 'static, video: &Section, samples: bool) -> Result<Self> {
        Ok(Self {
            timeline: Box::new(timeline),
            samples: video.flag("do_sample_frames", samples)?,
            samples_chats: false,
            wrapper: None,
        })
    }

    /// The settings for videos, given those for a frame.
    fn of(self, frames: Vision) -> Vision {
        Vision {
            tensor: "pixel_values_videos",
            unscaled: Unscaled::Bytes,
            motion: Some(self),
            ..frames
        }
    }
}

/// It has the bounds of a [`Family`](super::Family), for the same reason.
pub(crate) trait Timeline: Debug + Send + Sync + RefUnwindSafe {
    /// The frames that transformers takes: at least one, never falling. What the caller has
    /// `asked` for replaces the config's `fps` and `num_frames`.
    fn sample(&self, footage: &Footage, asked: Sampling) -> Result<Vec<usize>, VideoError>;

    /// What replaces the placeholder. A piece is a frame, or the frames of one patch.
    fn tokens(&self, take: &Take, per_piece: u64) -> Vec<Run>;

    /// The small tensors that tell the model how to read the frames of a batch's videos.
    fn tables(&self, _videos: &[(&Take, &Recipe)]) -> Vec<Table> {
        Vec::new()
    }

    /// The positions in time from one piece to the next, within one run of fill tokens.
    fn time_step(&self, _take: &Take) -> f32 {
        1.0
    }
}

//! Gemma 4: each frame is an image of few tokens, after its time.

use encoding_core::ndarray::Array1;

use super::{Motion, Timeline, VideoSpec, pace, words};
use crate::{
    Sampling,
    error::{Result, VideoError},
    family::{Companion, Table, Vision, gemma4},
    recipe::{Footage, Recipe, Run, Take},
    settings::Settings,
};

pub(crate) const SPEC: VideoSpec = VideoSpec {
    settings: &[
        "max_soft_tokens",
        "num_frames",
        "patch_size",
        "pooling_kernel_size",
    ],
    ..VideoSpec::new("Gemma4VideoProcessor", "<|video|>", load)
};

#[derive(Debug)]
struct Gemma4 {
    usual: Sampling,
    start: String,
    end: String,
}

fn load(settings: &Settings) -> Result<Vision> {
    let video = &settings.image;
    let timeline = Gemma4 {
        usual: pace::read(video, None, Some(32))?,
        start: settings.token("boi_token")?,
        end: settings.token("eoi_token")?,
    };
    Ok(Vision {
        companion: Some(("video_position_ids", Companion::PatchPositions)),
        placeholder: Some(SPEC.token.into()),
        ..Motion::read(timeline, video, true)?.of(gemma4::read(settings, 70, true)?)
    })
}

impl Timeline for Gemma4 {
    fn sample(&self, footage: &Footage, asked: Sampling) -> Result<Vec<usize>, VideoError> {
        pace::evenly(footage, asked, self.usual)
    }

    fn tokens(&self, take: &Take, per_piece: u64) -> Vec<Run> {
        let frame = |(at, time)| {
            let (gap, time) = (if at == 0 { "" } else { " " }, words::minutes(time));
            Run::between(format!("{gap}{time} {}", self.start), per_piece, &self.end)
        };
        take.times().enumerate().flat_map(frame).collect()
    }

    fn tables(&self, videos: &[(&Take, &Recipe)]) -> Vec<Table> {
        let counts = videos.iter().map(|(take, _)| take.len() as i64);
        vec![("num_frames_per_video", Array1::from_iter(counts).into())]
    }
}

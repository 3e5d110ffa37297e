//! GLM-4.1V: pairs of frames as images, each followed by its second.

use super::{Motion, Timeline, VideoSpec, pace, qwen};
use crate::{
    Sampling,
    error::{Result, VideoError},
    family::{
        Table, Vision,
        steps::{any_size, patching::Patching},
    },
    recipe::{Footage, Recipe, Run, Take},
    settings::Settings,
};

const SPEC: VideoSpec = VideoSpec {
    settings: &[
        "max_duration",
        "merge_size",
        "patch_size",
        "size",
        "temporal_patch_size",
    ],
    ..VideoSpec::new("Glm4vVideoProcessor", "<|video|>", load)
};

/// GLM-4.6V has the same images, and another way with video.
pub(crate) fn spec(settings: &Settings) -> Option<&'static VideoSpec> {
    let name = settings.family_name()?.1;
    matches!(name, "Glm4vProcessor" | "glm4v" | "glm4v_moe").then_some(&SPEC)
}

#[derive(Debug)]
struct Glm {
    fps: f64,
    /// A longer video gets the frames of one so long.
    max_duration: f64,
}

fn load(settings: &Settings) -> Result<Vision> {
    let video = &settings.image;
    video.number("temporal_patch_size", Some(2), 2..=2)?;
    let timeline = Glm {
        fps: pace::read(video, Some(2.0), None)?.fps.unwrap_or(2.0),
        max_duration: video.count("max_duration", 300, 36_000)?.into(),
    };
    let (patching, bounds) = (
        Patching::read(video, Some(2))?,
        [112 * 112, 28 * 28 * 60_000],
    );
    let frames = any_size::load(video, patching, bounds, any_size::enlarging)?;
    Ok(Vision {
        fill_token: Some(
            settings
                .named_token("image_token")
                .unwrap_or("<|image|>")
                .into(),
        ),
        ..Motion::read(timeline, video, true)?.of(frames)
    })
}

impl Timeline for Glm {
    fn sample(&self, footage: &Footage, asked: Sampling) -> Result<Vec<usize>, VideoError> {
        let (fps, last) = (asked.fps.unwrap_or(self.fps), footage.count - 1);
        let guess = (last as f64 / footage.fps).round_ties_even() + 1.0;
        let seconds = footage.duration.unwrap_or(guess);
        let mut indices = Vec::new();
        let mut add = |frame: f64| {
            let index = (frame.ceil() as usize).min(last);
            indices.extend((indices.last() != Some(&index)).then_some(index));
        };
        let count = ((seconds.min(self.max_duration) * fps) as usize).max(1);
        let frame = |at: usize| at as f64 * footage.fps / fps;
        if seconds <= self.max_duration && footage.fps < fps / 2.0 {
            // Steps so short miss no frame, and there may be millions of them.
            (0..=last.min(frame(count - 1).ceil() as usize)).for_each(|index| add(index as f64));
        } else if seconds <= self.max_duration {
            (0..count.min(2 * footage.count + 1))
                .map(frame)
                .for_each(add);
        } else if count < footage.count {
            pace::linspace(0.0, seconds, count).for_each(|time| add(time * footage.fps));
        } else {
            (0..footage.count).for_each(|index| add(index as f64));
        }
        indices.resize(
            indices.len().next_multiple_of(2),
            indices[indices.len() - 1],
        );
        Ok(indices)
    }

    fn tokens(&self, take: &Take, per_piece: u64) -> Vec<Run> {
        let pair = |time: f64| {
            let end = format!("<|end_of_image|>{}", time as u64);
            Run::between("<|begin_of_image|>", per_piece, end)
        };
        take.times().step_by(2).flat_map(pair).collect()
    }

    fn tables(&self, videos: &[(&Take, &Recipe)]) -> Vec<Table> {
        vec![qwen::grid_thw(videos)]
    }
}

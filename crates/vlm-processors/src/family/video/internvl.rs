//! InternVL: numbered frames of one tile each, which lie among the tiles of images.

use serde_json::Value;

use super::{
    Motion, Timeline, VideoSpec,
    pace::{self, Pace},
    stretched,
};
use crate::{
    Sampling,
    error::{Result, VideoError},
    family::{Vision, internvl::Tokens},
    recipe::{Footage, Run, Take},
    settings::Settings,
};

pub(crate) const SPEC: VideoSpec = VideoSpec {
    settings: &["initial_shift", "num_frames", "size"],
    ..VideoSpec::new("InternVLVideoProcessor", "<video>", load)
};

#[derive(Debug)]
struct InternVl {
    usual: Sampling,
    /// The first frame, unless each is taken from the middle of its part of the video.
    shift: Option<f64>,
    tokens: Tokens,
}

fn load(settings: &Settings) -> Result<Vision> {
    let (video, tokens) = (&settings.image, Tokens::read(settings)?);
    let shift = |value: &Value| match value.as_bool() {
        Some(centres) => Some((!centres).then_some(0.0)),
        None => value.as_f64().filter(|&shift| shift >= 0.0).map(Some),
    };
    let (frames, fill_token) = (
        stretched::load(video, tokens.per_tile)?,
        tokens.fill.clone(),
    );
    let timeline = InternVl {
        usual: pace::read(video, None, None)?,
        shift: video.value("initial_shift", Some(None), "true, false or a frame", shift)?,
        tokens,
    };
    Ok(Vision {
        tensor: "pixel_values",
        fill_token: Some(fill_token),
        ..Motion::read(timeline, video, false)?.of(frames)
    })
}

impl Timeline for InternVl {
    fn sample(&self, footage: &Footage, asked: Sampling) -> Result<Vec<usize>, VideoError> {
        let count = Pace::within(asked, self.usual, footage)?.count(footage);
        let (total, step) = (footage.count, footage.count as f64 / count as f64);
        let start = self.shift.unwrap_or(step / 2.0);
        let mut indices = pace::torch_range(start, total, count);
        indices.truncate((((total as f64 - start) / step).ceil() as usize).max(1));
        Ok(indices)
    }

    fn tokens(&self, take: &Take, per_piece: u64) -> Vec<Run> {
        let Tokens { start, end, .. } = &self.tokens;
        let frame = |number| {
            let gap = if number == 1 { "" } else { "\n" };
            Run::between(format!("{gap}Frame{number}: {start}"), per_piece, end)
        };
        (1..=take.len()).flat_map(frame).collect()
    }
}

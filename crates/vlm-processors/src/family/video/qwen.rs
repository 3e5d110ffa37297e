//! Qwen2-VL to Qwen3.5: frames in pairs, as patches. The video processor's class decides the
//! sampling and the size, and the processor's class how the model is told the time.

use encoding_core::ndarray::{Array1, Array2};

use super::{
    Motion, Timeline, VideoSpec,
    pace::{self, Pace},
};
use crate::{
    Sampling,
    detail::MAX_NUM_FRAMES,
    error::{Result, VideoError},
    family::{
        Table, Vision,
        steps::{
            any_size::{self, Cap},
            patching::Patching,
        },
    },
    recipe::{Footage, Recipe, Run, Take, cells},
    settings::{HALVES, IMAGE_CLASS, Section, Settings, VIDEO_CLASS},
};

const SETTINGS: &[&str] = &[
    "min_pixels",
    "max_pixels",
    "cap_pixels_per_frame",
    "max_frames",
    "max_video_tokens",
    "merge_size",
    "min_frames",
    "num_frames",
    "patch_size",
    "size",
    "temporal_patch_size",
];
const QWEN2: VideoSpec = VideoSpec {
    settings: SETTINGS,
    ..VideoSpec::new("Qwen2VLVideoProcessor", "<|video_pad|>", load_qwen2)
};
const QWEN3: VideoSpec = VideoSpec {
    settings: SETTINGS.split_at(2).1,
    ..VideoSpec::new("Qwen3VLVideoProcessor", "<|video_pad|>", load_qwen3)
};

pub(crate) fn spec(settings: &Settings) -> Option<&'static VideoSpec> {
    let class = |key| settings.image.get(key).and_then(|class| class.as_str());
    let is_qwen3 = match (class(VIDEO_CLASS), class(IMAGE_CLASS)) {
        (Some(class), _) => class == QWEN3.class,
        (None, Some("Qwen2VLImageProcessor")) => false,
        (None, _) => generation(settings) == Generation::Three,
    };
    Some(if is_qwen3 { &QWEN3 } else { &QWEN2 })
}

#[derive(PartialEq)]
enum Generation {
    Two,
    TwoAndAHalf,
    Three,
}

fn generation(settings: &Settings) -> Generation {
    match settings.family_name().map(|(_, name)| name) {
        Some("Qwen2VLProcessor" | "qwen2_vl") => Generation::Two,
        Some("Qwen2_5_VLProcessor" | "qwen2_5_vl") => Generation::TwoAndAHalf,
        _ => Generation::Three,
    }
}

#[derive(Debug)]
struct Qwen {
    spread: Spread,
    clock: Clock,
    usual: Sampling,
    min_frames: usize,
    max_frames: usize,
    /// The frames of a patch.
    depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Spread {
    /// Whole patches, from the start of equal parts.
    Starts,
    /// From the first frame to the last.
    EndToEnd,
}

/// How the model learns the time of a piece.
#[derive(Debug)]
enum Clock {
    /// It only counts them.
    None,
    /// From `second_per_grid_ts`, with so many positions for each second.
    Positions(f32),
    /// From the prompt, in which each piece stands between these markers.
    Text([String; 2]),
}

fn load_qwen2(settings: &Settings) -> Result<Vision> {
    let video = &settings.image;
    let patching = Patching::read(video, Some(2))?;
    let bounds = [128 * 28 * 28, 768 * 28 * 28];
    let cap = cap(video, 128_000)?.map(Cap::Shared);
    let frames = any_size::load_capped(video, patching, bounds, any_size::plain, cap)?;
    load(settings, frames, patching, Spread::Starts)
}

fn load_qwen3(settings: &Settings) -> Result<Vision> {
    let video = &settings.image;
    let patching = Patching {
        patch: video.count("patch_size", 16, 1024)?,
        ..Patching::read(video, Some(2))?
    };
    let (bounds, cap) = (
        [128 * 32 * 32, 768 * 32 * 32],
        cap(video, 768)?.map(Cap::Each),
    );
    let frames = Vision {
        normalise: video.normalise(HALVES)?,
        ..any_size::load_capped(video, patching, bounds, any_size::enlarging, cap)?
    };
    load(settings, frames, patching, Spread::EndToEnd)
}

/// `max_video_tokens`, if `cap_pixels_per_frame` makes it count.
fn cap(video: &Section, usual: u32) -> Result<Option<u64>> {
    let tokens = || {
        video
            .count("max_video_tokens", usual, u32::MAX)
            .map(u64::from)
    };
    video
        .flag("cap_pixels_per_frame", false)?
        .then(tokens)
        .transpose()
}

fn load(settings: &Settings, frames: Vision, patching: Patching, spread: Spread) -> Result<Vision> {
    let video = &settings.image;
    settings.agree_on_patch_size(video)?;
    video.forbid_override("temporal_patch_size")?;
    let marker = |name, usual| String::from(settings.named_token(name).unwrap_or(usual));
    let wrapper = (generation(settings) == Generation::Three).then(|| {
        [
            marker("vision_start_token", "<|vision_start|>"),
            marker("vision_end_token", "<|vision_end|>"),
        ]
    });
    let clock = match (generation(settings), &wrapper) {
        (_, Some(markers)) => Clock::Text(markers.clone()),
        (Generation::Two, _) => Clock::None,
        _ => Clock::Positions(
            settings
                .model
                .ratio("vision_config.tokens_per_second", 4.0)? as f32,
        ),
    };
    let samples = spread == Spread::EndToEnd;
    let timeline = Qwen {
        spread,
        clock,
        usual: pace::read(video, samples.then_some(2.0), None)?,
        min_frames: video.number("min_frames", Some(4), 0..=MAX_NUM_FRAMES)? as usize,
        max_frames: video.count("max_frames", 768, MAX_NUM_FRAMES)? as usize,
        depth: patching.frames as usize,
    };
    let motion = Motion::read(timeline, video, samples)?;
    Ok(Motion { wrapper, ..motion }.of(frames))
}

impl Qwen {
    fn bounded(&self, count: usize) -> usize {
        count.max(self.min_frames).min(self.max_frames)
    }

    fn seconds_per_piece(&self, take: &Take) -> f32 {
        (self.depth as f64 / take.fps()) as f32
    }
}

impl Timeline for Qwen {
    fn sample(&self, footage: &Footage, asked: Sampling) -> Result<Vec<usize>, VideoError> {
        let (total, depth) = (footage.count, self.depth);
        let at_rate = |fps| self.bounded(footage.count_at(fps) as usize).min(total);
        if self.spread == Spread::EndToEnd {
            let count = match Pace::new(asked, self.usual) {
                Pace::Every => self.bounded(total),
                Pace::PerSecond(fps) => at_rate(fps),
                Pace::Count(count) => count,
            };
            let spread = pace::linspace(0.0, total as f64 - 1.0, count.max(1));
            return Ok(spread
                .map(|index| index.round_ties_even() as usize)
                .collect());
        }
        let count = match Pace::within(asked, self.usual, footage)? {
            Pace::Every => total,
            Pace::PerSecond(fps) => at_rate(fps) / depth * depth,
            Pace::Count(count) => (count as f64 / depth as f64).round_ties_even() as usize * depth,
        };
        Ok(pace::torch_range(0.0, total, count.max(depth).min(total)))
    }

    fn tokens(&self, take: &Take, per_piece: u64) -> Vec<Run> {
        let Clock::Text([start, end]) = &self.clock else {
            let pieces = take.len().div_ceil(self.depth) as u64;
            return vec![Run::Fill(pieces.saturating_mul(per_piece))];
        };
        let piece = |times: &[f64]| {
            let middle = (times[0] + times[times.len() - 1]) / 2.0;
            Run::between(format!("<{middle:.1} seconds>{start}"), per_piece, end)
        };
        let times = Vec::from_iter(take.times());
        times.chunks(self.depth).flat_map(piece).collect()
    }

    fn tables(&self, videos: &[(&Take, &Recipe)]) -> Vec<Table> {
        let mut tables = vec![grid_thw(videos)];
        if let Clock::Positions(_) = self.clock {
            let seconds = videos.iter().map(|(take, _)| self.seconds_per_piece(take));
            tables.push(("second_per_grid_ts", Array1::from_iter(seconds).into()));
        }
        tables
    }

    fn time_step(&self, take: &Take) -> f32 {
        match self.clock {
            Clock::Positions(per_second) => per_second * self.seconds_per_piece(take),
            _ => 1.0,
        }
    }
}

pub(super) fn grid_thw(videos: &[(&Take, &Recipe)]) -> Table {
    let row = |(_, recipe): &(&Take, &Recipe)| {
        let grid = cells(&recipe.main().view);
        [
            recipe.repeats() as i64,
            grid.height.into(),
            grid.width.into(),
        ]
    };
    (
        "video_grid_thw",
        Array2::from(Vec::from_iter(videos.iter().map(row))).into(),
    )
}

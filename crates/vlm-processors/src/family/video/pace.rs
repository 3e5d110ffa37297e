//! How many frames are taken, and the ways in which transformers spreads them over a video.

use crate::{
    Sampling,
    detail::MAX_NUM_FRAMES,
    error::{Result, VideoError},
    recipe::Footage,
    settings::Section,
};

#[derive(Clone, Copy, Debug)]
pub(super) enum Pace {
    Every,
    PerSecond(f64),
    Count(usize),
}

/// `fps` and `num_frames` of a config, given the defaults of its class.
pub(super) fn read(video: &Section, fps: Option<f64>, count: Option<u32>) -> Result<Sampling> {
    let mut sampling = Sampling::default();
    if video.get("fps").is_some() || fps.is_some() && !video.is_null("fps") {
        sampling.fps = Some(video.ratio("fps", fps.unwrap_or_default())?);
    }
    if video.get("num_frames").is_some() || count.is_some() && !video.is_null("num_frames") {
        sampling.num_frames = Some(video.number("num_frames", count, 1..=MAX_NUM_FRAMES)?);
    }
    match sampling.fault(true) {
        Some((key, problem)) => Err(video.refuse(key, problem)),
        None => Ok(sampling),
    }
}

impl Pace {
    pub fn new(asked: Sampling, usual: Sampling) -> Self {
        let Sampling { fps, num_frames } = asked.or(usual);
        let count = num_frames.map(|count| Self::Count(count as usize));
        count.or(fps.map(Self::PerSecond)).unwrap_or(Self::Every)
    }

    /// The same for a family that takes no frame twice. Only the caller's own count is refused for
    /// a video that is too short; any other gives all that there are.
    pub fn within(asked: Sampling, usual: Sampling, footage: &Footage) -> Result<Self, VideoError> {
        match (asked.num_frames, footage.count) {
            (Some(asked), count) if asked as usize > count => {
                Err(VideoError::TooFewFrames { asked, count })
            }
            _ => Ok(Self::new(asked, usual)),
        }
    }

    /// The number of frames, rounded down, from one to all.
    pub fn count(self, footage: &Footage) -> usize {
        match self {
            Self::Every => footage.count,
            Self::PerSecond(fps) => footage.count_at(fps) as usize,
            Self::Count(count) => count,
        }
        .clamp(1, footage.count)
    }
}

/// The first frame of each of so many equal parts: transformers' default.
pub(super) fn evenly(
    footage: &Footage,
    asked: Sampling,
    usual: Sampling,
) -> Result<Vec<usize>, VideoError> {
    let count = Pace::within(asked, usual, footage)?.count(footage) as u64;
    let index = |at| (at * footage.count as u64 / count) as usize;
    Ok((0..count).map(index).collect())
}

/// The first `count` values of `torch.arange(start, total, total / count).int()`, which may have
/// one too many.
///
/// torch 2.16 computes eight at a time from a base in `f32`, and rounds each to `f32` again. From
/// some thousands of frames on, that moves an index by one.
pub(super) fn torch_range(start: f64, total: usize, count: usize) -> Vec<usize> {
    let step = total as f64 / count as f64;
    let value = |at: usize| {
        let base = (start + step * (at / 8 * 8) as f64) as f32;
        (f64::from(base) + step * (at % 8) as f64) as f32 as usize
    };
    let mut indices = Vec::from_iter((0..count).map(|at| value(at).min(total - 1)));
    indices.sort_unstable();
    indices
}

/// `numpy.linspace`.
pub(super) fn linspace(first: f64, last: f64, count: usize) -> impl Iterator<Item = f64> {
    let step = (last - first) / (count as f64 - 1.0);
    (0..count).map(move |at| match at {
        0 => first,
        _ if at + 1 == count => last,
        _ => at as f64 * step + first,
    })
}

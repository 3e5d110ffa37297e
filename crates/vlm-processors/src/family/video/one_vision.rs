//! LLaVA-OneVision: each frame is one tile, pooled to a quarter of its tokens.

use super::{Motion, Timeline, VideoSpec, pace, stretched};
use crate::{
    Sampling,
    error::{Result, VideoError},
    family::{Stacking, Vision},
    recipe::{Footage, Run, Take},
    settings::Settings,
};

pub(crate) const SPEC: VideoSpec = VideoSpec::new("LlavaOnevisionVideoProcessor", "<video>", load);

#[derive(Debug)]
struct OneVision(Sampling);

fn load(settings: &Settings) -> Result<Vision> {
    let video = &settings.image;
    let per_tile = (settings.processor).number("num_image_tokens", None, 1..=1 << 20)?;
    let pooled = u64::from(per_tile.isqrt().div_ceil(2)).pow(2);
    let motion = Motion::read(OneVision(pace::read(video, None, None)?), video, false)?;
    Ok(Vision {
        stacking: Stacking::ByEqualItem,
        ..motion.of(stretched::load(video, pooled)?)
    })
}

impl Timeline for OneVision {
    fn sample(&self, footage: &Footage, asked: Sampling) -> Result<Vec<usize>, VideoError> {
        pace::evenly(footage, asked, self.0)
    }

    /// The last one is for the newline that the model appends.
    fn tokens(&self, take: &Take, per_piece: u64) -> Vec<Run> {
        vec![Run::Fill(take.len() as u64 * per_piece + 1)]
    }
}

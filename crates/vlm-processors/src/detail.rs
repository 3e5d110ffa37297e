//! How much of an image or a video a model gets to see.

use crate::family::VideoSpec;

/// Bounds on the area at which Qwen2-VL and later, or PaddleOCR-VL, sees an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PixelRange {
    /// `min_pixels`: smaller images are enlarged.
    pub min: Option<u64>,
    /// `max_pixels`: larger images are reduced.
    pub max: Option<u64>,
}

impl PixelRange {
    pub(crate) fn or(self, fallback: Self) -> Self {
        Self {
            min: self.min.or(fallback.min),
            max: self.max.or(fallback.max),
        }
    }

    /// The bound at fault and what is wrong with it, if anything is.
    pub(crate) fn fault(self, model_has_range: bool) -> Option<(&'static str, String)> {
        let given = [("min_pixels", self.min), ("max_pixels", self.max)];
        let mut given = given
            .into_iter()
            .filter_map(|(name, bound)| Some((name, bound?)));
        match (self.min, self.max) {
            _ if !model_has_range => given.next().map(|(name, _)| {
                (
                    name,
                    "applies only to Qwen2-VL and later, and to PaddleOCR-VL".into(),
                )
            }),
            (Some(min), Some(max)) if min > max => {
                Some(("min_pixels", format!("is {min}, above max_pixels of {max}")))
            }
            _ => given
                .find(|&(_, bound)| bound == 0)
                .map(|(name, _)| (name, "must not be 0".into())),
        }
    }
}

/// The highest `num_frames`, which bounds the work done before `max_video_frames` is checked.
pub(crate) const MAX_NUM_FRAMES: u32 = 1 << 20;
const MAX_FPS: f64 = 1000.0;

/// Which frames are taken of a video. With neither field, the model's config decides.
///
/// Give one of them. Only SmolVLM2 takes both, for which `num_frames` is the most.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Sampling {
    /// So many for each second.
    pub fps: Option<f64>,
    /// So many in all.
    pub num_frames: Option<u32>,
}

impl Sampling {
    /// The one field rules the other out, so `fallback` counts only if both are unset.
    pub(crate) fn or(self, fallback: Self) -> Self {
        if self == Self::default() {
            fallback
        } else {
            self
        }
    }

    /// The field at fault and what is wrong with it, if anything is.
    pub(crate) fn fault(self, takes_both: bool) -> Option<(&'static str, String)> {
        match (self.fps, self.num_frames) {
            (Some(fps), _) if !(fps > 0.0 && fps <= MAX_FPS) => Some((
                "fps",
                format!("is {fps}: it must be above 0 and at most {MAX_FPS}"),
            )),
            (_, Some(count)) if !(1..=MAX_NUM_FRAMES).contains(&count) => Some((
                "num_frames",
                format!("is {count}: it must be from 1 to {MAX_NUM_FRAMES}"),
            )),
            (Some(_), Some(_)) if !takes_both => {
                Some(("fps", "cannot go with num_frames; give one of them".into()))
            }
            _ => None,
        }
    }

    /// The same for a model with this video processor, or with none.
    pub(crate) fn fault_for(self, spec: Option<&VideoSpec>) -> Option<(&'static str, String)> {
        let Some(spec) = spec else {
            let name = self
                .fps
                .map(|_| "fps")
                .or(self.num_frames.map(|_| "num_frames"))?;
            return Some((name, "applies only to a model that takes video".into()));
        };
        self.fault(spec.caps_by_num_frames)
    }
}

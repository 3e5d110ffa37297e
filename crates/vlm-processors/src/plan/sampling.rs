//! Whether a video is sampled, by whose settings, and which settings have no effect on it.

use crate::{
    Notice, PixelRange, Processor, Sampling,
    error::{Error, Result},
    family::{Motion, VideoSpec},
    recipe::Take,
    request::Clip,
};

/// What a request's settings come to for one video.
pub(super) struct Choice {
    pub take: Take,
    pub pixels: PixelRange,
    pub notices: Vec<Notice>,
}

pub(super) fn choose(
    processor: &Processor,
    (spec, motion): (&VideoSpec, &Motion),
    clip: &Clip,
    is_in_chat: bool,
) -> Result<Choice> {
    let pixels = clip.pixels.or(processor.videos.pixels);
    let fault = clip.sampling.fault(spec.caps_by_num_frames);
    if let Some((name, problem)) = fault.or(clip.pixels.fault(true)) {
        return Err(Error::request(
            format!("{name} of video [{}]", clip.number),
            problem,
        ));
    }
    let asked = clip.sampling.or(processor.options().sampling);
    // Beside a finished prompt, transformers takes bare frames to be chosen already.
    let obeys = asked != Sampling::default() && (is_in_chat || clip.has_own_rate);
    let by_default = motion.samples || is_in_chat && motion.samples_chats;
    let samples = clip.chosen.is_none() && processor.videos.samples.unwrap_or(obeys || by_default);
    let places = match (&clip.chosen, samples) {
        (Some(chosen), _) => Vec::from_iter(0..chosen.len()),
        (None, false) => Vec::from_iter(0..clip.footage.count),
        (None, true) => {
            (motion.timeline.sample(&clip.footage, asked)).map_err(|it| clip.refuse(it))?
        }
    };
    let limits = &processor.options().limits;
    (limits.check_frames(places.len())).map_err(|cause| clip.refuse(cause))?;

    let has_bounds = spec.has("max_pixels");
    let is_ignored = [
        ("fps", asked.fps.is_some() && !samples),
        (
            "num_frames",
            asked.num_frames.is_some() && !(samples && spec.has("num_frames")),
        ),
        ("min_pixels", pixels.min.is_some() && !has_bounds),
        ("max_pixels", pixels.max.is_some() && !has_bounds),
    ];
    let ignored = is_ignored
        .into_iter()
        .filter_map(|(name, is)| is.then_some(name));
    let notice = |name| Notice::VideoSettingIgnored {
        video: clip.number,
        name,
    };
    Ok(Choice {
        take: Take {
            footage: clip.footage,
            indices: clip.chosen.clone().unwrap_or_else(|| places.clone()),
            places,
        },
        pixels: if has_bounds {
            pixels
        } else {
            PixelRange::default()
        },
        notices: ignored
            .chain(clip.unread.iter().copied())
            .map(notice)
            .collect(),
    })
}

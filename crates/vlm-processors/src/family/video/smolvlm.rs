//! SmolVLM2: a sentence on the video, then each frame as an unsplit image after its time.

use pixel_ops::{Filter, Size};

use super::{Motion, Timeline, VideoSpec, pace, words};
use crate::{
    Sampling,
    detail::MAX_NUM_FRAMES,
    error::{Result, VideoError},
    family::{
        Companion, Family, Stacking, Subject, Vision,
        idefics3::{self, FENCE, WHOLE},
    },
    geometry,
    recipe::{Footage, Recipe, Run, Step, Take, one_tile},
    settings::{HALVES, Section, Settings, SizeRule},
};

const SPEC: VideoSpec = VideoSpec {
    template: Some(TEMPLATE),
    caps_by_num_frames: true,
    ..VideoSpec::new("SmolVLMVideoProcessor", "<video>", load)
};

/// The models' own templates leave videos out, so transformers writes such a chat in this form.
const TEMPLATE: &str = "<|im_start|>\
    {% for turn in messages %}\
        {% set is_text = turn.content is string %}\
        {% set parts = [{'type': 'text', 'text': turn.content}] if is_text else turn.content %}\
        {{ turn.role | capitalize }}:{{ '' if parts[0].type == 'image' else ' ' }}\
        {% for part in parts %}\
            {{ part.text if part.type == 'text' else {'image': '<image>', 'video': '<video>'}[part.type] }}\
        {% endfor %}\
        <end_of_utterance>{{ '\\n' }}\
    {% endfor %}\
    {{ 'Assistant:' if add_generation_prompt else '' }}";

/// Idefics3 has the same images, and no video.
pub(crate) fn spec(settings: &Settings) -> Option<&'static VideoSpec> {
    matches!(settings.family_name()?.1, "SmolVLMProcessor" | "smolvlm").then_some(&SPEC)
}

#[derive(Debug)]
struct Frames {
    /// What a frame is resized to before it is stretched onto the tile. None without `do_resize`.
    resize: Option<SizeRule>,
    tile: u32,
    tokens: u64,
}

#[derive(Debug)]
struct SmolVlm(Sampling);

fn load(settings: &Settings) -> Result<Vision> {
    let video = &settings.image;
    let has_own_size = video.get("size").is_none() && video.get("video_sampling").is_some();
    let key = if has_own_size {
        "video_sampling.video_size"
    } else {
        "size"
    };
    let frames = Frames {
        resize: idefics3::resize_rule(video, key)?,
        tile: idefics3::tile_side(video)?,
        tokens: idefics3::tokens_per_tile(settings)?,
    };
    let usual = sampling(video)?;
    let motion = Motion {
        samples_chats: usual != Sampling::default(),
        ..Motion::read(SmolVlm(usual), video, false)?
    };
    let pads = video.flag("do_pad", true)?;
    Ok(Vision {
        tensor: "pixel_values",
        stacking: Stacking::ByImage,
        companion: pads.then_some(("pixel_attention_mask", Companion::Ones)),
        fill_token: Some("<image>".into()),
        ..motion.of(Vision::read(frames, video, Filter::Lanczos, HALVES)?)
    })
}

fn sampling(video: &Section) -> Result<Sampling> {
    if video.get("video_sampling").is_none() {
        return pace::read(video, None, None);
    }
    Ok(Sampling {
        fps: Some(video.ratio("video_sampling.fps", 1.0)?),
        num_frames: Some(video.number("video_sampling.max_frames", None, 1..=MAX_NUM_FRAMES)?),
    })
}

impl Family for Frames {
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error> {
        let resized = match self.resize {
            Some(SizeRule::LongestEdge(edge)) => {
                geometry::longest_edge(subject.size, edge.min(geometry::MAX_EDGE))?
            }
            Some(SizeRule::Exact(size)) => size,
            _ => return Ok(Recipe::new([one_tile(subject.size)], self.tokens)),
        };
        Ok(Recipe {
            steps: vec![Step::Resize(resized)],
            ..Recipe::new([one_tile(Size::square(self.tile))], self.tokens)
        })
    }
}

impl Timeline for SmolVlm {
    fn sample(&self, footage: &Footage, asked: Sampling) -> Result<Vec<usize>, VideoError> {
        let (seconds, last) = (footage.seconds(), footage.count as f64 - 1.0);
        let fps = asked.fps.or(self.0.fps).unwrap_or(footage.fps);
        let most = f64::from(
            asked
                .num_frames
                .or(self.0.num_frames)
                .unwrap_or(MAX_NUM_FRAMES),
        );
        let count = (fps * seconds).round_ties_even().clamp(1.0, most);
        // A long video loses a second at each end.
        let inner =
            [footage.fps, footage.count as f64 - footage.fps].map(|it| it.trunc().min(last));
        let [first, last] = match seconds - 2.0 > most * fps && inner[0] < inner[1] {
            true => inner,
            false => [0.0, last],
        };
        let spread = pace::linspace(first, last, count as usize);
        let mut indices = Vec::from_iter(spread.map(|index| index as usize));
        indices.dedup();
        Ok(indices)
    }

    fn tokens(&self, take: &Take, per_piece: u64) -> Vec<Run> {
        let seconds = take.footage.duration.or(take.times().last());
        let opening = format!(
            "You are provided the following series of {} frames from a {} [H:MM:SS] video.\n",
            words::cardinal(take.len()),
            words::hours(seconds.unwrap_or_default())
        );
        let frame = |time| {
            let label = format!("\nFrame from {}:{FENCE}{WHOLE}", words::minutes(time));
            Run::between(label, per_piece, FENCE)
        };
        let frames = take.times().flat_map(frame);
        let runs = [Run::Text(opening)].into_iter().chain(frames);
        runs.chain([Run::text("\n\n")]).collect()
    }
}

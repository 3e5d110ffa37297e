//! One item of a row: what is to be made of it, and the text that replaces its placeholder.

use std::{iter, num::NonZeroUsize, sync::Arc};

use pixel_ops::{Element, Levels};
use text_encoder::Prompt;

use super::{
    placement::Placement,
    sampling::{self, Choice},
};
use crate::{
    Cancel, Notice, PixelType, Processor,
    error::{ImageError, Result},
    family::{Kind, Subject},
    geometry,
    model::Modality,
    recipe::{Recipe, Run, Take},
    request::{Clip, Contents, Opened, Picture},
};

#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub modality: Arc<Modality>,
    pub source: Opened,
    pub subject: Subject,
    pub recipe: Recipe,
    /// Its markers, with one fill token for each run of them.
    pub text: String,
    /// The ids of that text alone.
    pub ids: Vec<u32>,
    /// The tokens that it has when it stands alone.
    pub tokens: u64,
    /// Where it is, once it is in a row.
    pub placement: Placement,
    pub pixel_type: PixelType,
    /// Its plan's, for the hashing of its key.
    pub cancel: Cancel,
    /// The bytes of its pixels.
    pub bytes: u64,
}

/// The items of one row, and the notices of their settings. Each source comes with the number of
/// images in its chat.
pub(super) fn of_row<'a>(
    processor: &Processor,
    sources: impl Iterator<Item = (&'a Opened, usize)>,
    is_chat: bool,
) -> Result<(Vec<Item>, Vec<Notice>)> {
    let (mut marker_bytes, mut places, mut notices) = (0, 0.., Vec::new());
    let plan = |(source, images_in_chat): (&Opened, usize)| {
        let item = match source {
            Opened::Image(picture) => {
                let place = places.next().unwrap_or_default();
                Item::image(processor, picture, place, images_in_chat)?
            }
            Opened::Video(clip) => Item::video(processor, clip, is_chat, &mut notices)?,
        };
        marker_bytes += item.text.len() as u64;
        (processor.options().limits).check_markers(marker_bytes)?;
        Ok(item)
    };
    Ok((sources.map(plan).collect::<Result<_>>()?, notices))
}

impl Item {
    /// The image at `place` among those of its chat.
    fn image(
        processor: &Processor,
        picture: &Picture,
        place: usize,
        images_in_chat: usize,
    ) -> Result<Self> {
        let modality = (processor.images.as_ref())
            .ok_or_else(|| processor.model.not_taken(Kind::Image, picture.name.clone()))?;
        let subject = Subject {
            size: picture.size,
            pixels: picture.pixels.or(processor.options().pixels),
            images_in_chat,
            place,
            frames: 1,
            profile: processor.profile(Kind::Image),
        };
        Self::usual(
            processor,
            modality,
            &Opened::Image(picture.clone()),
            subject,
            None,
        )
    }

    fn video(
        processor: &Processor,
        clip: &Arc<Clip>,
        is_in_chat: bool,
        all_notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        let (spec, modality) = processor.for_videos(|| clip.name.clone())?;
        let Choice {
            take,
            pixels,
            notices,
        } = sampling::choose(processor, (spec, modality.motion()), clip, is_in_chat)?;
        all_notices.extend(notices);
        let subject = Subject {
            size: clip.size,
            pixels,
            images_in_chat: 0,
            place: clip.number,
            frames: take.len().try_into().unwrap_or(u32::MAX),
            profile: processor.profile(Kind::Video),
        };
        let source = Opened::Video(clip.clone());
        Self::usual(processor, modality, &source, subject, Some(take.into()))
    }

    /// As transformers has it.
    fn usual(
        processor: &Processor,
        modality: &Arc<Modality>,
        source: &Opened,
        subject: Subject,
        take: Option<Arc<Take>>,
    ) -> Result<Self> {
        let recipe = geometry::sides(subject.size)
            .and_then(|_| modality.vision.family.recipe(&subject))
            .map_err(|error| source.refuse(error))?;
        Self::new(
            processor,
            modality,
            source,
            subject,
            Recipe { take, ..recipe },
        )
    }

    /// The other ways in which the model would take it, for a budget to choose from. A video loses
    /// frames only at its lowest resolution.
    pub(super) fn alternatives(&self, processor: &Processor) -> impl Iterator<Item = Self> {
        let (family, take) = (&self.modality.vision.family, self.recipe.take.clone());
        let mut recipes = family.alternatives(&self.subject);
        if let Some(take) = take {
            recipes.extend(family.recipe(&self.subject));
            let smallest = recipes
                .iter()
                .min_by_key(|it| it.fills().sum::<u64>())
                .cloned();
            recipes
                .iter_mut()
                .for_each(|it| it.take = Some(take.clone()));
            recipes.extend(
                smallest
                    .into_iter()
                    .flat_map(|it| with_fewer_frames(it, &take)),
            );
        }
        let item = |recipe| {
            Self::new(
                processor,
                &self.modality,
                &self.source,
                self.subject,
                recipe,
            )
        };
        recipes.into_iter().flat_map(item)
    }

    /// For a video, `recipe` has the tokens of one piece.
    fn new(
        processor: &Processor,
        modality: &Arc<Modality>,
        source: &Opened,
        subject: Subject,
        mut recipe: Recipe,
    ) -> Result<Self> {
        let limit = processor.options().limits.image.max_image_pixels;
        (recipe.check_sizes(subject.size, subject.profile, limit))
            .map_err(|it| source.refuse(it))?;
        if let Some(take) = &recipe.take {
            recipe.tokens = (modality.motion().timeline).tokens(take, recipe.fills().sum());
        }
        recipe.tokens.retain(|run| *run != Run::Fill(0));
        let text: String = (recipe.tokens.iter())
            .map(|run| match run {
                Run::Fill(_) => modality.fill_token.as_str(),
                Run::Text(markers) => markers,
            })
            .collect();
        let ids = match text.as_str() {
            "" => Vec::new(),
            alone if alone == modality.fill_token => vec![modality.fill_id.unwrap_or_default()],
            _ => (processor.tokenizer()).prompt_ids(&Prompt::trusted(&text), false)?,
        };
        let pixel_type = processor.pixel_type(&modality.vision);
        let mut item = Self {
            modality: modality.clone(),
            source: source.clone(),
            subject,
            bytes: recipe
                .values()
                .saturating_mul(pixel_type.dtype().size() as u64),
            recipe,
            text,
            ids,
            tokens: 0,
            placement: Placement::default(),
            pixel_type,
            cancel: processor.cancel.clone(),
        };
        item.tokens = item.repeats().saturating_add(item.ids.len() as u64);
        Ok(item)
    }

    /// The frames that are taken of it, if it is known to be a video.
    pub(super) fn take(&self) -> &Take {
        self.recipe.take.as_ref().expect("a video has frames")
    }

    /// Hands `use_image` the image, or each chosen frame in turn.
    pub(crate) fn for_each_image(
        &self,
        processor: &Processor,
        threads: NonZeroUsize,
        mut use_image: impl FnMut(&Contents) -> Result<(), ImageError>,
    ) -> Result<()> {
        match &self.source {
            Opened::Image(picture) => {
                let used = picture.read(processor).and_then(|it| use_image(&it));
                used.map_err(|cause| picture.refuse(cause))
            }
            Opened::Video(clip) => clip.for_each_frame(self.take(), processor, threads, use_image),
        }
    }

    /// What each byte of its pixels is written as.
    pub(crate) fn levels<T: Element>(&self) -> Levels<T> {
        let vision = &self.modality.vision;
        match vision.bf16_steps() {
            Some((rescale, mean_std)) => Levels::in_bf16(rescale, mean_std),
            None => Levels::new(&vision.normalise, self.subject.profile),
        }
    }

    /// The fill tokens that it has beyond those in its text.
    pub(super) fn repeats(&self) -> u64 {
        (self.recipe.fills()).fold(0, |sum, count| sum.saturating_add(count - 1))
    }
}

/// `recipe` for each lower number of pieces, in steps of about 3% once those are more than one.
fn with_fewer_frames(recipe: Recipe, take: &Take) -> impl Iterator<Item = Recipe> {
    let depth = recipe.depth();
    let counts = iter::successors(Some(1), |pieces| Some(pieces + 1 + pieces / 32));
    let counts = counts.map(move |pieces| pieces * depth);
    (counts.take_while(|&count| count < take.len())).map(move |count| Recipe {
        take: Some(take.thinned(count).into()),
        ..recipe.clone()
    })
}

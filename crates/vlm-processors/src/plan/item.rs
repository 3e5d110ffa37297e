//! One item of a row: what is to be made of it, and the text that replaces its placeholder.

use std::{ops::Range, sync::Arc};

use text_encoder::Prompt;

use crate::{
    ImagePart, Processor,
    error::{Error, ImageError, Result},
    family::{Kind, Subject},
    geometry,
    model::Modality,
    recipe::{Recipe, Run},
    request::Picture,
};

#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub modality: Arc<Modality>,
    pub picture: Picture,
    pub subject: Subject,
    pub recipe: Recipe,
    /// Its markers, with one fill token for each run of them.
    pub text: String,
    /// The tokens that it has when it stands alone.
    pub tokens: u64,
    /// From its first fill token to its last, once it is in a row.
    pub span: Range<usize>,
    /// The bytes of its pixels.
    pub bytes: u64,
}

/// Finds and measures the images of one request.
pub(super) fn open<'a>(
    processor: &Processor,
    parts: impl Iterator<Item = &'a ImagePart>,
) -> Result<Vec<Picture>> {
    let open = |(index, part): (usize, &ImagePart)| {
        if let Some((name, problem)) = part.pixels.fault(processor.model.spec.takes_pixel_range()) {
            let at = format!("{name} of image [{index}]");
            return Err(Error::request(at, problem));
        }
        Picture::open(part, index, processor.media.as_deref(), processor.options())
    };
    parts.enumerate().map(open).collect()
}

/// The items of one row, from its pictures, each with the number of images in its chat.
pub(super) fn of_row<'a>(
    processor: &Processor,
    pictures: impl Iterator<Item = (&'a Picture, usize)>,
) -> Result<Vec<Item>> {
    let mut marker_bytes = 0;
    let plan = |(place, (picture, images_in_chat))| {
        let item = Item::image(processor, picture, place, images_in_chat)?;
        marker_bytes += item.text.len() as u64;
        (processor.options().limits).check_markers(marker_bytes)?;
        Ok(item)
    };
    pictures.enumerate().map(plan).collect()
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
            .ok_or_else(|| Error::request(&picture.name, Kind::Image.not_taken()))?;
        let subject = Subject {
            size: picture.size,
            pixels: picture.pixels.or(processor.options().pixels),
            images_in_chat,
            place,
            profile: processor.profile(),
        };
        let recipe = match picture.size.area() {
            0 => Err(geometry::Error::Empty { size: picture.size }),
            _ => modality.vision.family.recipe(&subject),
        };
        let recipe = recipe.map_err(|error| picture.refuse(error))?;
        Self::new(processor, modality, picture, subject, recipe)
    }

    /// The other ways in which the model would take it, for a budget to choose from.
    pub(super) fn alternatives(&self, processor: &Processor) -> impl Iterator<Item = Self> {
        let recipes = self.modality.vision.family.alternatives(&self.subject);
        recipes.into_iter().flat_map(|recipe| {
            Self::new(
                processor,
                &self.modality,
                &self.picture,
                self.subject,
                recipe,
            )
        })
    }

    fn new(
        processor: &Processor,
        modality: &Arc<Modality>,
        picture: &Picture,
        subject: Subject,
        mut recipe: Recipe,
    ) -> Result<Self> {
        let limit = processor.options().limits.image.max_image_pixels;
        let sizes = recipe.sizes(picture.size, processor.profile());
        if let Some(&size) = sizes.iter().find(|size| size.area() > limit) {
            return Err(picture.refuse(ImageError::TooLargeOnTheWay { size, limit }));
        }
        recipe.tokens.retain(|run| *run != Run::Fill(0));
        let text: String = (recipe.tokens.iter())
            .map(|run| match run {
                Run::Fill(_) => modality.fill_token.as_str(),
                Run::Text(markers) => markers,
            })
            .collect();
        let unrepeated = match text.as_str() {
            "" => 0,
            alone if alone == modality.fill_token => 1,
            _ => (processor.tokenizer())
                .prompt_ids(&Prompt::trusted(&text), false)?
                .len(),
        };
        let value_bytes = processor.pixel_type(&modality.vision).dtype().size();
        let mut item = Self {
            modality: modality.clone(),
            picture: picture.clone(),
            subject,
            bytes: recipe.values().saturating_mul(value_bytes as u64),
            recipe,
            text,
            tokens: 0,
            span: 0..0,
        };
        item.tokens = item.repeats().saturating_add(unrepeated as u64);
        Ok(item)
    }

    /// The fill tokens that it has beyond those in its text.
    pub(super) fn repeats(&self) -> u64 {
        (self.recipe.fills()).fold(0, |sum, count| sum.saturating_add(count - 1))
    }
}

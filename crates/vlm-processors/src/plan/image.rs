//! One image of a plan.

use std::ops::Range;

use pixel_ops::Size;
use text_encoder::Prompt;

use crate::{
    ImagePart, Processor,
    error::{Error, ImageError, Result},
    family::Subject,
    geometry::Frame,
    recipe::{self, Recipe, Run},
    request::Picture,
};

/// What will become of one image.
#[derive(Clone, Debug)]
pub struct PlannedImage {
    pub(crate) picture: Picture,
    pub(crate) subject: Subject,
    pub(crate) recipe: Recipe,
    /// What replaces the placeholder, as ids and how often each is repeated.
    pub(crate) runs: Vec<(u32, u64)>,
    pub(super) span: Range<usize>,
    bytes_per_value: u64,
}

impl PlannedImage {
    /// Finds and measures the images of one request.
    pub(super) fn open<'a>(
        processor: &Processor,
        parts: impl Iterator<Item = &'a ImagePart>,
    ) -> Result<Vec<Picture>> {
        let open = |(index, part): (usize, &ImagePart)| {
            if let Some((name, problem)) = part.pixels.fault(processor.model.spec.has_pixel_range) {
                return Err(Error::request(
                    format!("{name} of image [{index}]"),
                    problem,
                ));
            }
            Picture::open(part, index, processor.media.as_deref(), processor.options())
        };
        parts.enumerate().map(open).collect()
    }

    pub(super) fn new(
        processor: &Processor,
        picture: Picture,
        images_in_chat: usize,
    ) -> Result<Self> {
        let pixels = picture.pixels.or(processor.options().pixels);
        let subject = Subject {
            size: picture.size,
            pixels,
            images_in_chat,
            profile: processor.profile(),
        };
        if picture.size.area() == 0 {
            return Err(picture.refuse(crate::geometry::Error::Empty { size: picture.size }));
        }
        let recipe = processor
            .model
            .vision
            .family
            .recipe(&subject)
            .map_err(|error| picture.refuse(error))?;
        Self::with_recipe(processor, picture, subject, recipe)
    }

    pub(super) fn with_recipe(
        processor: &Processor,
        picture: Picture,
        subject: Subject,
        recipe: Recipe,
    ) -> Result<Self> {
        let limit = processor.options().limits.image.max_image_pixels;
        let sizes = recipe.sizes(picture.size, processor.profile());
        if let Some(&size) = sizes.iter().find(|size| size.area() > limit) {
            return Err(picture.refuse(ImageError::TooLargeOnTheWay { size, limit }));
        }
        let mut runs = Vec::new();
        for run in &recipe.tokens {
            match run {
                Run::Image(count) => runs.push((processor.model.image_id, *count)),
                Run::Text(markers) => {
                    let ids = processor
                        .tokenizer()
                        .prompt_ids(&Prompt::trusted(markers), false)?;
                    runs.extend(ids.into_iter().map(|id| (id, 1)));
                }
            }
        }
        Ok(Self {
            picture,
            subject,
            recipe,
            runs,
            span: 0..0,
            bytes_per_value: processor.pixel_type().bytes(),
        })
    }

    /// Its path or URL, else its number in the request.
    pub fn name(&self) -> &str {
        &self.picture.name
    }

    /// The upright size of the source picture.
    pub fn size(&self) -> Size {
        self.picture.size
    }

    /// The size that it is resized to, before any padding or cropping.
    pub fn resized(&self) -> Size {
        self.recipe.main_view().resized
    }

    /// The columns and rows of tiles, not counting an overview; for Qwen2-VL and later, of tokens.
    pub fn grid(&self) -> Size {
        let view = self.recipe.main_view();
        let cell = recipe::cell(view);
        Size::new(
            view.canvas.width / cell.width,
            view.canvas.height / cell.height,
        )
    }

    /// Its entries in `pixel_values`: tiles, any overview included, or patches.
    pub fn cells(&self) -> u64 {
        self.recipe.cells()
    }

    /// The tokens that replace its placeholder, markers included.
    pub fn tokens(&self) -> u64 {
        self.runs
            .iter()
            .map(|&(_, count)| count)
            .fold(0, u64::saturating_add)
    }

    /// The half-open range from its first image token to its last, in its row without padding.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// The bytes that it takes up in `pixel_values`, without padding.
    pub fn pixel_bytes(&self) -> u64 {
        self.recipe.values().saturating_mul(self.bytes_per_value)
    }

    /// Maps points and boxes between the source picture and what the model sees.
    pub fn frame(&self) -> Frame {
        self.recipe.frame(self.size())
    }
}

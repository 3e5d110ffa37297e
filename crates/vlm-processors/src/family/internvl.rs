//! InternVL: the image stretched onto the grid of tiles that suits its shape, then a thumbnail.

use pixel_ops::{Filter, Profile, Size};

use super::{
    Calls, Family, Spec, Subject, Vision,
    steps::grids::{self, MAX_TILES},
    video,
};
use crate::{
    error::Result,
    geometry,
    recipe::{Recipe, Run, one_tile, tiles},
    settings::{CLIP, SIDES, Settings},
};

pub(super) const SPEC: Spec = Spec {
    processor_classes: &["InternVLProcessor"],
    model_types: &["internvl"],
    image_processors: &["GotOcr2ImageProcessor"],
    settings: &[
        "crop_to_patches",
        "default_to_square",
        "do_resize",
        "max_patches",
        "min_patches",
        "size",
    ],
    // The processor asks for tiles on every call.
    ignored_settings: &["crop_to_patches"],
    grounding_tokens: &["<ref>", "</ref>", "<box>", "</box>", "<quad>", "</quad>"],
    calls: Calls {
        pad_left: true,
        ..Calls::USUAL
    },
    video: |_| Some(&video::internvl::SPEC),
    ..Spec::new("InternVL", load)
};

#[derive(Debug)]
struct InternVl {
    tile: Size,
    /// By rising number of tiles. None without `crop_to_patches`.
    grids: Option<Vec<Size>>,
    resizes: bool,
    tokens: Tokens,
}

/// What stands for a tile, of an image or of a video.
#[derive(Debug)]
pub(super) struct Tokens {
    pub per_tile: u64,
    pub fill: String,
    pub start: String,
    pub end: String,
}

impl Tokens {
    pub fn read(settings: &Settings) -> Result<Self> {
        let per_tile = (settings.processor).number("image_seq_length", Some(256), SIDES)?;
        Ok(Self {
            per_tile: per_tile.into(),
            start: settings.token("start_image_token")?,
            end: settings.token("end_image_token")?,
            fill: settings.token("context_image_token")?,
        })
    }
}

fn load(settings: &Settings) -> Result<Vision> {
    let image = &settings.image;
    let least = image.number("min_patches", Some(1), 0..=MAX_TILES)?.max(1);
    let mut grids = Vec::from_iter(grids::all(
        least..=image.count("max_patches", 12, MAX_TILES)?,
    ));
    grids.sort_by_key(|grid| grid.area());
    let family = InternVl {
        tile: image.exact_size("size", Size::square(384))?,
        grids: image.flag("crop_to_patches", true)?.then_some(grids),
        resizes: image.flag("do_resize", true)?,
        tokens: Tokens::read(settings)?,
    };
    Ok(Vision {
        placeholder: Some(family.tokens.fill.clone()),
        ..Vision::read(family, image, Filter::Bicubic, CLIP)?
    })
}

impl InternVl {
    fn on(&self, grid: Size, tile: Size) -> Recipe {
        let thumbnail = (grid.area() > 1).then(|| one_tile(tile));
        let count = (grid.area() + u64::from(thumbnail.is_some())) * self.tokens.per_tile;
        let shots = [tiles(grid, tile)].into_iter().chain(thumbnail);
        Recipe::marked(
            shots,
            Run::between(&self.tokens.start, count, &self.tokens.end),
        )
    }
}

impl Family for InternVl {
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error> {
        // The Pillow backend takes a limit of one tile for no tiling.
        let tiles = |grids: &&Vec<Size>| grids.len() > 1 || subject.profile == Profile::Torchvision;
        Ok(match self.grids.as_ref().filter(tiles) {
            Some(grids) => self.on(grids::nearest(grids, subject.size, self.tile), self.tile),
            None if self.resizes => self.on(Size::square(1), self.tile),
            None => self.on(Size::square(1), subject.size),
        })
    }

    /// What a lower `max_patches` would give.
    fn alternatives(&self, subject: &Subject) -> Vec<Recipe> {
        let grids = grids::fewer(
            self.grids.as_deref().unwrap_or_default(),
            subject.size,
            self.tile,
        );
        grids
            .into_iter()
            .map(|grid| self.on(grid, self.tile))
            .collect()
    }
}

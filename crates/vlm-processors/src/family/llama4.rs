//! Llama 4: the image padded onto a grid of tiles, then a thumbnail, all in bfloat16.

use pixel_ops::{Filter, Size, View};

use super::{
    Calls, Family, Spec, Subject, Vision,
    steps::grids::{self, MAX_TILES},
};
use crate::{
    error::Result,
    geometry,
    recipe::{Recipe, Run, one_tile, tiles},
    settings::{HALVES, Settings},
};

pub(super) const SPEC: Spec = Spec {
    processor_classes: &["Llama4Processor"],
    model_types: &["llama4"],
    image_processors: &["Llama4ImageProcessor"],
    settings: &[
        "default_to_square",
        "do_resize",
        "max_patches",
        "resize_to_max_canvas",
        "size",
    ],
    has_pillow_backend: false,
    calls: Calls {
        pad_left: true,
        ..Calls::USUAL
    },
    ..Spec::new("Llama 4", load)
};

#[derive(Debug)]
struct Llama4 {
    tile: u32,
    max_tiles: u32,
    /// `resize_to_max_canvas`. Without it an image is enlarged to one tile at most.
    enlarges: bool,
    tokens_per_tile: u64,
}

fn load(settings: &Settings) -> Result<Vision> {
    let (image, processor) = (&settings.image, &settings.processor);
    image.require("do_resize", true, "the model takes tiles")?;
    if image.flag("do_normalize", true)? {
        image.require("do_rescale", true, "bytes are not normalised without it")?;
    }
    let tile = image.exact_size("size", Size::square(336))?;
    let patches = Size::square(tile.width / processor.count("patch_size", 14, 1024)?).area();
    let shuffled = (1.0 / processor.ratio("pixel_shuffle_ratio", 0.5)?.powi(2)).round_ties_even();
    let family = Llama4 {
        tile: tile.width,
        max_tiles: image.count("max_patches", 16, MAX_TILES)?,
        enlarges: image.flag("resize_to_max_canvas", false)?,
        tokens_per_tile: patches.checked_div(shuffled as u64).unwrap_or(0),
    };
    if tile.width != tile.height || family.tokens_per_tile == 0 {
        let reason =
            "tiles must be square, and hold a token at the patch_size and pixel_shuffle_ratio";
        return Err(image.refuse_value("size", reason));
    }
    Ok(Vision {
        in_bf16: true,
        placeholder: Some(processor.text("image_token")?.unwrap_or("<|image|>").into()),
        fill_token: Some("<|patch|>".into()),
        ..Vision::read(family, image, Filter::Bilinear, HALVES)?
    })
}

/// How far one side of an image may be scaled.
struct Stretch {
    to: u32,
    scale: f64,
    /// Where the canvas bounds a side, transformers has it as a tensor, and so scales by an `f32`.
    is_f32: bool,
}

impl Stretch {
    fn of(&self, side: u32) -> u32 {
        match self.is_f32 {
            true => (side as f32 * self.scale as f32) as u32,
            false => (f64::from(side) * self.scale) as u32,
        }
    }
}

impl Llama4 {
    /// The grid that takes the least enlarging, else the least shrinking; of those, the smallest.
    fn grid(&self, size: Size, max_tiles: u32) -> Size {
        let rank = |grid: &Size| {
            let along = |tiles: u32, side: u32| (tiles * self.tile) as f32 / side as f32;
            let scale = along(grid.width, size.width).min(along(grid.height, size.height));
            let (shrinks, order) = (scale < 1.0, i64::from(scale.to_bits()));
            (
                shrinks,
                if shrinks || self.enlarges {
                    -order
                } else {
                    order
                },
                grid.area(),
            )
        };
        grids::all(1..=max_tiles)
            .min_by_key(rank)
            .expect("one tile is a grid")
    }

    fn stretch(&self, side: u32, room: u32) -> Stretch {
        match side.max(self.tile) {
            to if to <= room && !self.enlarges => Stretch {
                to,
                scale: f64::from(to) / f64::from(side),
                is_f32: false,
            },
            _ => Stretch {
                to: room,
                scale: f64::from(room as f32 / side as f32),
                is_f32: true,
            },
        }
    }

    /// The image's size on the canvas.
    fn fitted(&self, size: Size, canvas: Size) -> Size {
        let x = self.stretch(size.width, canvas.width);
        let y = self.stretch(size.height, canvas.height);
        let is_width_tighter = match x.is_f32 || y.is_f32 {
            true => (x.scale as f32) < y.scale as f32,
            false => x.scale < y.scale,
        };
        match is_width_tighter {
            true => Size::new(x.to, x.of(size.height).clamp(1, y.to)),
            false => Size::new(y.of(size.width).clamp(1, x.to), y.to),
        }
    }

    fn on(&self, grid: Size, size: Size) -> Recipe {
        let (tile, fill) = (Size::square(self.tile), || Run::Fill(self.tokens_per_tile));
        let view = tiles(grid, tile);
        let resized = self.fitted(size, view.canvas);
        let mut recipe = Recipe::marked([View { resized, ..view }], [Run::text("<|image_start|>")]);
        if grid.area() > 1 {
            for column in (0..grid.height).flat_map(|_| 1..=grid.width) {
                let axis = if column < grid.width { 'x' } else { 'y' };
                recipe
                    .tokens
                    .extend([fill(), Run::Text(format!("<|tile_{axis}_separator|>"))]);
            }
            recipe.shots.push(one_tile(tile).into());
        }
        recipe
            .tokens
            .extend([Run::text("<|image|>"), fill(), Run::text("<|image_end|>")]);
        recipe
    }
}

impl Family for Llama4 {
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error> {
        Ok(self.on(self.grid(subject.size, self.max_tiles), subject.size))
    }

    /// What a lower `max_patches` would give.
    fn alternatives(&self, subject: &Subject) -> Vec<Recipe> {
        let mut grids =
            Vec::from_iter((1..self.max_tiles).map(|most| self.grid(subject.size, most)));
        grids.dedup();
        grids
            .into_iter()
            .map(|grid| self.on(grid, subject.size))
            .collect()
    }
}

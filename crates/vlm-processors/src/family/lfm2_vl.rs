//! LFM2-VL: a small image at about its own size, and a large one as tiles and a thumbnail.

use std::iter::successors;

use pixel_ops::{Filter, Size};

use super::{
    Calls, Companion, Family, PatchForm, Spec, Stacking, Subject, Table, Vision, per_piece,
    steps::{
        grids::{self, MAX_TILES},
        patching::whole_squares,
        python_set,
    },
};
use crate::{
    error::Result,
    geometry::{self, SmartResize},
    recipe::{Recipe, Run, Shot, tiles},
    settings::{HALVES, SIDES, Settings},
};

pub(super) const SPEC: Spec = Spec {
    processor_classes: &["Lfm2VlProcessor"],
    model_types: &["lfm2_vl"],
    image_processors: &["Lfm2VlImageProcessor"],
    settings: &[
        "do_image_splitting",
        "do_pad",
        "downsample_factor",
        "encoder_patch_size",
        "max_image_tokens",
        "max_pixels_tolerance",
        "max_tiles",
        "min_image_tokens",
        "min_tiles",
        "tile_size",
        "use_image_special_tokens",
        "use_thumbnail",
    ],
    ignored_settings: &["use_image_special_tokens"],
    has_pillow_backend: false,
    calls: Calls {
        add_special_tokens: false,
        ..Calls::USUAL
    },
    ..Spec::new("LFM2-VL", load)
};

#[derive(Debug)]
struct Lfm2Vl {
    /// For a small image or a thumbnail.
    bounds: SmartResize,
    /// How many times the upper bound an image may be without being tiled.
    tolerance: f64,
    tile: Size,
    /// By rising number of tiles. Empty if images are never tiled.
    grids: Vec<Size>,
    has_thumbnail: bool,
    room: u64,
    is_marked: bool,
    start: String,
    thumbnail: String,
    end: String,
}

fn load(settings: &Settings) -> Result<Vision> {
    let image = &settings.image;
    image.require("do_pad", true, "the model needs the mask and the shapes")?;
    let patch = image.count("encoder_patch_size", 16, 1024)?;
    let merge = image.count("downsample_factor", 2, 64)?;
    let per_token = Size::square(patch * merge).area();
    let min_pixels = per_token * u64::from(image.count("min_image_tokens", 64, 1 << 20)?);
    let max_pixels = per_token * u64::from(image.count("max_image_tokens", 256, 1 << 20)?);
    let tile = Size::square(image.number("tile_size", Some(512), SIDES)?);
    let (mut grids, mut most_area) = (Vec::new(), max_pixels);
    if image.flag("do_image_splitting", true)? {
        whole_squares(tile, patch).map_err(|error| image.refuse_value("tile_size", error))?;
        let least = image.count("min_tiles", 2, MAX_TILES)?;
        let most = image.number("max_tiles", Some(10), least..=MAX_TILES)?;
        grids = in_order(least, most);
        most_area = most_area.max(tile.area());
    }
    let token = |name, usual: &str| settings.named_token(name).unwrap_or(usual).to_owned();
    let family = Lfm2Vl {
        bounds: SmartResize {
            patch_size: patch,
            merge_size: merge,
            min_pixels,
            max_pixels,
        },
        tolerance: image.ratio("max_pixels_tolerance", 2.0)?,
        tile,
        grids,
        has_thumbnail: image.flag("use_thumbnail", true)?,
        room: most_area / Size::square(patch).area(),
        is_marked: image.flag("use_image_special_tokens", true)?,
        start: token("image_start_token", "<|image_start|>"),
        thumbnail: token("image_thumbnail_token", "<|img_thumbnail|>"),
        end: token("image_end_token", "<|image_end|>"),
    };
    Ok(Vision {
        patch_form: PatchForm::ChannelsLast,
        stacking: Stacking::ByPiece,
        companion: Some(("pixel_attention_mask", Companion::PatchMask)),
        ..Vision::read(family, image, Filter::Bilinear, HALVES)?
    })
}

/// transformers finds the grids by their longer side and keeps them in a set, whose order decides
/// between grids of as many tiles that suit an image equally.
pub(super) fn in_order(least: u32, most: u32) -> Vec<Size> {
    let mut found = Vec::from_iter(grids::all(least..=most).filter(|_| most > 1));
    found.sort_by_key(|grid| grid.width.max(grid.height).max(least));
    let mut grids = python_set::reordered(found);
    grids.sort_by_key(|grid| grid.area());
    grids
}

impl Lfm2Vl {
    fn unit(&self) -> u32 {
        self.bounds.patch_size * self.bounds.merge_size
    }

    fn is_tiled(&self, size: Size) -> bool {
        let (patch, unit) = (f64::from(self.bounds.patch_size), f64::from(self.unit()));
        let rounded = |side: u32| ((f64::from(side) / unit).round_ties_even() * unit).max(patch);
        let most = self.bounds.max_pixels as f64 * self.tolerance;
        !self.grids.is_empty() && rounded(size.width) * rounded(size.height) > most
    }

    /// A small image or a thumbnail, of about `max_pixels` at most.
    fn small(&self, size: Size, max_pixels: u64) -> Result<Shot, geometry::Error> {
        let mut bounds = self.bounds;
        bounds.max_pixels = max_pixels;
        let (canvas, token) = (bounds.resize_any(size)?, Size::square(self.unit()));
        Ok(Shot::of_patches(canvas, bounds.patch_size, token))
    }

    /// One shot, with the tokens of a small image.
    fn alone(&self, shot: Shot, small: &Shot) -> Recipe {
        self.marked(vec![shot], vec![Run::Fill(small.grid().area())])
    }

    fn tiled(&self, grid: Size, small: Shot) -> Recipe {
        let canvas = tiles(grid, self.tile).canvas;
        let shot = Shot::of_patches(canvas, self.bounds.patch_size, self.tile).sliced();
        if grid.area() == 1 {
            return self.alone(shot, &small);
        }
        let per_tile = Size::square(self.tile.width.div_ceil(self.unit())).area();
        let (mut shots, mut tokens) = (vec![shot], Vec::new());
        for row in 1..=grid.height {
            for column in 1..=grid.width {
                let place = Run::Text(format!("<|img_row_{row}_col_{column}|>"));
                tokens.extend([place, Run::Fill(per_tile)]);
            }
        }
        if self.has_thumbnail {
            tokens.extend([Run::text(&self.thumbnail), Run::Fill(small.grid().area())]);
            shots.push(small);
        }
        self.marked(shots, tokens)
    }

    fn marked(&self, shots: Vec<Shot>, inner: Vec<Run>) -> Recipe {
        let mut tokens = [
            vec![Run::text(&self.start)],
            inner,
            vec![Run::text(&self.end)],
        ]
        .concat();
        tokens.retain(|run| self.is_marked || matches!(run, Run::Fill(_)));
        Recipe {
            room: self.room,
            ..Recipe::marked(shots, tokens)
        }
    }
}

impl Family for Lfm2Vl {
    fn recipe(&self, &Subject { size, .. }: &Subject) -> Result<Recipe, geometry::Error> {
        let small = self.small(size, self.bounds.max_pixels)?;
        Ok(match self.is_tiled(size) {
            true => self.tiled(grids::nearest(&self.grids, size, self.tile), small),
            false => self.alone(small.clone(), &small),
        })
    }

    /// Fewer tiles, none, and then lower bounds down to `min_image_tokens`.
    fn alternatives(&self, &Subject { size, .. }: &Subject) -> Vec<Recipe> {
        let (least, most) = (self.bounds.min_pixels, self.bounds.max_pixels);
        let lower = |&pixels: &u64| (pixels > least).then(|| least.max(pixels * 15 / 16));
        let smaller = successors(Some(most), lower).flat_map(|it| self.small(size, it));
        let mut recipes = Vec::from_iter(smaller.map(|it| self.alone(it.clone(), &it)));
        if let (true, Ok(small)) = (self.is_tiled(size), self.small(size, most)) {
            let grids = grids::fewer(&self.grids, size, self.tile).into_iter();
            let several = grids.filter(|grid| grid.area() > 1);
            recipes.extend(several.map(|grid| self.tiled(grid, small.clone())));
        }
        recipes
    }

    fn tables(&self, items: &[(&Subject, &Recipe)]) -> Vec<Table> {
        vec![per_piece("spatial_shapes", items, i64::from)]
    }
}

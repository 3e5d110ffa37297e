//! LFM2-VL: a small picture at about its own size, and a large one as tiles and a thumbnail.

use pixel_ops::{Filter, Size};

use super::{
    Calls, Companion, Family, PatchForm, Spec, Stacking, Subject, Table, Vision,
    steps::{
        grids::{self, MAX_TILES},
        patching::whole_squares,
        python_set,
    },
    table,
};
use crate::{
    error::Result,
    geometry::{self, SmartResize},
    recipe::{Recipe, Run, Shot, cells, tiles},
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
    /// For a small picture or a thumbnail.
    bounds: SmartResize,
    /// How many times the upper bound a picture may be without being tiled.
    tolerance: f64,
    tile: Size,
    /// By rising number of tiles. Empty if pictures are never tiled.
    grids: Vec<Size>,
    has_thumbnail: bool,
    room: u64,
    /// What starts a picture, starts its thumbnail, and ends it, unless it has no markers.
    markers: Option<[String; 3]>,
}

fn load(settings: &Settings) -> Result<Vision> {
    let image = &settings.image;
    image.require("do_pad", true, "the model needs the mask and the shapes")?;
    let patch = image.count("encoder_patch_size", 16, 1024)?;
    let merge = image.count("downsample_factor", 2, 64)?;
    let pixels = |key, tokens| {
        Ok::<_, crate::Error>(
            u64::from(image.count(key, tokens, 1 << 20)?) * Size::square(patch * merge).area(),
        )
    };
    let (min_pixels, max_pixels) = (
        pixels("min_image_tokens", 64)?,
        pixels("max_image_tokens", 256)?,
    );
    let tile = Size::square(image.number("tile_size", Some(512), SIDES)?);
    let (mut grids, mut most_area) = (Vec::new(), max_pixels);
    if image.flag("do_image_splitting", true)? {
        whole_squares(tile, patch).map_err(|error| image.refuse_value("tile_size", error))?;
        let least = image.count("min_tiles", 2, MAX_TILES)?;
        grids = in_order(
            least,
            image.number("max_tiles", Some(10), least..=MAX_TILES)?,
        );
        most_area = most_area.max(tile.area());
    }
    let token = |name, usual: &str| settings.named_token(name).unwrap_or(usual).to_owned();
    let markers = [
        token("image_start_token", "<|image_start|>"),
        token("image_thumbnail_token", "<|img_thumbnail|>"),
        token("image_end_token", "<|image_end|>"),
    ];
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
        markers: image
            .flag("use_image_special_tokens", true)?
            .then_some(markers),
    };
    Ok(Vision {
        patch_form: PatchForm::ChannelsLast,
        stacking: Stacking::ByPiece,
        companion: Some(("pixel_attention_mask", Companion::PatchMask)),
        ..Vision::read(family, image, Filter::Bilinear, HALVES)?
    })
}

/// transformers finds the grids by their longer side and keeps them in a set, whose order decides
/// between grids of as many tiles that suit a picture equally.
pub(super) fn in_order(least: u32, most: u32) -> Vec<Size> {
    let mut found = Vec::from_iter(grids::all(least..=most).filter(|_| most > 1));
    found.sort_by_key(|grid| grid.width.max(grid.height).max(least));
    let pairs = python_set::reordered(found.iter().map(|grid| [grid.width, grid.height]));
    let mut grids = Vec::from_iter(
        pairs
            .into_iter()
            .map(|[columns, rows]| Size::new(columns, rows)),
    );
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

    fn on(
        &self,
        grid: Option<Size>,
        bounds: SmartResize,
        size: Size,
    ) -> Result<Recipe, geometry::Error> {
        let (patch, unit) = (bounds.patch_size, self.unit());
        let small = Shot::of_patches(bounds.resize_any(size)?, patch, Size::square(unit));
        let marker = |index: usize| self.markers.as_ref().map(|it| Run::text(&it[index]));
        let sliced =
            |grid| Shot::of_patches(tiles(grid, self.tile).canvas, patch, self.tile).sliced();
        let (mut shots, mut tokens) = (Vec::from_iter(grid.map(sliced)), Vec::from_iter(marker(0)));
        let small_tokens = Run::Fill(small.grid().area());
        match grid.filter(|grid| grid.area() > 1) {
            Some(grid) => {
                let per_tile = Size::square(self.tile.width.div_ceil(unit)).area();
                for (row, column) in
                    (1..=grid.height).flat_map(|row| (1..=grid.width).map(move |it| (row, it)))
                {
                    let place = format!("<|img_row_{row}_col_{column}|>");
                    tokens.extend(self.markers.is_some().then_some(Run::Text(place)));
                    tokens.push(Run::Fill(per_tile));
                }
                if self.has_thumbnail {
                    shots.push(small);
                    tokens.extend(marker(1).into_iter().chain([small_tokens]));
                }
            }
            // A single tile is counted as the small picture would be.
            None => {
                shots.extend(grid.is_none().then_some(small));
                tokens.push(small_tokens);
            }
        }
        tokens.extend(marker(2));
        Ok(Recipe {
            room: self.room,
            ..Recipe::marked(shots, tokens)
        })
    }
}

impl Family for Lfm2Vl {
    fn recipe(&self, &Subject { size, .. }: &Subject) -> Result<Recipe, geometry::Error> {
        let grid = self
            .is_tiled(size)
            .then(|| grids::nearest(&self.grids, size, self.tile));
        self.on(grid, self.bounds, size)
    }

    /// Fewer tiles, none, and then lower bounds down to `min_image_tokens`.
    fn alternatives(&self, &Subject { size, .. }: &Subject) -> Vec<Recipe> {
        let SmartResize {
            min_pixels,
            max_pixels,
            ..
        } = self.bounds;
        let grids = grids::fewer(&self.grids, size, self.tile).into_iter();
        let tiled = grids.filter(|grid| grid.area() > 1 && self.is_tiled(size));
        let lower =
            |pixels: &u64| (*pixels > min_pixels).then(|| (pixels * 15 / 16).max(min_pixels));
        let small = std::iter::successors(Some(max_pixels), lower).map(|max_pixels| {
            self.on(
                None,
                SmartResize {
                    max_pixels,
                    ..self.bounds
                },
                size,
            )
        });
        (tiled
            .map(|grid| self.on(Some(grid), self.bounds, size))
            .chain(small))
        .flatten()
        .collect()
    }

    fn tables(&self, items: &[(&Subject, &Recipe)]) -> Vec<Table> {
        let pieces = items.iter().flat_map(|(_, recipe)| recipe.pieces());
        let shapes = pieces.map(|(view, _)| cells(&view));
        vec![table(
            "spatial_shapes",
            shapes.map(|it| [it.height, it.width].map(i64::from)),
        )]
    }
}

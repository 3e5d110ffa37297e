//! Idefics3, SmolVLM and Granite Docling: tiles marked by row and column, then the whole image.

use pixel_ops::{Filter, Layout, Size, View};

use super::{Companion, Family, Spec, Stacking, Subject, Unscaled, Vision, video};
use crate::{
    error::Result,
    geometry,
    recipe::{Recipe, Run, Step, one_tile},
    settings::{HALVES, SIDES, Section, Settings, SizeRule},
};

pub(super) const SPEC: Spec = Spec {
    processor_classes: &["Idefics3Processor", "SmolVLMProcessor"],
    model_types: &["idefics3", "smolvlm", "modernvbert", "ultravbert"],
    image_processors: &["Idefics3ImageProcessor", "SmolVLMImageProcessor"],
    settings: &[
        "default_to_square",
        "do_image_splitting",
        "do_pad",
        "do_resize",
        "max_image_size",
        "size",
    ],
    fixed_tokens: &[
        ("image_token", "<image>"),
        ("fake_image_token", FENCE),
        ("global_image_token", WHOLE),
    ],
    needed_tokens: &[FENCE],
    added_tokens: &["<end_of_utterance>"],
    video: video::smolvlm::spec,
    ..Spec::new("Idefics3 and SmolVLM", load)
};

pub(super) const FENCE: &str = "<fake_token_around_image>";
pub(super) const WHOLE: &str = "<global-img>";
const DEFAULT_TILE: u32 = 364;

#[derive(Debug)]
struct Idefics3 {
    resize: Option<SizeRule>,
    splits: bool,
    tile: u32,
    tokens_per_tile: u64,
}

fn load(settings: &Settings) -> Result<Vision> {
    let image = &settings.image;
    let family = Idefics3 {
        resize: resize_rule(image, "size")?,
        splits: image.flag("do_image_splitting", true)?,
        tile: tile_side(image)?,
        tokens_per_tile: tokens_per_tile(settings)?,
    };
    let pads = image.flag("do_pad", true)?;
    Ok(Vision {
        stacking: Stacking::ByRow,
        companion: pads.then_some(("pixel_attention_mask", Companion::PixelMask)),
        unscaled: if pads {
            Unscaled::Floats
        } else {
            Unscaled::Bytes
        },
        ..Vision::read(family, image, Filter::Lanczos, HALVES)?
    })
}

/// The first resize, which is at `key`, unless there is none.
pub(super) fn resize_rule(image: &Section, key: &str) -> Result<Option<SizeRule>> {
    let usual = SizeRule::LongestEdge(4 * DEFAULT_TILE);
    let size = || image.size(key, usual, image.flag("default_to_square", true)?);
    match image.flag("do_resize", true)?.then(size).transpose()? {
        Some(SizeRule::ShortestEdge(_)) => {
            Err(image.refuse_value(key, "it needs a longest_edge, or a height and a width"))
        }
        resize => Ok(resize),
    }
}

pub(super) fn tile_side(image: &Section) -> Result<u32> {
    let is_absent = image.get("max_image_size").is_none() && !image.is_null("max_image_size");
    // Each tile has a marker, so tiny ones make a plan costly before any limit sees it.
    let least = if image.is_requested("max_image_size") {
        128
    } else {
        8
    };
    let usual = is_absent.then_some(DEFAULT_TILE);
    image.number("max_image_size.longest_edge", usual, least..=*SIDES.end())
}

pub(super) fn tokens_per_tile(settings: &Settings) -> Result<u64> {
    let tokens = settings.processor.number("image_seq_len", Some(169), SIDES);
    tokens.map(u64::from)
}

impl Idefics3 {
    fn split(&self, size: Size, resize: Option<SizeRule>) -> Result<Recipe, geometry::Error> {
        let resized = match resize {
            Some(SizeRule::LongestEdge(edge)) => geometry::longest_edge(size, edge)?,
            Some(SizeRule::Exact(size)) => size,
            _ => size,
        };
        let tile = Size::square(self.tile);
        let canvas = if self.splits {
            geometry::whole_tiles(resized, self.tile)?
        } else {
            tile
        };
        let (mut steps, mut views, mut tokens) =
            (vec![Step::Resize(resized)], Vec::new(), Vec::new());
        let mut gap = "";
        if canvas != tile {
            let (rows, columns) = (canvas.height / self.tile, canvas.width / self.tile);
            if u64::from(rows) * u64::from(columns) > 1 << 18 {
                return Err(geometry::Error::Overflow { size });
            }
            // The whole image is taken from the canvas, so it has been resampled three times.
            steps.push(Step::Resize(canvas));
            views.push(View::stretched(canvas, Layout::Tiles { tile }));
            for row in 1..=rows {
                for column in 1..=columns {
                    tokens.extend(self.marked(gap, &format!("<row_{row}_col_{column}>")));
                    gap = "";
                }
                gap = "\n";
            }
            gap = "\n\n";
        }
        views.push(one_tile(tile));
        tokens.extend(self.marked(gap, WHOLE));
        tokens.push(Run::Text(FENCE.into()));
        Ok(Recipe {
            steps,
            ..Recipe::marked(views, tokens)
        })
    }

    fn marked(&self, gap: &str, marker: &str) -> [Run; 2] {
        [
            Run::Text(format!("{gap}{FENCE}{marker}")),
            Run::Fill(self.tokens_per_tile),
        ]
    }
}

impl Family for Idefics3 {
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error> {
        self.split(subject.size, self.resize)
    }

    /// What a `longest_edge` of fewer tiles would give.
    fn alternatives(&self, subject: &Subject) -> Vec<Recipe> {
        let Ok(full) = self.recipe(subject) else {
            return Vec::new();
        };
        let Size { width, height } = full.main().view.canvas;
        let most = (width.max(height) / self.tile).min(geometry::MAX_EDGE.div_ceil(self.tile) + 1);
        let edges = (1..most).map(|tiles| SizeRule::LongestEdge(tiles * self.tile));
        edges
            .filter_map(|edge| self.split(subject.size, Some(edge)).ok())
            .collect()
    }
}

//! LLaVA-NeXT, Granite Vision and LLaVA-OneVision: an overview, then a grid of tiles.

use std::num::NonZeroU32;

use encoding_core::ndarray::Array1;
use pixel_ops::{Filter, Layout, Size, View};
use serde_json::Value;

use super::{
    Family, Spec, Stacking, Subject, Table, Vision,
    llava::{features, patch_size, select_strategy},
    per_item, video,
};
use crate::{
    error::Result,
    geometry::{self, AnyRes, Features, Rate},
    recipe::{Recipe, Step, one_tile},
    settings::{CLIP, Settings, SizeRule, height_and_width},
};

pub(super) const LLAVA_NEXT: Spec = Spec {
    processor_classes: &["LlavaNextProcessor"],
    model_types: &["llava_next"],
    image_processors: &["LlavaNextImageProcessor"],
    settings: SETTINGS,
    ..Spec::new("LLaVA-NeXT and Granite Vision 3", |settings| {
        load(settings, None)
    })
};

pub(super) const GRANITE_4: Spec = Spec {
    processor_classes: &["Granite4VisionProcessor"],
    model_types: &["granite4_vision"],
    image_processors: &["LlavaNextImageProcessor"],
    settings: SETTINGS,
    // Its template sets a string off by stray spaces.
    strings_as_parts: true,
    ..Spec::new("Granite 4 Vision", |settings| {
        load(settings, downsample_rate(settings)?)
    })
};

pub(super) const ONE_VISION: Spec = Spec {
    processor_classes: &["LlavaOnevisionProcessor"],
    model_types: &["llava_onevision"],
    image_processors: &["LlavaOnevisionImageProcessor"],
    settings: SETTINGS,
    video: |_| Some(&video::one_vision::SPEC),
    ..Spec::new("LLaVA-OneVision", load_one_vision)
};

const SETTINGS: &[&str] = &[
    "crop_size",
    "default_to_square",
    "do_center_crop",
    "do_pad",
    "do_resize",
    PINPOINTS,
    "size",
];
const PINPOINTS: &str = "image_grid_pinpoints";
const RATE: &str = "downsample_rate";

#[derive(Debug)]
struct Tiled {
    geometry: AnyRes,
    /// OneVision does not tile the images of a chat that has several: it squares each like this.
    among_several: Option<Step>,
}

fn load(settings: &Settings, rate: Option<Rate>) -> Result<Vision> {
    let tile = tile_side(
        settings,
        SizeRule::ShortestEdge(224),
        Some(Size::square(224)),
    )?;
    let patches = tile / patch_size(settings, tile)?;
    let per_side = rate.map_or(Ok(patches), |rate| rate.apply(patches));
    let per_side = per_side.map_err(|error| settings.processor.refuse_value(RATE, error))?;
    let default = [(672, 336), (336, 672), (672, 672), (336, 1008), (1008, 336)]
        .map(|(w, h)| Size::new(w, h));
    vision(
        settings,
        default.into(),
        tile,
        features(settings, per_side)?,
        None,
    )
}

fn load_one_vision(settings: &Settings) -> Result<Vision> {
    let processor = &settings.processor;
    let tile = tile_side(settings, SizeRule::Exact(Size::square(384)), None)?;
    let per_tile = processor.number("num_image_tokens", None, 1..=1 << 20)?;
    let max_tiles = processor.value(
        "vision_aspect_ratio",
        NonZeroU32::new(9),
        "like \"anyres_max_9\"",
        |value| value.as_str()?.strip_prefix("anyres_max_")?.parse().ok(),
    )?;
    let per_side = per_tile.isqrt();
    let features = Features {
        additional: per_tile - per_side * per_side,
        strategy: select_strategy(settings)?,
        max_tiles: Some(max_tiles),
        ..Features::new(per_side)
    };
    (settings.image).require("do_resize", true, "the images of a chat must be resized")?;
    settings.image.forbid_override("image_mean")?;
    let default = (0..36)
        .map(|at| Size::new(384 * (1 + at % 6), 384 * (1 + at / 6)))
        .collect();
    vision(
        settings,
        default,
        tile,
        features,
        Some(Step::pad_with_mean(settings.image.mean(CLIP.0)?)),
    )
}

fn vision(
    settings: &Settings,
    default_pinpoints: Vec<Size>,
    tile: u32,
    features: Features,
    among_several: Option<Step>,
) -> Result<Vision> {
    let image = &settings.image;
    let read = |value: &Value| {
        value
            .as_array()?
            .iter()
            .map(height_and_width)
            .collect::<Option<Vec<_>>>()
    };
    let pinpoints = image.value(
        PINPOINTS,
        Some(default_pinpoints),
        "a list of [height, width] from 1 to 16384",
        read,
    )?;
    let geometry = AnyRes::new(pinpoints, tile, features)
        .map_err(|error| image.refuse_value(PINPOINTS, error))?;
    image.forbid_override(PINPOINTS)?;
    settings.agree((image, PINPOINTS), PINPOINTS, read)?;
    let family = Tiled {
        geometry,
        among_several,
    };
    Ok(Vision {
        stacking: Stacking::ByImage,
        ..Vision::read(family, image, Filter::Bicubic, CLIP)?
    })
}

/// The side of a tile. If `size` and `crop_size` differed, every tile would be resampled twice.
fn tile_side(settings: &Settings, size: SizeRule, crop: Option<Size>) -> Result<u32> {
    let image = &settings.image;
    let side = match image.size("size", size, image.flag("default_to_square", false)?)? {
        SizeRule::ShortestEdge(side) => side,
        SizeRule::Exact(Size { width, height }) if width == height => width,
        _ => return Err(image.refuse_value("size", "tiles must be square")),
    };
    let tile = Size::square(side);
    let differs = !image.is_null("crop_size")
        && image.size("crop_size", SizeRule::Exact(crop.unwrap_or(tile)), true)?
            != SizeRule::Exact(tile);
    match differs {
        true => {
            Err(image.refuse_value("crop_size", format!("it must equal size, which is {tile}")))
        }
        false => Ok(side),
    }
}

fn downsample_rate(settings: &Settings) -> Result<Option<Rate>> {
    let processor = &settings.processor;
    let read = |value: &Value| match value.as_f64() {
        Some(number) => Rate::try_from(number),
        None => value.as_str().unwrap_or_default().parse(),
    };
    let refuse = |_| {
        processor.refuse_value(
            RATE,
            "it must be a positive fraction such as \"4/8\" or 0.5",
        )
    };
    let rate = processor.get(RATE).map(read).transpose().map_err(refuse)?;
    settings.agree((processor, RATE), RATE, read)?;
    Ok(rate)
}

impl Tiled {
    fn tiled(&self, size: Size) -> Result<Recipe, geometry::Error> {
        let (tile, tiling) = (
            Size::square(self.geometry.tile()),
            self.geometry.tiling(size)?,
        );
        let tiles = View {
            resized: tiling.resized,
            left: ((tiling.canvas.width - tiling.resized.width) / 2).into(),
            top: ((tiling.canvas.height - tiling.resized.height) / 2).into(),
            ..View::stretched(tiling.canvas, Layout::Tiles { tile })
        };
        Ok(Recipe::new(
            [one_tile(tile), tiles],
            self.geometry.tokens(size)?,
        ))
    }

    fn squaring(&self, subject: &Subject) -> Option<Step> {
        self.among_several.filter(|_| subject.images_in_chat > 1)
    }
}

impl Family for Tiled {
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error> {
        let Some(pad) = self.squaring(subject) else {
            return self.tiled(subject.size);
        };
        let overview_and_newline = self.geometry.features().overview() + 1;
        let view = one_tile(Size::square(self.geometry.tile()));
        Ok(Recipe {
            steps: vec![pad],
            ..Recipe::new([view], overview_and_newline)
        })
    }

    /// The model works its tiling out again from `image_sizes`, so a smaller tiling needs a smaller
    /// declared size: the image's, scaled down to fit each pinpoint in turn.
    fn alternatives(&self, subject: &Subject) -> Vec<Recipe> {
        let Size { width, height } = subject.size;
        let fit = |room: &Size| {
            let scale = (f64::from(room.width) / f64::from(width))
                .min(f64::from(room.height) / f64::from(height));
            let side = |side: u32| ((f64::from(side) * scale).round() as u32).max(1);
            let declared = (scale < 1.0).then(|| Size::new(side(width), side(height)))?;
            Some(Recipe {
                declared: Some(declared),
                ..self.tiled(declared).ok()?
            })
        };
        let pinpoints = if self.squaring(subject).is_none() {
            self.geometry.pinpoints()
        } else {
            &[]
        };
        pinpoints.iter().filter_map(fit).collect()
    }

    fn tables(&self, items: &[(&Subject, &Recipe)]) -> Vec<Table> {
        vec![per_item("image_sizes", items, |subject, recipe| {
            let size = recipe.declared.unwrap_or(subject.size);
            [size.height, size.width]
        })]
    }

    fn of_chats(&self, items: &[&Subject]) -> Option<Table> {
        self.among_several?;
        let in_chat = |first: usize| Some(items.get(first)?.images_in_chat);
        let firsts = std::iter::successors(Some(0), |&first| Some(first + in_chat(first)?));
        let counts = firsts.filter_map(in_chat).map(|count| count as i64);
        Some(("batch_num_images", Array1::from_iter(counts).into()))
    }
}

//! Gemma 3: the image stretched to one size, and with pan and scan each of its crops too.

use pixel_ops::{Crop, Filter, Size};

use super::{Calls, Family, Spec, Subject, Vision, steps::grids::MAX_TILES};
use crate::{
    error::Result,
    geometry,
    recipe::{Recipe, Run, Shot, one_tile},
    settings::{HALVES, SIDES, Settings},
};

const SETTINGS: &[&str] = &[
    "do_pan_and_scan",
    "pan_and_scan_max_num_crops",
    "pan_and_scan_min_crop_size",
    "pan_and_scan_min_ratio_to_activate",
    "default_to_square",
    "do_resize",
    "size",
];

pub(super) const SPEC: Spec = Spec {
    processor_classes: &["Gemma3Processor"],
    model_types: &["gemma3", "t5gemma2", "t5gemma2_encoder"],
    image_processors: &["Gemma3ImageProcessor"],
    settings: SETTINGS,
    // The processor passes its own values for pan and scan on every call.
    ignored_settings: SETTINGS.split_at(4).0,
    calls: Calls {
        write_prompts: true,
        ..Calls::USUAL
    },
    token_types: Some("token_type_ids"),
    looks_ahead: |_| true,
    ..Spec::new("Gemma 3", load)
};

#[derive(Debug)]
struct Gemma3 {
    size: Option<Size>,
    /// The tokens of an image or a crop.
    tokens: [Run; 3],
    /// 0 without pan and scan.
    max_crops: u32,
    min_crop_side: u32,
    min_aspect: f64,
}

fn load(settings: &Settings) -> Result<Vision> {
    let (image, start) = (&settings.image, settings.token("boi_token")?);
    let scans = image.flag("do_pan_and_scan", false)?;
    if scans {
        image.require(
            "do_resize",
            true,
            "the crops of pan and scan must be resized",
        )?;
    }
    let size = || image.exact_size("size", Size::square(224));
    let count = settings.processor.count("image_seq_length", 256, 1 << 20)?;
    let end = settings.token("eoi_token")? + "\n\n";
    let family = Gemma3 {
        size: image.flag("do_resize", true)?.then(size).transpose()?,
        tokens: Run::between(format!("\n\n{start}"), count.into(), end),
        max_crops: u32::from(scans) * image.count("pan_and_scan_max_num_crops", 4, MAX_TILES)?,
        min_crop_side: image.number("pan_and_scan_min_crop_size", Some(256), SIDES)?,
        min_aspect: image.ratio("pan_and_scan_min_ratio_to_activate", 1.2)?,
    };
    Ok(Vision {
        placeholder: Some(start),
        fill_token: Some(settings.token("image_token")?),
        ..Vision::read(family, image, Filter::Bilinear, HALVES)?
    })
}

impl Gemma3 {
    /// Equal parts of the longer side, of which the last may fall short.
    fn crops(&self, Size { width, height }: Size, max_crops: u32) -> Vec<Crop> {
        let (long, short) = (width.max(height), width.min(height));
        let aspect = f64::from(long) / f64::from(short);
        let wanted = ((aspect + 0.5) as u32)
            .min(long / self.min_crop_side)
            .max(2);
        let count = wanted.min(max_crops);
        let length = long.div_ceil(count.max(1));
        if aspect < self.min_aspect || length.min(short) < self.min_crop_side {
            return Vec::new();
        }
        let crop = |start: u32| {
            let length = length.min(long.saturating_sub(start));
            let (left, top, size) = match width >= height {
                true => (start, 0, Size::new(length, short)),
                false => (0, start, Size::new(short, length)),
            };
            Crop { left, top, size }
        };
        (0..count)
            .map(|index| crop(index.saturating_mul(length)))
            .collect()
    }

    fn scanned(&self, size: Size, max_crops: u32) -> Result<Recipe, geometry::Error> {
        let whole = Shot::from(one_tile(self.size.unwrap_or(size)));
        let mut recipe = Recipe::marked([whole.clone()], self.tokens.clone());
        for (index, crop) in self.crops(size, max_crops).into_iter().enumerate() {
            geometry::sides(crop.size)?;
            if index == 0 {
                // These words are part of the model's prompt format.
                recipe
                    .tokens
                    .insert(0, Run::text("Here is the original image "));
                recipe
                    .tokens
                    .push(Run::text(" and here are some crops to help you see better"));
            }
            recipe.tokens.push(Run::text(" "));
            recipe.tokens.extend(self.tokens.clone());
            let crop = Some(crop);
            recipe.shots.push(Shot {
                crop,
                ..whole.clone()
            });
        }
        Ok(recipe)
    }
}

impl Family for Gemma3 {
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error> {
        self.scanned(subject.size, self.max_crops)
    }

    /// Fewer crops, or none. A single one would be the image again.
    fn alternatives(&self, subject: &Subject) -> Vec<Recipe> {
        let crops = self.crops(subject.size, self.max_crops).len() as u32;
        let counts = (0..crops).filter(|&count| count != 1);
        counts
            .flat_map(|count| self.scanned(subject.size, count))
            .collect()
    }
}

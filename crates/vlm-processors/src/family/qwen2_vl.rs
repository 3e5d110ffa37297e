//! Qwen2-VL, Qwen2.5-VL, Qwen3-VL and Qwen3.5: any size, as a list of patches.

use pixel_ops::{Filter, Layout, Size, View};

use super::{Family, Positions, Spec, Subject, Table, Unscaled, Vision, per_item};
use crate::{
    error::Result,
    geometry::{self, SmartResize},
    recipe::Recipe,
    settings::{CLIP, Section, Settings, whole},
};

pub(super) const SPEC: Spec = Spec {
    processor_classes: &[
        "Qwen2VLProcessor",
        "Qwen2_5_VLProcessor",
        "Qwen3VLProcessor",
    ],
    model_types: &[
        "qwen2_vl",
        "qwen2_5_vl",
        "qwen3_vl",
        "qwen3_vl_moe",
        "qwen3_5",
        "qwen3_5_moe",
    ],
    image_processors: &["Qwen2VLImageProcessor", "Qwen2_5_VLImageProcessor"],
    image_token: "<|image_pad|>",
    grounding_tokens: &[
        "<|object_ref_start|>",
        "<|object_ref_end|>",
        "<|box_start|>",
        "<|box_end|>",
        "<|quad_start|>",
        "<|quad_end|>",
    ],
    takes_pixel_range: true,
    positions: Positions::Grid,
    token_types: Some("mm_token_type_ids"),
    ..Spec::new("Qwen2-VL to Qwen3.5", load)
};

#[derive(Debug)]
struct Qwen2Vl {
    geometry: SmartResize,
    /// `temporal_patch_size`: a still picture is repeated to fill a patch's frames.
    frames: u32,
    resizes: bool,
}

fn load(settings: &Settings) -> Result<Vision> {
    let image = &settings.image;
    let (min_key, min_pixels) = bound(
        image,
        ["min_pixels", "size.shortest_edge", "size.min_pixels"],
        56 * 56,
    )?;
    let (max_key, max_pixels) = bound(
        image,
        ["max_pixels", "size.longest_edge", "size.max_pixels"],
        28 * 28 * 1280,
    )?;
    if min_pixels > max_pixels {
        return Err(image.refuse(
            min_key,
            format!("is {min_pixels}, above {max_key} of {max_pixels}"),
        ));
    }
    let family = Qwen2Vl {
        geometry: SmartResize {
            patch_size: image.number("patch_size", Some(14), 1..=1024)?,
            merge_size: image.number("merge_size", Some(2), 1..=64)?,
            min_pixels,
            max_pixels,
        },
        frames: image.number("temporal_patch_size", Some(2), 1..=64)?,
        resizes: image.flag("do_resize", true)?,
    };
    image.forbid_override("merge_size")?;
    settings.agree_on_patch_size(image)?;
    Ok(Vision {
        unscaled: Unscaled::FloatsFromPillow,
        ..Vision::new(
            family,
            image.filter(Filter::Bicubic)?,
            image.normalise(CLIP)?,
        )
    })
}

/// A bound on the area under the first of its spellings that the config has.
fn bound<'k>(image: &Section, spellings: [&'k str; 3], default: u64) -> Result<(&'k str, u64)> {
    match spellings.into_iter().find(|key| image.get(key).is_some()) {
        Some(key) => Ok((
            key,
            image.value(key, None, "a whole number above 0", |v| {
                whole(v).filter(|&n| n > 0)
            })?,
        )),
        None if image.get("size").is_some() => {
            Err(image.refuse_value("size", "it needs shortest_edge and longest_edge"))
        }
        None => Ok((spellings[0], default)),
    }
}

impl Qwen2Vl {
    fn geometry(&self, subject: &Subject) -> SmartResize {
        SmartResize {
            min_pixels: subject.pixels.min.unwrap_or(self.geometry.min_pixels),
            max_pixels: subject.pixels.max.unwrap_or(self.geometry.max_pixels),
            ..self.geometry
        }
    }

    /// The side of the square of pixels that makes one token.
    fn unit(&self) -> u32 {
        self.geometry.patch_size * self.geometry.merge_size
    }

    fn at(&self, size: Size) -> Recipe {
        let (patch, merge) = (self.geometry.patch_size, self.geometry.merge_size);
        let view = View::stretched(
            size,
            Layout::Patches {
                patch,
                merge,
                frames: self.frames,
            },
        );
        Recipe::new([view], size.area() / Size::square(self.unit()).area())
    }
}

impl Family for Qwen2Vl {
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error> {
        let (size, side) = (subject.size, self.unit());
        if self.resizes {
            Ok(self.at(self.geometry(subject).resize(size)?))
        } else if size.area() > 0 && size.width % side == 0 && size.height % side == 0 {
            Ok(self.at(size))
        } else {
            Err(geometry::Error::Indivisible { size, side })
        }
    }

    /// Every grid that some lower `max_pixels` would give, down to `min_pixels`.
    fn alternatives(&self, subject: &Subject) -> Vec<Recipe> {
        let geometry = self.geometry(subject);
        let smallest = SmartResize {
            max_pixels: geometry.min_pixels,
            ..geometry
        }
        .resize(subject.size);
        let (Ok(smallest), Ok(largest)) = (smallest, geometry.resize(subject.size)) else {
            return Vec::new();
        };
        let (Size { width, height }, unit) = (subject.size, self.unit());
        let other = |units: u32, to: u32, from: u32| {
            (u64::from(units) * u64::from(to) / u64::from(from)).max(1) as u32
        };
        let by_width =
            (1..=largest.width / unit).map(|across| (across, other(across, height, width)));
        let by_height = (1..=largest.height / unit).map(|down| (other(down, width, height), down));
        let grids = by_width.chain(by_height).filter_map(|(across, down)| {
            Some(Size::new(
                across.checked_mul(unit)?,
                down.checked_mul(unit)?,
            ))
        });
        grids
            .filter(|size| size.area() > smallest.area())
            .chain([smallest])
            .map(|size| self.at(size))
            .collect()
    }

    fn tables(&self, items: &[(&Subject, &Recipe)]) -> Vec<Table> {
        let patch = self.geometry.patch_size;
        vec![per_item("image_grid_thw", items, |_, recipe| {
            let Size { width, height } = recipe.main_view().resized;
            [1, height / patch, width / patch]
        })]
    }
}

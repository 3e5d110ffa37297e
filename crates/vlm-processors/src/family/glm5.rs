//! GLM-5.3-Flash: an image keeps its proportions, and is padded to whole tokens.

use pixel_ops::{Filter, Profile, Size};

use super::{
    Family, Spec, Subject, Table, Unscaled, Vision,
    steps::patching::{Patching, grid_thw, smaller_grids},
};
use crate::{
    error::Result,
    geometry::{self, sides, size_from},
    recipe::Recipe,
    settings::{CLIP, Settings},
};

pub(super) const SPEC: Spec = Spec {
    processor_classes: &["Glm5NextProcessor"],
    model_types: &["glm5_next"],
    image_processors: &["Glm5NextImageProcessor"],
    settings: &[
        "do_resize",
        "max_image_tokens",
        "merge_size",
        "min_image_tokens",
        "patch_expand_factor",
        "patch_size",
        "temporal_patch_size",
    ],
    image_token: "<|image|>",
    grounding_tokens: &["<|begin_of_box|>", "<|end_of_box|>"],
    token_types: Some("mm_token_type_ids"),
    ..Spec::new("GLM-5.3-Flash", load)
};

#[derive(Debug)]
struct Glm5 {
    patching: Patching,
    /// The tokens on each side of the blocks that the canvas is made of, and the bounds count.
    expansion: u32,
    min_blocks: u32,
    max_blocks: u32,
}

fn load(settings: &Settings) -> Result<Vision> {
    let image = &settings.image;
    let family = Glm5 {
        patching: Patching::read(image, Some(2))?,
        expansion: image.count("patch_expand_factor", 1, 64)?,
        min_blocks: image.number("min_image_tokens", Some(16), 0..=1 << 20)?,
        max_blocks: image.count("max_image_tokens", 8000, u32::MAX)?,
    };
    Ok(Vision {
        unscaled: Unscaled::FloatsFromPillow,
        ..Vision::read(family, image, Filter::Bicubic, CLIP)?
    })
}

impl Glm5 {
    /// The side of a block. The Pillow backend forgets the expansion.
    fn block(&self, subject: &Subject) -> u32 {
        let expands = subject.profile == Profile::Torchvision;
        self.patching.unit() * if expands { self.expansion } else { 1 }
    }

    fn within(&self, subject: &Subject, max_blocks: f64) -> Result<Recipe, geometry::Error> {
        let ((width, height), block) = (sides(subject.size)?, f64::from(self.block(subject)));
        let least_area = f64::from(self.min_blocks) * block * block;
        let cover = |width: f64, height: f64| [width, height].map(|side| (side / block).ceil());
        let count = |[columns, rows]: [f64; 2]| columns * rows;

        let mut grid = cover(width, height);
        if count(grid) < self.min_blocks.into() {
            let scale = (least_area / (width * height)).sqrt();
            grid = cover((width * scale).ceil(), (height * scale).ceil());
        }
        if count(grid) > max_blocks {
            // The greatest height, up to its own, at which the image fits.
            let at = |lower: f64| cover((width * lower / height).floor().max(1.0), lower);
            let (mut fits, mut too_high) = (0.0, height + 1.0);
            while too_high - fits > 1.0 {
                match f64::midpoint(fits, too_high).floor() {
                    middle if count(at(middle)) <= max_blocks => fits = middle,
                    middle => too_high = middle,
                }
            }
            grid = if fits > 0.0 { at(fits) } else { [1.0; 2] };
        }

        let [room_x, room_y] = grid.map(|blocks| blocks * block);
        let most_scale = if width * height < least_area {
            f64::MAX
        } else {
            1.0
        };
        let scale = (room_x / width).min(room_y / height).min(most_scale);
        let side = |side: f64, room| (side * scale).floor().clamp(1.0, room);
        let resized = size_from(side(width, room_x), side(height, room_y), subject.size)?;
        Ok((self.patching).padded(resized, size_from(room_x, room_y, subject.size)?))
    }
}

impl Family for Glm5 {
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error> {
        match self.patching.resizes {
            true => self.within(subject, self.max_blocks.into()),
            false => self.patching.unresized(subject.size),
        }
    }

    /// What a lower `max_image_tokens` would give, down to `min_image_tokens`.
    fn alternatives(&self, subject: &Subject) -> Vec<Recipe> {
        let Ok(full) = self.recipe(subject) else {
            return Vec::new();
        };
        let (Size { width, height }, block) = (full.main().view.canvas, self.block(subject));
        let grids = smaller_grids(subject.size, Size::new(width / block, height / block));
        // The other side is padded, so it may take one block more.
        let counts = grids
            .flat_map(|it| [0, it.width.max(it.height)].map(|more| it.area() + u64::from(more)));
        let bounds = counts.map(|count| count.max(self.min_blocks.into()) as f64);
        bounds.flat_map(|most| self.within(subject, most)).collect()
    }

    fn tables(&self, items: &[(&Subject, &Recipe)]) -> Vec<Table> {
        grid_thw(items)
    }
}

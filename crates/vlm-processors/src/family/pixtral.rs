//! Pixtral, Mistral 3 and Ministral 3: the whole image, with a marker after each row of tokens.

use pixel_ops::{Filter, Size};

use super::{Calls, Family, Spec, Stacking, Subject, Table, Vision, per_item};
use crate::{
    error::Result,
    geometry::{self, sides, size_from},
    recipe::{Recipe, Run, Shot, one_tile},
    settings::{CLIP, SIDES, Settings},
};

pub(super) const SPEC: Spec = Spec {
    processor_classes: &["PixtralProcessor"],
    model_types: &["pixtral", "mistral3", "mistral_large4"],
    image_processors: &["PixtralImageProcessor"],
    settings: &[
        "default_to_square",
        "do_center_crop",
        "do_pad",
        "do_resize",
        "size",
    ],
    calls: Calls {
        return_torch: true,
        ..Calls::USUAL
    },
    ..Spec::new("Pixtral and Mistral 3", load)
};

/// Each one has a marker for each of its rows, so their cost grows with the square of this.
const MAX_ALTERNATIVES: u32 = 256;

#[derive(Debug)]
struct Pixtral {
    /// What a larger image is scaled down to fit, unless it keeps its size.
    bounds: Option<Size>,
    /// The side of the square of pixels that makes one token.
    unit: u32,
    row_end: String,
    end: String,
}

fn load(settings: &Settings) -> Result<Vision> {
    let (image, processor) = (&settings.image, &settings.processor);
    image.require(
        "do_center_crop",
        false,
        "the tokens would be those of the whole image",
    )?;
    let bounds = || match image.get("size.longest_edge") {
        Some(_) => image
            .number("size.longest_edge", None, SIDES)
            .map(Size::square),
        None => image.exact_size("size", Size::square(1024)),
    };
    let token = |key, usual: &str| processor.text(key).map(|it| it.unwrap_or(usual).to_owned());
    let family = Pixtral {
        bounds: image.flag("do_resize", true)?.then(bounds).transpose()?,
        // The image processor's own `patch_size` is overruled.
        unit: processor.count("patch_size", 16, 1024)?
            * processor.count("spatial_merge_size", 1, 64)?,
        row_end: token("image_break_token", "[IMG_BREAK]")?,
        end: token("image_end_token", "[IMG_END]")?,
    };
    Ok(Vision {
        stacking: Stacking::TopLeft,
        placeholder: Some(token("image_token", "[IMG]")?),
        ..Vision::read(family, image, Filter::Bicubic, CLIP)?
    })
}

impl Pixtral {
    fn within(&self, size: Size, bounds: Option<Size>) -> Result<Recipe, geometry::Error> {
        let ((width, height), unit) = (sides(size)?, f64::from(self.unit));
        let mut canvas = size;
        if let Some(bounds) = bounds {
            let (room_x, room_y) = sides(bounds)?;
            let excess = (width / room_x).max(height / room_y).max(1.0);
            let side = |side: f64| ((side / excess).floor() / unit).ceil() * unit;
            canvas = size_from(side(width), side(height), size)?;
        }
        let shot = Shot::in_squares(one_tile(canvas), Size::square(self.unit));
        let grid = shot.grid();
        if grid.area() == 0 {
            let side = self.unit;
            return Err(geometry::Error::Indivisible { size, side });
        }
        let marker = |row| {
            Run::text(if row < grid.height {
                &self.row_end
            } else {
                &self.end
            })
        };
        let rows = (1..=grid.height).flat_map(|row| [Run::Fill(grid.width.into()), marker(row)]);
        Ok(Recipe::marked([shot], rows))
    }
}

impl Family for Pixtral {
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error> {
        self.within(subject.size, self.bounds)
    }

    /// What a lower `longest_edge` would give.
    fn alternatives(&self, subject: &Subject) -> Vec<Recipe> {
        let grid = self.recipe(subject).map(|full| full.main().grid());
        let longest = grid.map_or(0, |it| it.width.max(it.height));
        let bounds = (1..longest.min(MAX_ALTERNATIVES)).map(|side| Size::square(side * self.unit));
        bounds
            .flat_map(|it| self.within(subject.size, Some(it)))
            .collect()
    }

    fn tables(&self, items: &[(&Subject, &Recipe)]) -> Vec<Table> {
        vec![per_item("image_sizes", items, |_, recipe| {
            let Size { width, height } = recipe.main().view.canvas;
            [height, width]
        })]
    }
}

//! Frames that are each stretched onto one tile.

use pixel_ops::{Filter, Size};

use crate::{
    error::Result,
    family::{Family, Subject, Vision},
    geometry,
    recipe::{Recipe, one_tile},
    settings::{CLIP, Section},
};

#[derive(Debug)]
struct Stretched {
    /// None without `do_resize`.
    tile: Option<Size>,
    tokens: u64,
}

/// Each frame has so many `tokens`.
pub(super) fn load(video: &Section, tokens: u64) -> Result<Vision> {
    video.require("do_center_crop", false, "frames are not cropped here")?;
    let size = || video.exact_size("size", Size::square(384));
    let tile = video.flag("do_resize", true)?.then(size).transpose()?;
    Vision::read(Stretched { tile, tokens }, video, Filter::Bicubic, CLIP)
}

impl Family for Stretched {
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error> {
        let tile = self.tile.unwrap_or(subject.size);
        Ok(Recipe::new([one_tile(tile)], self.tokens))
    }
}

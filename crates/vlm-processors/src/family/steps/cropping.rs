//! CLIP's scheme: a resize, then a centre crop.

use pixel_ops::{Profile, Size, View};

use crate::{
    error::Result,
    geometry,
    recipe::one_tile,
    settings::{Section, SizeRule},
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cropping {
    pub resize: Option<SizeRule>,
    pub crop: Option<Size>,
}

impl Cropping {
    /// Reads both steps, of which `self` has the class's defaults. A bare `size` is a `square`.
    pub fn read(self, image: &Section, square: bool) -> Result<Self> {
        let square = || image.flag("default_to_square", square);
        let resize = || match image.size("size", self.resize, square()?)? {
            SizeRule::LongestEdge(_) => Err(image.refuse_value("size", "it needs a shortest_edge")),
            rule => Ok(rule),
        };
        let crop = || match image.size("crop_size", self.crop.map(SizeRule::Exact), true)? {
            SizeRule::Exact(size) => Ok(size),
            _ => Err(image.refuse_value("crop_size", "it needs a height and a width")),
        };
        let crops = image.flag("do_center_crop", self.crop.is_some())?;
        Ok(Self {
            resize: image.flag("do_resize", true)?.then(resize).transpose()?,
            crop: crops.then(crop).transpose()?,
        })
    }

    pub fn view(&self, size: Size, profile: Profile) -> Result<View, geometry::Error> {
        let resized = one_tile(match self.resize {
            Some(SizeRule::ShortestEdge(edge)) => geometry::shortest_edge(size, edge)?,
            Some(SizeRule::Exact(size)) => size,
            _ => size,
        });
        Ok(match self.crop {
            Some(crop) => centre(&resized, crop, profile),
            None => resized,
        })
    }
}

/// The centre of a view. An odd pixel is cropped from the far side. Pillow pads it on the near side.
pub(crate) fn centre(view: &View, crop: Size, profile: Profile) -> View {
    let offset = |room: u32, side: u32| {
        let spare = i64::from(room) - i64::from(side);
        (spare + i64::from(spare > 0 && profile != Profile::Torchvision)) / 2
    };
    View {
        resized: view.resized,
        left: view.left + offset(crop.width, view.canvas.width),
        top: view.top + offset(crop.height, view.canvas.height),
        ..one_tile(crop)
    }
}

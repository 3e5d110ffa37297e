//! A picture of what the model sees.

use pixel_ops::{Image, Layout, Levels, Normalise, Out, Size, Target};

use super::pixels::prepared;
use crate::{
    Plan,
    error::{Error, ImageError, Result},
    memory::reserve,
    plan::Item,
    recipe::Shot,
};

const MARGIN: usize = 12;
const BACKGROUND: [u8; 3] = [200; 3];
const GRID: [u8; 3] = [255, 0, 200];

impl Plan {
    /// Draws each image as the model gets it, with lines between its tiles or tokens.
    ///
    /// The images are one below the other, and an overview is beside its tiles.
    pub fn preview(&self) -> Result<Image<'static>> {
        let extent = |shots: &[Shot]| {
            let sides = shots.iter().map(|Shot { view, .. }| {
                (
                    view.canvas.width as usize + MARGIN,
                    view.canvas.height as usize + MARGIN,
                )
            });
            sides.fold((0, 0), |(width, height), side| {
                (width + side.0, height.max(side.1))
            })
        };
        let extents = self.items().map(|(_, item)| extent(&item.recipe.shots));
        let (width, height) = extents.fold((0, 0), |(width, height), side| {
            (width.max(side.0), height + side.1)
        });
        if width == 0 {
            return Err(Error::request("the request", "has no image to preview"));
        }
        let (width, height) = (width + MARGIN, height + MARGIN);
        self.processor
            .options()
            .limits
            .check_output((width as u64).saturating_mul(height as u64 * 3))?;
        let mut sheet = Sheet {
            pixels: reserve(width * height)?,
            width,
        };
        sheet.pixels.resize(width * height, BACKGROUND);

        let levels = Levels::<u8>::new(
            &Normalise {
                rescale: None,
                mean_std: None,
            },
            self.processor.profile(),
        );
        let mut top = MARGIN;
        for (row, item) in self.items() {
            let refuse = |cause| item.picture.refuse(cause).in_batch(row, self.rows().len());
            let canvases = self.canvases(item, &levels).map_err(refuse)?;
            let mut left = MARGIN;
            for (shot, planes) in item.recipe.shots.iter().zip(canvases) {
                sheet.draw(shot, &planes, left, top);
                left += shot.view.canvas.width as usize + MARGIN;
            }
            top += extent(&item.recipe.shots).1;
        }
        Image::new(
            Size::new(width as u32, height as u32),
            sheet.pixels.into_flattened(),
        )
        .map_err(|cause| Error::Image {
            name: "the preview".into(),
            cause: cause.into(),
        })
    }

    /// The canvas of each of an item's shots, as three planes.
    fn canvases(&self, item: &Item, levels: &Levels<u8>) -> Result<Vec<Vec<u8>>, ImageError> {
        let (mut shots, mut canvases) = (item.recipe.shots.clone(), Vec::new());
        for Shot { view, .. } in &mut shots {
            view.layout = Layout::Tiles { tile: view.canvas };
            canvases.push(pixel_ops::zeroed(view.len()?)?);
        }
        let resampler = self.resampler(item);
        let contents = item.picture.read(self.processor.options())?;
        let source = prepared(&contents, &item.recipe.steps, &resampler)?;
        let targets = shots
            .iter()
            .zip(&mut canvases)
            .map(|(shot, planes)| Target {
                view: &shot.view,
                crop: shot.crop,
                out: Out::Whole(planes.as_mut_slice().into()),
            });
        resampler.write_blanks(source, levels, targets)?;
        Ok(canvases)
    }
}

struct Sheet {
    pixels: Vec<[u8; 3]>,
    width: usize,
}

impl Sheet {
    /// Copies a shot's three planes in, tinting the first row and column of each square.
    fn draw(&mut self, shot: &Shot, planes: &[u8], left: usize, top: usize) {
        let (width, area, cell) = (
            shot.view.canvas.width as usize,
            shot.view.canvas.area() as usize,
            shot.square,
        );
        for at in 0..area {
            let (x, y) = (at % width, at / width);
            let on_line =
                x > 0 && x % cell.width as usize == 0 || y > 0 && y % cell.height as usize == 0;
            self.pixels[(top + y) * self.width + left + x] = std::array::from_fn(|channel| {
                let level = planes[channel * area + at];
                if on_line {
                    level / 4 + GRID[channel] / 4 * 3
                } else {
                    level
                }
            });
        }
    }
}

//! A picture of what the model sees.

use pixel_ops::{Image, Layout, Levels, Normalise, Size, View};

use crate::{
    Plan,
    error::{Error, ImageError, Result},
    memory::reserve,
    recipe,
};

const MARGIN: usize = 12;
const BACKGROUND: [u8; 3] = [200; 3];
const GRID: [u8; 3] = [255, 0, 200];

impl Plan {
    /// Draws each image as the model gets it, with lines between its tiles or tokens.
    ///
    /// The images are one below the other, and an overview is beside its tiles.
    pub fn preview(&self) -> Result<Image<'static>> {
        let extent = |views: &[View]| {
            let sides = views.iter().map(|view| {
                (
                    view.canvas.width as usize + MARGIN,
                    view.canvas.height as usize + MARGIN,
                )
            });
            sides.fold((0, 0), |(width, height), side| {
                (width + side.0, height.max(side.1))
            })
        };
        let extents = self.items().map(|(_, item)| extent(&item.recipe.views));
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
            let resampler = self.resampler(item);
            let mut draw = || {
                let (pixels, mut left) = (self.prepared(item, &resampler)?, MARGIN);
                for view in &item.recipe.views {
                    let whole = View {
                        layout: Layout::Tiles { tile: view.canvas },
                        ..view.clone()
                    };
                    let mut planes = pixel_ops::zeroed(whole.len()?)?;
                    resampler.write(&pixels, &whole, &levels, &mut planes)?;
                    sheet.draw(view, &planes, left, top);
                    left += view.canvas.width as usize + MARGIN;
                }
                Ok::<_, ImageError>(())
            };
            draw().map_err(|cause| item.picture.refuse(cause).in_batch(row, self.rows().len()))?;
            top += extent(&item.recipe.views).1;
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
}

struct Sheet {
    pixels: Vec<[u8; 3]>,
    width: usize,
}

impl Sheet {
    /// Copies a view's three planes in, tinting the first row and column of each cell.
    fn draw(&mut self, view: &View, planes: &[u8], left: usize, top: usize) {
        let (width, area, cell) = (
            view.canvas.width as usize,
            view.canvas.area() as usize,
            recipe::cell(view),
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

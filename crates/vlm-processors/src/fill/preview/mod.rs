//! An image of what the model sees.

mod contact_sheet;
mod sheet;

use pixel_ops::{Image, Layout, Out, Resampler, Size, Target};

use self::{
    contact_sheet::ContactSheet,
    sheet::{MARGIN, Sheet},
};
use super::pixels::{bytes, prepared};
use crate::{
    Plan,
    error::{Error, ImageError, Result},
    plan::Item,
    recipe::{Shot, Step},
    request::Contents,
};

impl Plan {
    /// Draws each image as the model gets it, with lines between its tiles or tokens, and each
    /// video as a contact sheet of its chosen frames with their times.
    ///
    /// They are one below the other, and an overview is beside its tiles.
    pub fn preview(&self) -> Result<Image<'static>> {
        let extents = self.items().map(|(_, item)| extent(item));
        let (width, height) = extents.fold((0, 0), |(width, height), side| {
            (width.max(side.0), height + side.1)
        });
        if width == 0 {
            return Err(Error::request("the request", "has no image to preview"));
        }
        let (width, height) = (width + MARGIN, height + MARGIN);
        let limits = &self.processor.options().limits;
        limits.check_output((width as u64).saturating_mul(height as u64 * 3))?;
        let (mut sheet, mut top) = (Sheet::new(width, height)?, MARGIN);
        for (row, item) in self.items() {
            let drawn = (self.processor.cancel).guard(|| self.draw(item, &mut sheet, top));
            drawn.map_err(|error| error.in_batch(row, self.rows().len()))?;
            top += extent(item).1;
        }
        let size = Size::new(width as u32, height as u32);
        Image::new(size, sheet.into_bytes()).map_err(|cause| Error::Image {
            name: "the preview".into(),
            cause: cause.into(),
        })
    }

    fn draw(&self, item: &Item, sheet: &mut Sheet, top: usize) -> Result<()> {
        let (processor, threads) = (&self.processor, self.processor.threads());
        let (recipe, resampler) = (&item.recipe, self.resampler(item));
        let Some(take) = &recipe.take else {
            return item.for_each_image(processor, threads, |image| {
                let canvases = canvases(image, &recipe.steps, &recipe.shots, &resampler)?;
                let mut left = MARGIN;
                for (shot, planes) in recipe.shots.iter().zip(canvases) {
                    sheet.draw(shot, &planes, left, top);
                    left += shot.view.canvas.width as usize + MARGIN;
                }
                Ok(())
            });
        };
        let layout = ContactSheet::new(recipe.main(), take.len());
        let steps = [
            &recipe.steps[..],
            &[Step::Resize(recipe.main().view.resized)],
        ]
        .concat();
        let mut times = take.times().enumerate();
        item.for_each_image(processor, threads, |frame| {
            let shots = std::slice::from_ref(&layout.thumbnail);
            let planes = canvases(frame, &steps, shots, &resampler)?.concat();
            let (number, time) = times.next().unwrap_or_default();
            layout.draw(sheet, top, number, time, &planes);
            Ok(())
        })
    }
}

/// The width and the height that an item takes up, with a margin to its right and below.
fn extent(item: &Item) -> (usize, usize) {
    if let Some(take) = &item.recipe.take {
        return ContactSheet::new(item.recipe.main(), take.len()).extent();
    }
    let canvases = item.recipe.shots.iter().map(|shot| shot.view.canvas);
    canvases.fold((0, 0), |(width, height), canvas| {
        (
            width + canvas.width as usize + MARGIN,
            height.max(canvas.height as usize + MARGIN),
        )
    })
}

/// The canvas of each shot, as three planes.
fn canvases(
    contents: &Contents,
    steps: &[Step],
    shots: &[Shot],
    resampler: &Resampler,
) -> Result<Vec<Vec<u8>>, ImageError> {
    let (mut shots, mut canvases) = (shots.to_vec(), Vec::new());
    for Shot { view, .. } in &mut shots {
        view.layout = Layout::Tiles { tile: view.canvas };
        canvases.push(pixel_ops::zeroed(view.len()?)?);
    }
    let targets = (shots.iter().zip(&mut canvases)).map(|(shot, planes)| Target {
        view: &shot.view,
        crop: shot.crop,
        out: Out::Whole(planes.as_mut_slice().into()),
    });
    resampler.write_blanks(prepared(contents, steps, resampler)?, &bytes(), targets)?;
    Ok(canvases)
}

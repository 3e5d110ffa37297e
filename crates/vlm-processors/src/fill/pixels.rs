//! From the items of a plan to their places in their tensor.

use std::num::NonZeroUsize;

use pixel_ops::{Blank, Element, Image, Levels, Resampler, Size, threads};

use crate::{
    Plan,
    error::{ImageError, Result},
    plan::{Item, Stack},
    recipe::Step,
};

impl Plan {
    /// Decodes every image and throws the pixels away, to find those that are damaged inside.
    pub fn check_images(&self) -> Result<()> {
        let decode = |item: &Item, ()| item.picture.decode(self.processor.options()).map(drop);
        self.for_each_item(self.items().map(|item| (item, ())), decode)
    }

    /// Writes every value of `out`, the padding too.
    pub(super) fn write_pixels<T: Element>(&self, stack: &Stack, mut out: Blank<T>) -> Result<()> {
        let (mut targets, mut done) = (Vec::new(), 0);
        for place in stack.places() {
            out.split_off(place.start - done).clear();
            targets.push(out.split_off(place.len()));
            done = place.end;
        }
        out.clear();

        // Threads that have no image of their own share one.
        let spare = NonZeroUsize::new(self.processor.threads().get() / targets.len())
            .unwrap_or(NonZeroUsize::MIN);
        let (kind, vision) = (stack.modality.kind, &stack.modality.vision);
        let levels = Levels::new(&vision.normalise, self.processor.profile());
        let items = self.items().filter(|(_, item)| item.modality.kind == kind);
        self.for_each_item(items.zip(targets), |item, mut target| {
            let mut views = Vec::new();
            for view in &item.recipe.views {
                views.push((view, target.split_off(view.len()?)));
            }
            let resampler = self.resampler(item).with_threads(spare);
            Ok(resampler.write_blanks(&self.prepared(item, &resampler)?, &levels, views)?)
        })
    }

    pub(super) fn resampler(&self, item: &Item) -> Resampler {
        Resampler::new(item.modality.vision.filter, self.processor.profile())
    }

    /// The image, decoded and taken through its recipe's steps.
    pub(super) fn prepared<'a>(
        &self,
        item: &'a Item,
        resampler: &Resampler,
    ) -> Result<Image<'a>, ImageError> {
        let mut pixels = item.picture.decode(self.processor.options())?;
        for &step in &item.recipe.steps {
            let size = step.size_after(pixels.size());
            pixels = match step {
                _ if size == pixels.size() => continue,
                Step::Resize(_) => resampler.resize(&pixels, size)?,
                Step::PadToSquare(colour) => centred(&pixels, size, colour)?,
            };
        }
        Ok(pixels)
    }

    /// Each item, with the index of its row.
    pub(super) fn items(&self) -> impl Iterator<Item = (usize, &Item)> {
        let rows = self.rows().iter().enumerate();
        rows.flat_map(|(index, row)| row.items().map(move |item| (index, item)))
    }

    /// Runs `work` on each item with its task, over the threads, and names the first that fails.
    fn for_each_item<'a, T: Send>(
        &self,
        jobs: impl Iterator<Item = ((usize, &'a Item), T)>,
        work: impl Fn(&Item, T) -> Result<(), ImageError> + Sync,
    ) -> Result<()> {
        let run = |((row, item), task): ((usize, &Item), T)| {
            let refuse = |cause| item.picture.refuse(cause).in_batch(row, self.rows().len());
            work(item, task).map_err(refuse)
        };
        let jobs = Vec::from_iter(jobs).into_iter();
        threads::try_map(jobs, self.processor.threads(), run).map(drop)
    }
}

/// `image` in the middle of a larger canvas.
fn centred(
    image: &Image,
    canvas: Size,
    colour: [u8; 3],
) -> Result<Image<'static>, pixel_ops::Error> {
    let mut bytes = pixel_ops::zeroed::<u8>(canvas.area() as usize * 3)?;
    bytes.as_chunks_mut().0.fill(colour);
    let Size { width, height } = image.size();
    let (left, top) = (
        (canvas.width - width) as usize / 2,
        (canvas.height - height) as usize / 2,
    );
    let lines = bytes.chunks_mut(canvas.width as usize * 3).skip(top);
    for (line, source) in lines.zip(image.as_bytes().chunks(width as usize * 3)) {
        line[left * 3..][..source.len()].copy_from_slice(source);
    }
    Image::new(canvas, bytes)
}

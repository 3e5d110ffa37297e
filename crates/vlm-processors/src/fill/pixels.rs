//! From the images of a plan to their places in `pixel_values`.

use std::num::NonZeroUsize;

use pixel_ops::{Element, Image, Levels, Resampler, Size};

use crate::{
    Plan, PlannedImage,
    error::{ImageError, Result},
    parallel,
    plan::Stack,
    recipe::Step,
};

impl Plan {
    /// Decodes every image and throws the pixels away, to find those that are damaged inside.
    pub fn check_images(&self) -> Result<()> {
        let decode =
            |image: &PlannedImage| image.picture.decode(self.processor.options()).map(drop);
        self.for_each_image(self.images().map(|_| ()), |image, ()| decode(image))
    }

    /// Writes every value of `out`, the padding too.
    pub(super) fn write_pixels<T: Element>(&self, stack: &Stack, mut out: &mut [T]) -> Result<()> {
        let (mut targets, mut padding, mut done) = (Vec::new(), Vec::new(), 0);
        for place in stack.places() {
            let (gap, target) = out
                .split_off_mut(..place.end - done)
                .expect("the length is checked")
                .split_at_mut(place.start - done);
            padding.push(gap);
            targets.push(target);
            done = place.end;
        }
        padding
            .into_iter()
            .chain([out])
            .for_each(|gap| gap.fill(T::default()));

        // Threads that have no image of their own share one.
        let spare = NonZeroUsize::new(self.processor.threads().get() / targets.len())
            .unwrap_or(NonZeroUsize::MIN);
        let resampler = self.resampler().with_threads(spare);
        let levels = Levels::new(
            &self.processor.model.vision.normalise,
            self.processor.profile(),
        );
        self.for_each_image(targets.into_iter(), |image, mut target| {
            let mut views = Vec::new();
            for view in &image.recipe.views {
                views.push((
                    view,
                    target
                        .split_off_mut(..view.len()?)
                        .expect("a place holds its views"),
                ));
            }
            Ok(resampler.write_all(&self.prepared(image, &resampler)?, &levels, &mut views)?)
        })
    }

    pub(super) fn resampler(&self) -> Resampler {
        Resampler::new(self.processor.model.vision.filter, self.processor.profile())
    }

    /// The picture, decoded and taken through its recipe's steps.
    pub(super) fn prepared<'a>(
        &self,
        image: &'a PlannedImage,
        resampler: &Resampler,
    ) -> Result<Image<'a>, ImageError> {
        let mut pixels = image.picture.decode(self.processor.options())?;
        for &step in &image.recipe.steps {
            let size = step.size_after(pixels.size());
            pixels = match step {
                _ if size == pixels.size() => continue,
                Step::Resize(_) => resampler.resize(&pixels, size)?,
                Step::PadToSquare(colour) => centred(&pixels, size, colour)?,
            };
        }
        Ok(pixels)
    }

    /// Runs `work` on each image with its item, over the threads, and names the first that fails.
    fn for_each_image<I: Send>(
        &self,
        items: impl Iterator<Item = I>,
        work: impl Fn(&PlannedImage, I) -> Result<(), ImageError> + Sync,
    ) -> Result<()> {
        let rows = self.rows().iter().enumerate();
        let images =
            rows.flat_map(|(index, row)| row.images().iter().map(move |image| (index, image)));
        let jobs: Vec<_> = images.zip(items).collect();
        let run = |((row, image), item): ((usize, &PlannedImage), I)| {
            work(image, item)
                .map_err(|cause| image.picture.refuse(cause).in_batch(row, self.rows().len()))
        };
        parallel::try_map(jobs.into_iter(), self.processor.threads(), run).map(drop)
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

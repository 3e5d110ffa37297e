//! From the items of a plan to their places in their tensor.

use std::num::NonZeroUsize;

use pixel_ops::{Blank, Element, Levels, Resampler, Source, threads};

use crate::{
    Plan,
    error::{ImageError, Result},
    plan::{Item, Stack},
    recipe::Step,
    request::Contents,
};

impl Plan {
    /// Decodes every image and throws the pixels away, to find those that are damaged inside.
    pub fn check_images(&self) -> Result<()> {
        let check = |item: &Item, ()| {
            let contents = item.picture.read(self.processor.options())?;
            Ok(contents.open()?.check()?)
        };
        self.for_each_item(self.items().map(|item| (item, ())), check)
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
            let contents = item.picture.read(self.processor.options())?;
            let source = prepared(&contents, &item.recipe.steps, &resampler)?;
            Ok(resampler.write_blanks(source, &levels, views)?)
        })
    }

    pub(super) fn resampler(&self, item: &Item) -> Resampler {
        Resampler::new(item.modality.vision.filter, self.processor.profile())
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

/// An image taken through `steps`, which are carried out as its rows are decoded.
pub(super) fn prepared<'a>(
    contents: &'a Contents,
    steps: &[Step],
    resampler: &Resampler,
) -> Result<Source<'a>, ImageError> {
    let mut source = contents.open()?;
    for &step in steps {
        let size = step.size_after(source.size());
        source = match step {
            _ if size == source.size() => continue,
            Step::Resize(_) => resampler.resized(source, size)?,
            Step::PadToSquare(colour) => source.padded_to_square(colour),
        };
    }
    Ok(source)
}

//! From the items of a plan to their places in their tensor.

use std::{num::NonZeroUsize, sync::Arc};

use pixel_ops::{Blank, Element, Levels, Resampler, Source, Target, threads};

use super::places;
use crate::{
    Plan,
    error::{ImageError, Result},
    family::Vision,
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
    pub(super) fn write_pixels<T: Element>(&self, stack: &Stack, out: Blank<T>) -> Result<()> {
        // Threads that have no image of their own share one.
        let spare = NonZeroUsize::new(self.processor.threads().get() / self.stacked(stack).count())
            .unwrap_or(NonZeroUsize::MIN);
        let shared = self.levels(&stack.modality.vision);
        let mut places = places::deal(stack, out).into_iter();
        let jobs = self.stacked(stack).map(|(row, item)| {
            let own = Vec::from_iter(item.recipe.pieces().zip(&mut places));
            ((row, item), own)
        });
        self.for_each_item(jobs, |item, pieces| {
            let (mut views, mut rest) = (Vec::new(), Vec::new());
            for ((mut view, crop), place) in pieces {
                rest.push((crop, place.for_view(stack, &mut view)));
                views.push(view);
            }
            let targets =
                (views.iter().zip(rest)).map(|(view, (crop, out))| Target { view, crop, out });
            let resampler = self.resampler(item).with_threads(spare);
            let contents = item.picture.read(self.processor.options())?;
            let source = prepared(&contents, &item.recipe.steps, &resampler)?;
            // A request's own settings may normalise otherwise.
            let levels = match Arc::ptr_eq(&item.modality, &stack.modality) {
                true => &shared,
                false => &self.levels(&item.modality.vision),
            };
            Ok(resampler.write_blanks(source, levels, targets)?)
        })
    }

    fn levels<T: Element>(&self, vision: &Vision) -> Levels<T> {
        match vision.bf16_steps() {
            Some((rescale, mean_std)) => Levels::in_bf16(rescale, mean_std),
            None => Levels::new(&vision.normalise, self.processor.profile()),
        }
    }

    pub(super) fn resampler(&self, item: &Item) -> Resampler {
        Resampler::new(item.modality.vision.filter, self.processor.profile())
    }

    /// Each item, with the index of its row.
    pub(super) fn items(&self) -> impl Iterator<Item = (usize, &Item)> {
        let rows = self.rows().iter().enumerate();
        rows.flat_map(|(index, row)| row.items().map(move |item| (index, item)))
    }

    /// Those of them that are in `stack`.
    pub(super) fn stacked(&self, stack: &Stack) -> impl Iterator<Item = (usize, &Item)> {
        (self.items()).filter(|(_, item)| item.modality.kind == stack.modality.kind)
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

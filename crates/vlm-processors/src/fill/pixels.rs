//! From the items of a plan to their places in their tensor.

use std::{num::NonZeroUsize, sync::Arc};

use pixel_ops::{Blank, Element, Levels, Normalise, Profile, Resampler, Source, Target, threads};

use super::{
    deep_patches::DeepPatches,
    parts::pixels_in,
    places::{self, Place},
};
use crate::{
    Plan,
    error::{ImageError, Result},
    plan::{Item, Stack},
    recipe::Step,
    request::Contents,
};

impl Plan {
    /// Decodes every image, and the chosen frames of every video, and throws the pixels away, to
    /// find those that are damaged inside.
    pub fn check_images(&self) -> Result<()> {
        let threads = self.threads_each(self.items().count());
        let check = |contents: &Contents| Ok(contents.open()?.check()?);
        let jobs = self.items().map(|item| (item, ()));
        let checked = self.for_each_item(jobs, |item, ()| {
            item.for_each_image(&self.processor, threads, check)
        });
        checked.map(drop)
    }

    /// Writes every value of `out`, the padding too.
    pub(super) fn write_pixels<T: Element>(&self, stack: &Stack, out: Blank<T>) -> Result<()> {
        let cached = self.through_cache::<T>(stack)?;
        let threads = self.threads_each(cached.iter().filter(|it| it.is_none()).count());
        let (_, first) = self.stacked(stack).next().expect("a stack has an item");
        let shared = first.levels();
        let mut places = places::deal(stack, out).into_iter();
        let jobs = self.stacked(stack).zip(cached).map(|(job, cached)| {
            let own = Vec::from_iter(places.by_ref().take(job.1.recipe.pieces().count()));
            (job, (own, cached))
        });
        let written = self.for_each_item(jobs, |item, (places, cached)| match cached {
            Some(tensors) => places::copy(item, pixels_in(&tensors, item), stack, places),
            None if Arc::ptr_eq(&item.modality, &first.modality) => {
                self.write_item(item, &shared, (stack, places), threads)
            }
            // A request's own settings may normalise otherwise.
            None => self.write_item(item, &item.levels(), (stack, places), threads),
        });
        written.map(drop)
    }

    fn write_item<T: Element>(
        &self,
        item: &Item,
        levels: &Levels<T>,
        (stack, places): (&Stack, Vec<Place<T>>),
        threads: NonZeroUsize,
    ) -> Result<()> {
        let (recipe, resampler) = (&item.recipe, self.resampler(item).with_threads(threads));
        let (mut views, mut rest) = (Vec::new(), Vec::new());
        for ((mut view, crop), place) in recipe.pieces().zip(places) {
            rest.push((crop, place.for_view(stack, &mut view)));
            views.push(view);
        }
        let mut targets =
            (views.iter().zip(rest)).map(|(view, (crop, out))| Target { view, crop, out });
        let (mut patches, each) = (DeepPatches::of(recipe), views.len() / recipe.repeats());
        item.for_each_image(&self.processor, threads, |contents| {
            let source = prepared(contents, &recipe.steps, &resampler)?;
            Ok(match &mut patches {
                Some(patches) => patches.add(source, &resampler, levels, &mut targets),
                None => resampler.write_blanks(source, levels, targets.by_ref().take(each)),
            }?)
        })
    }

    /// Threads that have no item of their own share one.
    pub(super) fn threads_each(&self, items: usize) -> NonZeroUsize {
        NonZeroUsize::new(self.processor.threads().get() / items.max(1))
            .unwrap_or(NonZeroUsize::MIN)
    }

    pub(super) fn resampler(&self, item: &Item) -> Resampler {
        Resampler::new(item.modality.vision.filter, item.subject.profile)
    }

    /// Each item, with the index of its row.
    pub(super) fn items(&self) -> impl Iterator<Item = (usize, &Item)> {
        let rows = self.rows().iter().enumerate();
        rows.flat_map(|(index, row)| row.items().map(move |item| (index, item)))
    }

    /// Those of them that are in `stack`.
    pub(super) fn stacked(&self, stack: &Stack) -> impl Iterator<Item = (usize, &Item)> {
        (self.items())
            .filter(|(_, item)| item.modality.vision.tensor == stack.modality.vision.tensor)
    }

    /// Runs `work` on each item with its task, over the threads, and names the first that fails.
    pub(super) fn for_each_item<'a, T: Send, R: Send>(
        &self,
        jobs: impl Iterator<Item = ((usize, &'a Item), T)>,
        work: impl Fn(&Item, T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let run = |((row, item), task): ((usize, &Item), T)| {
            let done = self.processor.cancel.guard(|| work(item, task));
            done.map_err(|error| error.in_batch(row, self.rows().len()))
        };
        let jobs = Vec::from_iter(jobs).into_iter();
        threads::try_map(jobs, self.processor.threads(), run)
    }
}

/// The levels that leave each byte as it is.
pub(super) fn bytes() -> Levels<u8> {
    let (rescale, mean_std) = (None, None);
    Levels::new(&Normalise { rescale, mean_std }, Profile::Torchvision)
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

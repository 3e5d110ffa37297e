//! From the items of a plan to their places in their tensor.

use std::{num::NonZeroUsize, sync::Arc};

use pixel_ops::{Blank, Element, Levels, Normalise, Profile, Resampler, Source, Target, threads};

use super::{deep_patches::DeepPatches, places};
use crate::{
    Plan,
    error::{ImageError, Result},
    family::Vision,
    plan::{Item, Stack},
    recipe::Step,
    request::Contents,
};

impl Plan {
    /// Decodes every image, and the chosen frames of every video, and throws the pixels away, to
    /// find those that are damaged inside.
    pub fn check_images(&self) -> Result<()> {
        let (options, threads) = (
            self.processor.options(),
            self.threads_each(self.items().count()),
        );
        let check = |contents: &Contents| Ok(contents.open()?.check()?);
        let jobs = self.items().map(|item| (item, ()));
        self.for_each_item(jobs, |item, ()| {
            item.for_each_image(options, threads, check)
        })
    }

    /// Writes every value of `out`, the padding too.
    pub(super) fn write_pixels<T: Element>(&self, stack: &Stack, out: Blank<T>) -> Result<()> {
        let (options, threads) = (
            self.processor.options(),
            self.threads_each(self.stacked(stack).count()),
        );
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
            let mut targets =
                (views.iter().zip(rest)).map(|(view, (crop, out))| Target { view, crop, out });
            let (recipe, resampler) = (&item.recipe, self.resampler(item).with_threads(threads));
            // A request's own settings may normalise otherwise.
            let levels = match Arc::ptr_eq(&item.modality, &stack.modality) {
                true => &shared,
                false => &self.levels(&item.modality.vision),
            };
            let (mut patches, each) = (DeepPatches::of(recipe), views.len() / recipe.repeats());
            item.for_each_image(options, threads, |contents| {
                let source = prepared(contents, &recipe.steps, &resampler)?;
                Ok(match &mut patches {
                    Some(patches) => patches.add(source, &resampler, levels, &mut targets),
                    None => resampler.write_blanks(source, levels, targets.by_ref().take(each)),
                }?)
            })
        })
    }

    /// Threads that have no item of their own share one.
    fn threads_each(&self, items: usize) -> NonZeroUsize {
        NonZeroUsize::new(self.processor.threads().get() / items.max(1))
            .unwrap_or(NonZeroUsize::MIN)
    }

    fn levels<T: Element>(&self, vision: &Vision) -> Levels<T> {
        match vision.bf16_steps() {
            Some((rescale, mean_std)) => Levels::in_bf16(rescale, mean_std),
            None => Levels::new(&vision.normalise, self.processor.profile(vision.kind())),
        }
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
    fn for_each_item<'a, T: Send>(
        &self,
        jobs: impl Iterator<Item = ((usize, &'a Item), T)>,
        work: impl Fn(&Item, T) -> Result<()> + Sync,
    ) -> Result<()> {
        let run = |((row, item), task): ((usize, &Item), T)| {
            work(item, task).map_err(|error| error.in_batch(row, self.rows().len()))
        };
        let jobs = Vec::from_iter(jobs).into_iter();
        threads::try_map(jobs, self.processor.threads(), run).map(drop)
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

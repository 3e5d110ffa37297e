//! Patches that hold several frames of a video. The frames alternate in the output, so each waits
//! as resized bytes until its patch is whole.

use pixel_ops::{Element, Error, Layout, Levels, Out, Resampler, Source, Target, View};

use super::pixels::bytes;
use crate::recipe::Recipe;

pub(super) struct DeepPatches {
    /// One frame as patches.
    view: View,
    bytes: Levels<u8>,
    patch: u32,
    depth: usize,
    waiting: Vec<Vec<u8>>,
    added: usize,
    count: usize,
}

impl DeepPatches {
    /// `None` for an image, and for a video whose frames are written one by one.
    pub fn of(recipe: &Recipe) -> Option<Self> {
        let (count, view) = (recipe.take.as_ref()?.len(), &recipe.main().view);
        let Layout::Patches {
            patch,
            merge,
            frames: 2..,
        } = view.layout
        else {
            return None;
        };
        let layout = Layout::Patches {
            patch,
            merge,
            frames: 1,
        };
        Some(Self {
            view: View { layout, ..*view },
            bytes: bytes(),
            patch,
            depth: recipe.depth(),
            waiting: Vec::new(),
            added: 0,
            count,
        })
    }

    /// Takes the next frame, and writes the next of `targets` if that completes it.
    pub fn add<'a, T: Element>(
        &mut self,
        frame: Source,
        resampler: &Resampler,
        levels: &Levels<T>,
        targets: &mut impl Iterator<Item = Target<'a, T>>,
    ) -> Result<(), Error> {
        let slot = self.added % self.depth;
        if slot == self.waiting.len() {
            self.waiting.push(pixel_ops::zeroed(self.view.len()?)?);
        }
        let out = (&self.view, self.waiting[slot].as_mut_slice().into());
        resampler.write_blanks(frame, &self.bytes, [out])?;
        self.added += 1;
        if slot + 1 < self.depth && self.added < self.count {
            return Ok(());
        }
        let Some(Target {
            out: Out::Whole(out),
            ..
        }) = targets.next()
        else {
            unreachable!("each piece has a place, and deep patches lie in one run");
        };
        // The last frame stands for those that its patch lacks.
        let frames = Vec::from_iter((0..self.depth).map(|at| &self.waiting[at.min(slot)][..]));
        resampler.interleave(&frames, self.patch, levels, out)
    }
}

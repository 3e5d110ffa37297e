//! One video of a plan, as a caller sees it.

use std::ops::Range;

use pixel_ops::Size;

use super::{Key, item::Item};
use crate::error::Result;

/// What will become of one video.
#[derive(Clone, Debug)]
pub struct PlannedVideo(pub(crate) Item);

impl PlannedVideo {
    /// Its path or URL, else its number in the request.
    pub fn name(&self) -> &str {
        self.0.source.name()
    }

    /// The upright size of a source frame.
    pub fn size(&self) -> Size {
        self.0.source.size()
    }

    /// The number of frames in the whole video.
    pub fn frame_count(&self) -> usize {
        self.0.take().footage.count
    }

    /// The average frame rate of the whole video.
    pub fn fps(&self) -> f64 {
        self.0.take().footage.fps
    }

    /// The number in the whole video of each frame that the model gets, and its time in seconds.
    ///
    /// The time is the number over [`Self::fps`], which is what the model is told.
    pub fn frames(&self) -> impl Iterator<Item = (usize, f64)> {
        self.0
            .take()
            .indices
            .iter()
            .copied()
            .zip(self.0.take().times())
    }

    /// The size that each frame is resized to.
    pub fn resized(&self) -> Size {
        self.0.recipe.main().view.resized
    }

    /// The columns and rows of tokens in a frame, or 1 by 1 for a frame that is one tile.
    pub fn grid(&self) -> Size {
        self.0.recipe.main().grid()
    }

    /// The tokens that replace its placeholder, markers and times included.
    pub fn tokens(&self) -> u64 {
        self.0.tokens
    }

    /// The half-open range from its first video token to its last, in its row without padding.
    pub fn span(&self) -> Range<usize> {
        self.0.placement.span()
    }

    /// The index of the first of all tokens that replace its placeholder, markers included, in its
    /// row without padding.
    pub fn offset(&self) -> usize {
        self.0.placement.whole.start
    }

    /// The number of those tokens. One in which a marker has merged with the text beside it counts.
    pub fn length(&self) -> usize {
        self.0.placement.whole.len()
    }

    /// For each of those tokens, whether it takes one of the video's embeddings.
    pub fn embedding_mask(&self) -> Vec<bool> {
        self.0.placement.mask()
    }

    /// The key to cache its tensors by, or `None` if it is given as bare sizes, without pixels.
    ///
    /// The first call reads its file. If that changes afterwards, encoding it is refused.
    pub fn key(&self) -> Result<Option<Key>> {
        self.0.key()
    }

    /// The bytes that its frames take up in their tensor, without padding.
    pub fn pixel_bytes(&self) -> u64 {
        self.0.bytes
    }
}

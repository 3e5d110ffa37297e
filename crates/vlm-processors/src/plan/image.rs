//! One image of a plan, as a caller sees it.

use std::ops::Range;

use pixel_ops::Size;

use super::{Key, item::Item};
use crate::{error::Result, geometry::Frame};

/// What will become of one image.
#[derive(Clone, Debug)]
pub struct PlannedImage(pub(crate) Item);

impl PlannedImage {
    /// Its path or URL, else its number in the request.
    pub fn name(&self) -> &str {
        self.0.source.name()
    }

    /// The upright size of the source image.
    pub fn size(&self) -> Size {
        self.0.source.size()
    }

    /// The size that it is resized to, before any padding or cropping.
    pub fn resized(&self) -> Size {
        self.0.recipe.main().view.resized
    }

    /// The columns and rows of tiles, not counting an overview; for an image without tiles that
    /// has a token for each square of it, of tokens.
    pub fn grid(&self) -> Size {
        self.0.recipe.main().grid()
    }

    /// Its entries in `pixel_values`: tiles, any overview included, or patches.
    pub fn cells(&self) -> u64 {
        self.0.recipe.cells()
    }

    /// The tokens that replace its placeholder, markers included.
    pub fn tokens(&self) -> u64 {
        self.0.tokens
    }

    /// The half-open range from its first image token to its last, in its row without padding.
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

    /// For each of those tokens, whether it takes one of the image's embeddings.
    pub fn embedding_mask(&self) -> Vec<bool> {
        self.0.placement.mask()
    }

    /// The key to cache its tensors by, or `None` if it is given as a bare size, without pixels.
    ///
    /// The first call reads its file. If that changes afterwards, encoding it is refused.
    pub fn key(&self) -> Result<Option<Key>> {
        self.0.key()
    }

    /// The bytes that it takes up in `pixel_values`, without padding.
    pub fn pixel_bytes(&self) -> u64 {
        self.0.bytes
    }

    /// Maps points and boxes between the source image and what the model sees.
    pub fn frame(&self) -> Frame {
        self.0.recipe.frame(self.size())
    }
}

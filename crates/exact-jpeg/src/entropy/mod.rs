//! From the coded data of a scan to coefficients, or for a lossless file to samples.

pub(crate) mod arithmetic;
mod bits;
mod huffman;
pub(crate) mod lossless;
pub(crate) mod progressive;
pub(crate) mod sequential;
mod window;

pub(crate) use self::window::Window;
use crate::block::Block;
use crate::error::Result;

/// A scan's coding, for images whose coefficients are all kept.
pub(crate) trait BlockDecoder {
    /// Forgets all at the start of a restart interval, the first one included.
    fn start(&mut self, window: &mut Window);

    /// Adds what the scan has for the next block, which belongs to its `member`th component.
    /// `nonzero` is the decoder's own note on the block from scan to scan, a bit for each coefficient.
    fn decode(
        &mut self,
        window: &mut Window,
        member: usize,
        block: &mut Block,
        nonzero: &mut u64,
    ) -> Result<()>;
}

//! Blocks of 8x8 coefficients. They stay in the file's zigzag order until the IDCT reads them.

/// The samples along a side of a block.
pub(crate) const SIDE: usize = 8;
/// The coefficients of a block.
pub(crate) const AREA: usize = SIDE * SIDE;
/// The index of the last one.
pub(crate) const LAST: usize = AREA - 1;

pub(crate) type Block = [i16; AREA];
pub(crate) type Quantisers = [u16; AREA];

/// The index in a block of the coefficient at `[row][column]`.
pub(crate) const ZIGZAG: [[usize; SIDE]; SIDE] = [
    [0, 1, 5, 6, 14, 15, 27, 28],
    [2, 4, 7, 13, 16, 26, 29, 42],
    [3, 8, 12, 17, 25, 30, 41, 43],
    [9, 11, 18, 24, 31, 40, 44, 53],
    [10, 19, 23, 32, 39, 45, 52, 54],
    [20, 22, 33, 38, 46, 51, 55, 60],
    [21, 34, 37, 47, 50, 56, 59, 61],
    [35, 36, 48, 49, 57, 58, 62, 63],
];

/// Blocks that lie side by side in the image, though others may lie between them in memory.
#[derive(Clone)]
pub(crate) struct BlockRow<'a> {
    blocks: &'a [Block],
    next: usize,
    /// The blocks until the next gap.
    left: usize,
    run: usize,
    gap: usize,
}

impl<'a> BlockRow<'a> {
    pub fn new(blocks: &'a [Block]) -> Self {
        Self::strided(blocks, 1, 1)
    }

    /// The first `run` of every `step` blocks.
    pub fn strided(blocks: &'a [Block], run: usize, step: usize) -> Self {
        Self {
            blocks,
            next: 0,
            left: run,
            run,
            gap: step - run,
        }
    }
}

impl<'a> Iterator for BlockRow<'a> {
    type Item = &'a Block;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a Block> {
        let block = self.blocks.get(self.next)?;
        (self.next, self.left) = match self.left {
            1 => (self.next + 1 + self.gap, self.run),
            left => (self.next + 1, left - 1),
        };
        Some(block)
    }
}

//! Where each row lies in the tensors that have a value for each token.

use encoding_core::Side;

use super::Row;
use crate::Processor;

/// How rows are brought together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arrangement {
    /// A line each, padded to the longest.
    Padded,
    /// Padded to this length, or to none. If they then differ, they lie end to end in one line.
    AtLeast(Option<usize>),
    /// End to end in one line, with positions and boundaries that keep them apart.
    Packed,
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub is_packed: bool,
    /// The length of each row with its padding.
    pub lengths: Vec<usize>,
    pub side: Side,
}

impl Layout {
    pub fn new(processor: &Processor, rows: &[Row], arrangement: Arrangement) -> Self {
        let options = processor.options();
        let saved_multiple = processor.model.saved.multiple.filter(|_| rows.len() > 1);
        let multiple = options.pad_to_multiple_of.or(saved_multiple);
        let least = match arrangement {
            Arrangement::Padded => rows.iter().map(Row::len).max().max(options.pad_to),
            Arrangement::AtLeast(length) => length,
            Arrangement::Packed => None,
        };
        let width = (least.unwrap_or(0))
            .checked_next_multiple_of(multiple.map_or(1, usize::from))
            .unwrap_or(usize::MAX);
        Self {
            is_packed: arrangement == Arrangement::Packed,
            lengths: rows.iter().map(|row| row.len().max(width)).collect(),
            side: processor.padding_side(),
        }
    }

    /// Whether the rows lie end to end in one line.
    pub fn is_one_line(&self) -> bool {
        self.is_packed || self.lengths.windows(2).any(|pair| pair[0] != pair[1])
    }

    /// The lines and their length.
    pub fn shape(&self) -> [usize; 2] {
        let lengths = self.lengths.iter().copied();
        match self.is_one_line() {
            true => [1, lengths.fold(0, usize::saturating_add)],
            false => [self.lengths.len(), lengths.max().unwrap_or(0)],
        }
    }

    /// The padding before the row at `index`.
    pub fn lead(&self, index: usize, row: &Row) -> usize {
        match self.side {
            Side::Left => self.lengths[index] - row.len(),
            Side::Right => 0,
        }
    }
}

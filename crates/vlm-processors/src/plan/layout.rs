//! Where each row lies in the tensors that have a value for each token.

use std::num::NonZeroUsize;

use encoding_core::Side;

use super::Row;
use crate::Processor;

/// The tensors that keep the examples of a packed line apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Packing {
    /// `position_ids` and `cu_seq_lens`, for an attention kernel that is given the boundaries.
    Boundaries,
    /// The keywords of a transformers model: `position_ids`, with the plain ones before those of
    /// a model that has three axes, and `seq_idx`, `cu_seq_lens_q` and `_k`. `max_length_q` and
    /// `_k` and `use_cache` have no axis, and are meant as Python's numbers and `False`.
    ///
    /// Rows with images are refused for a model that attends to them in both directions.
    Transformers,
}

/// How rows are brought together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arrangement {
    /// A line each, padded to the longest.
    Padded,
    /// Padded to this length, or to none. If they then differ, they lie end to end in one line.
    AtLeast(Option<usize>),
    /// End to end in one line, with positions and boundaries that keep them apart.
    Packed(Packing),
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub packing: Option<Packing>,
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
            Arrangement::Packed(packing) => {
                return Self::packed(rows, packing, options.pad_to_multiple_of);
            }
        };
        let width = rounded_up(least.unwrap_or(0), multiple);
        Self {
            packing: None,
            lengths: rows.iter().map(|row| row.len().max(width)).collect(),
            side: processor.padding_side(),
        }
    }

    /// The line's padding follows its last row.
    fn packed(rows: &[Row], packing: Packing, multiple: Option<NonZeroUsize>) -> Self {
        let mut lengths = Vec::from_iter(rows.iter().map(Row::len));
        let tokens = lengths.iter().sum();
        if let Some(last) = lengths.last_mut() {
            *last += rounded_up(tokens, multiple) - tokens;
        }
        Self {
            packing: Some(packing),
            lengths,
            side: Side::Right,
        }
    }

    pub fn is_packed(&self) -> bool {
        self.packing.is_some()
    }

    /// The length of each example of a packed line. Its padding counts as one more.
    pub fn examples(&self, rows: &[Row]) -> impl Iterator<Item = usize> {
        let padding = self.shape()[1] - rows.iter().map(Row::len).sum::<usize>();
        (rows.iter().map(Row::len)).chain((padding > 0).then_some(padding))
    }

    /// Whether the rows lie end to end in one line.
    pub fn is_one_line(&self) -> bool {
        self.is_packed() || self.lengths.windows(2).any(|pair| pair[0] != pair[1])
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

pub(super) fn rounded_up(length: usize, multiple: Option<NonZeroUsize>) -> usize {
    let rounded = length.checked_next_multiple_of(multiple.map_or(1, usize::from));
    rounded.unwrap_or(usize::MAX)
}

//! Cutting encodings down to a length, and keeping the rest as overflow windows.

use std::mem;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Encoding, ErrorKind, Offset, Side};

/// How to make a sequence or a pair fit a length. It deserializes from the `truncation` entry of
/// `tokenizer.json`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Truncation {
    /// The most tokens that may remain, in both sequences together.
    pub max_length: usize,
    /// How many tokens each overflow window repeats from the window before it.
    pub stride: usize,
    /// Which sequence of a pair gives way.
    pub strategy: TruncationStrategy,
    /// The end that is cut off.
    #[serde(default, alias = "direction")]
    pub side: Side,
}

/// Which sequence of a pair is truncated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TruncationStrategy {
    /// The longer one, and both once they are equally long.
    #[default]
    LongestFirst,
    /// The first.
    OnlyFirst,
    /// The second.
    OnlySecond,
}

/// Why truncation was refused. The encodings are unchanged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TruncationError {
    /// The windows would never advance.
    #[error(
        "stride {stride} must be less than {window}, the number of tokens of the text \
         that fit in a window"
    )]
    StrideTooLarge {
        /// The stride asked for.
        stride: usize,
        /// The tokens that a window takes from the sequence being cut.
        window: usize,
    },
    /// Only the second sequence may be cut, and there is none.
    #[error("{len} tokens do not fit in {max_length}, and there is no second sequence to truncate")]
    NoSecondSequence {
        /// The length of the only sequence.
        len: usize,
        /// The length to fit.
        max_length: usize,
    },
    /// Nothing would be left of the one sequence that may be cut.
    #[error(
        "{excess} tokens must go to fit in {max_length}, but the sequence to truncate is too \
         short: it has {len} and must keep one"
    )]
    SequenceTooShort {
        /// The length of that sequence.
        len: usize,
        /// The number of tokens to remove.
        excess: usize,
        /// The length to fit.
        max_length: usize,
    },
}

impl TruncationError {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::StrideTooLarge { .. } => ErrorKind::Option,
            Self::NoSecondSequence { .. } | Self::SequenceTooShort { .. } => ErrorKind::Budget,
        }
    }
}

impl Truncation {
    /// Cuts the longer sequence on the right, with no stride.
    pub fn new(max_length: usize) -> Self {
        Self {
            max_length,
            stride: 0,
            strategy: TruncationStrategy::default(),
            side: Side::default(),
        }
    }

    /// Truncates a sequence or a pair as [`Encoding::truncate`] does, so that together they fit.
    ///
    /// # Errors
    /// If the strategy cannot make them fit, or the stride is too large for a window.
    pub fn apply<U: Offset>(
        &self,
        first: &mut Encoding<U>,
        second: Option<&mut Encoding<U>>,
    ) -> Result<(), TruncationError> {
        let (keep_first, keep_second) =
            self.share(first.len(), second.as_deref().map(Encoding::len))?;
        first.check_stride(keep_first, self.stride)?;
        if let Some(second) = second {
            second.truncate(keep_second, self.stride, self.side)?;
        }
        first.truncate(keep_first, self.stride, self.side)
    }

    /// How many tokens each sequence keeps.
    fn share(
        &self,
        first: usize,
        second: Option<usize>,
    ) -> Result<(usize, usize), TruncationError> {
        let max_length = self.max_length;
        let (is_pair, second) = (second.is_some(), second.unwrap_or(0));
        let excess = (first + second).saturating_sub(max_length);
        let shortened = |len: usize| match len.checked_sub(excess) {
            Some(rest @ 1..) => Ok(rest),
            _ => Err(TruncationError::SequenceTooShort {
                len,
                excess,
                max_length,
            }),
        };
        match self.strategy {
            _ if excess == 0 => Ok((first, second)),
            _ if max_length == 0 => Ok((0, 0)),
            TruncationStrategy::LongestFirst => {
                // An odd token goes to the longer sequence, or to the second of two equal ones.
                let shorter = first.min(second).min(max_length / 2);
                let longer = max_length - shorter;
                Ok(if first > second {
                    (longer, shorter)
                } else {
                    (shorter, longer)
                })
            }
            TruncationStrategy::OnlyFirst => Ok((shortened(first)?, second)),
            TruncationStrategy::OnlySecond if is_pair => Ok((first, shortened(second)?)),
            TruncationStrategy::OnlySecond => Err(TruncationError::NoSecondSequence {
                len: first,
                max_length,
            }),
        }
    }
}

impl<U: Offset> Encoding<U> {
    /// Keeps at most `length` tokens, cutting at `side`. The rest become overflow windows of that
    /// length, each repeating `stride` tokens of the one before. With a length of 0, all tokens
    /// move to one overflow window.
    ///
    /// Truncate before post-processing: as in `tokenizers`, a cut replaces any earlier overflow
    /// windows and forgets which tokens belonged to which sequence.
    ///
    /// # Errors
    /// If windows are needed and `stride` is not less than `length`.
    pub fn truncate(
        &mut self,
        length: usize,
        stride: usize,
        side: Side,
    ) -> Result<(), TruncationError> {
        self.check_stride(length, stride)?;
        let len = self.len();
        if len <= length {
            return Ok(());
        }
        let whole = mem::take(self);
        if length == 0 {
            self.overflowing = vec![whole];
            return Ok(());
        }
        let step = length - stride;
        let mut windows = (0..=(len - length).div_ceil(step)).map(|index| {
            let (near, far) = (index * step, len.min(index * step + length));
            whole.slice(match side {
                Side::Right => near..far,
                Side::Left => len - far..len - near,
            })
        });
        *self = windows.next().unwrap_or_default();
        self.overflowing = windows.collect();
        Ok(())
    }

    /// Forgets the overflow windows.
    #[doc(hidden)]
    pub fn clear_overflowing(&mut self) {
        self.overflowing.clear();
    }

    fn check_stride(&self, window: usize, stride: usize) -> Result<(), TruncationError> {
        if (1..self.len()).contains(&window) && stride >= window {
            return Err(TruncationError::StrideTooLarge { stride, window });
        }
        Ok(())
    }

    fn slice(&self, tokens: Range<usize>) -> Self {
        Self {
            ids: self.ids[tokens.clone()].to_vec(),
            type_ids: self.type_ids[tokens.clone()].to_vec(),
            tokens: self.tokens.slice(tokens.clone()),
            word_ids: self.word_ids[tokens.clone()].to_vec(),
            offsets: self.offsets[tokens.clone()].to_vec(),
            special_tokens_mask: self.special_tokens_mask[tokens.clone()].to_vec(),
            attention_mask: self.attention_mask[tokens].to_vec(),
            ..Self::default()
        }
    }
}

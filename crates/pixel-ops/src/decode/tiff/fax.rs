//! The fax codings of ITU-T T.4 and T.6.
//!
//! Only the code tables are the `fax` crate's. Its decoders lack two-dimensional Group 3, and do not
//! mind a row of the wrong length. Where libtiff would patch up such a row, this gives an error.

use std::convert::Infallible;

use fax::BitReader;
use fax::maps::{Mode, black, mode, white};

use crate::decode::Fault;

/// An end-of-line code (EOL) is at least this many zeros and a one. No other codes make as many.
const EOL_ZEROS: u8 = 11;
/// A code for a run of this length or more is followed by another for the same run.
const SHORTEST_MAKE_UP: u16 = 64;

#[derive(Clone, Copy)]
pub(super) enum Scheme {
    /// Each row is runs, and starts on a byte.
    RunLengths,
    /// Each row is an EOL and runs.
    Group3 {
        /// Whether a bit after each EOL chooses between runs and differences.
        is_mixed: bool,
        /// Some writers leave out every EOL, which libtiff forgives. The first strip tells.
        has_eols: Option<bool>,
    },
    /// Each row is its differences from the row above.
    Group4,
}

impl Scheme {
    /// Fills `out` with rows of `width` pixels, a byte each: 0 for a white run, 1 for a black one.
    pub fn decode(&mut self, data: &[u8], out: &mut [u8], width: usize) -> Result<(), Fault> {
        let mut bits = Bits { data, at: 0 };
        let (mut above, mut row) = (Row::new(width), Row::new(width));
        above.ends.push(width);
        for pixels in out.chunks_exact_mut(width) {
            let is_runs = match self {
                Self::RunLengths => {
                    bits.at = bits.at.next_multiple_of(8);
                    true
                }
                Self::Group3 { is_mixed, has_eols } => {
                    let has_eols = *has_eols.get_or_insert_with(|| bits.clone().pass_eol());
                    if has_eols && !bits.pass_eol() {
                        return Err(Fault::Truncated);
                    }
                    !*is_mixed || bits.take_bit()
                }
                Self::Group4 => false,
            };
            row.ends.truncate(1);
            let outcome = match is_runs {
                true => row.read_runs(&mut bits),
                false => row.read_differences(&mut bits, &above),
            };
            match outcome {
                Some(()) if bits.at <= 8 * data.len() => row.paint(pixels),
                None if bits.has_more() => {
                    return Err(Fault::damaged("a row of its fax data is invalid"));
                }
                _ => return Err(Fault::Truncated),
            }
            std::mem::swap(&mut above, &mut row);
        }
        Ok(())
    }
}

/// A row as runs that are white and black in turn. A run may be empty.
struct Row {
    /// A 0, and then the column at which each run ends. So a white run ends at an odd index.
    ends: Vec<usize>,
    width: usize,
}

impl Row {
    fn new(width: usize) -> Self {
        let ends = vec![0];
        Self { ends, width }
    }

    /// One-dimensional coding: the length of each run.
    fn read_runs(&mut self, bits: &mut Bits) -> Option<()> {
        let mut column = 0;
        while column < self.width {
            column = self.read_run(bits, column)?;
            // libtiff forgets an empty white run that an empty black one follows.
            if let [.., start, _, end] = self.ends[..]
                && start == end
                && self.is_white_next()
            {
                self.ends.truncate(self.ends.len() - 2);
            }
        }
        Some(())
    }

    /// Two-dimensional coding. In the standard's terms `column` is a0, and `ends[next]` of the row
    /// above is b1: the first change to the other colour that lies to the right.
    fn read_differences(&mut self, bits: &mut Bits, above: &Self) -> Option<()> {
        let (mut column, mut next) = (0, 1);
        while column < self.width {
            // A change in column 0 counts as to the right until the first run has ended.
            while self.ends.len() > 1 && above.end(next)? <= column {
                next += 2;
            }
            match mode::decode(bits)? {
                Mode::Pass => (column, next) = (above.end(next + 1)?, next + 2),
                Mode::Horizontal => {
                    column = self.read_run(bits, column)?;
                    column = self.read_run(bits, column)?;
                }
                Mode::Vertical(shift) => {
                    let end = above.end(next)?.checked_add_signed(shift.into());
                    column = self.end_run(end.filter(|&end| end >= column)?)?;
                    next = if shift < 0 { next - 1 } else { next + 1 };
                }
                Mode::Extension | Mode::EOF => return None,
            }
        }
        // A pass may have taken the last run to the edge.
        if self.ends.last() != Some(&self.width) {
            self.end_run(self.width)?;
        }
        Some(())
    }

    /// Reads the length of a run that goes on from `column`, and returns its end.
    fn read_run(&mut self, bits: &mut Bits, mut column: usize) -> Option<usize> {
        loop {
            let len = match self.is_white_next() {
                true => white::decode(bits)?,
                false => black::decode(bits)?,
            };
            column += usize::from(len);
            if len < SHORTEST_MAKE_UP || column > self.width {
                return self.end_run(column);
            }
        }
    }

    fn end_run(&mut self, end: usize) -> Option<usize> {
        // Without a bound, empty runs could take far more memory than the file.
        let has_room = self.ends.len() <= 2 * self.width + 2;
        (has_room && end <= self.width).then(|| {
            self.ends.push(end);
            end
        })
    }

    fn is_white_next(&self) -> bool {
        self.ends.len() % 2 == 1
    }

    /// One more run, an empty one, is imagined after the last.
    fn end(&self, index: usize) -> Option<usize> {
        let imagined = (index == self.ends.len()).then_some(self.width);
        self.ends.get(index).copied().or(imagined)
    }

    fn paint(&self, pixels: &mut [u8]) {
        for (index, run) in self.ends.windows(2).enumerate() {
            pixels[run[0]..run[1]].fill((index % 2) as u8);
        }
    }
}

/// The bits of `data`, from the top of each byte, and then zeros without end.
#[derive(Clone)]
struct Bits<'a> {
    data: &'a [u8],
    at: usize,
}

impl Bits<'_> {
    fn take_bit(&mut self) -> bool {
        let bit = self.peek(1) == Some(1);
        self.at += 1;
        bit
    }

    /// Moves past the next EOL, and like libtiff past whatever is before it. False if there is none.
    fn pass_eol(&mut self) -> bool {
        let mut zeros = 0_u8;
        while self.at < 8 * self.data.len() {
            zeros = match self.take_bit() {
                true if zeros >= EOL_ZEROS => return true,
                true => 0,
                false => zeros.saturating_add(1),
            };
        }
        false
    }

    /// Whether there is data beyond the byte that is being read and the next.
    fn has_more(&self) -> bool {
        self.at / 8 + 2 < self.data.len()
    }
}

impl BitReader for Bits<'_> {
    type Error = Infallible;

    fn peek(&self, count: u8) -> Option<u16> {
        let byte = |index| self.data.get(self.at / 8 + index).copied().unwrap_or(0);
        let word = u32::from_be_bytes([byte(0), byte(1), byte(2), 0]) << (self.at % 8);
        Some((word >> 16 >> (16 - count)) as u16)
    }

    fn consume(&mut self, count: u8) -> Result<(), Infallible> {
        self.at += usize::from(count);
        Ok(())
    }

    fn bits_to_byte_boundary(&self) -> u8 {
        (self.at.wrapping_neg() % 8) as u8
    }
}

#[cfg(test)]
mod tests {
    use fax::{Color, VecWriter, encoder::Encoder};
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn what_another_encoder_writes_is_read_back(
            width in prop_oneof![1..20_u16, 1..6000_u16],
            runs in vec(prop_oneof![4 => 1..5_usize, 1 => 1..4000_usize], 1..200),
        ) {
            let runs = runs.iter().cycle().zip([0, 1].into_iter().cycle());
            let pixels = runs.flat_map(|(&len, bit)| std::iter::repeat_n(bit, len));
            let pixels = Vec::from_iter(pixels.take(8 * usize::from(width)));
            let mut encoder = Encoder::new(VecWriter::new());
            for row in pixels.chunks(width.into()) {
                let colours = row.iter().map(|&bit| [Color::White, Color::Black][usize::from(bit)]);
                encoder.encode_line(colours, width).unwrap();
            }
            let (data, mut found) = (encoder.finish().unwrap().finish(), vec![9; pixels.len()]);
            prop_assert!(Scheme::Group4.decode(&data, &mut found, width.into()).is_ok());
            prop_assert_eq!(found, pixels);
        }

        #[test]
        fn any_data_fills_every_pixel_or_is_rejected(
            data in vec(prop_oneof![any::<u8>(), Just(0), Just(0xff)], 0..40),
            width in 1..12_usize,
            is_mixed: bool,
        ) {
            let group_3 = Scheme::Group3 { is_mixed, has_eols: None };
            for mut scheme in [Scheme::RunLengths, group_3, Scheme::Group4] {
                let mut pixels = vec![9; 2 * width];
                if scheme.decode(&data, &mut pixels, width).is_ok() {
                    prop_assert!(pixels.iter().all(|&pixel| pixel < 2));
                }
            }
        }
    }
}

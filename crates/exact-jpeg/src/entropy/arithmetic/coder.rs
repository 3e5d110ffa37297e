//! The binary arithmetic decoder of ITU-T T.81, annex D.

use super::states::{EVEN, STATES};
use crate::entropy::Window;

/// The zero bytes after the data that the decoder may read before it has used up the data.
const LOOKAHEAD: u32 = 3;
/// The coincidences that make a cut. Each takes at least a bit's luck.
const MOST_COINCIDENCES: usize = 24;

/// What is known about one kind of decision.
#[derive(Clone, Copy, Default)]
pub(super) struct Bin {
    state: u8,
    likelier: bool,
}

#[derive(Default)]
pub(super) struct Coder {
    /// The size of the interval, which is kept at 16 bits.
    range: u32,
    /// The data's place in the interval, with `spare` more bits.
    offset: u32,
    spare: u32,
    /// The zero bytes that were made up after the data.
    zeros: u32,
    /// The different offsets at which those led to the upper part of the interval.
    coincidences: Vec<u32>,
    /// Whether the file ended with no marker.
    cut: bool,
}

impl Coder {
    pub fn new(window: &mut Window) -> Self {
        let mut coder = Self {
            range: 0x1_0000,
            ..Self::default()
        };
        coder.read_byte(window);
        coder.read_byte(window);
        coder
    }

    /// Whether the data has ended, rightly or not.
    pub fn is_past_the_end(&self) -> bool {
        self.zeros > 0
    }

    /// Whether the data has ended too early.
    ///
    /// A marker may come at any time, and stands for zeros. But an encoder only gets a long run of
    /// them from decisions that all take the lower part of the interval, or go round a short
    /// cycle, while the zeros after a cut decode to noise.
    pub fn is_cut(&self) -> bool {
        self.cut || self.coincidences.len() > MOST_COINCIDENCES
    }

    /// A decision whose odds are even, and stay so.
    pub fn decide_evenly(&mut self, window: &mut Window) -> bool {
        let mut bin = Bin {
            state: EVEN,
            likelier: false,
        };
        self.decide(window, &mut bin)
    }

    pub fn decide(&mut self, window: &mut Window, bin: &mut Bin) -> bool {
        while self.range < 0x8000 {
            if self.spare == 0 {
                self.read_byte(window);
                self.spare = 8;
            }
            self.spare -= 1;
            self.range <<= 1;
        }
        let (upper, after_unlikely, after_likely, switch) = STATES[usize::from(bin.state)];
        let (upper, lower) = (u32::from(upper), self.range - u32::from(upper));
        let is_upper = self.offset >= lower << self.spare;
        if is_upper {
            self.offset -= lower << self.spare;
            let offset = self.offset >> self.spare;
            if self.zeros > LOOKAHEAD && !self.coincidences.contains(&offset) {
                self.coincidences.push(offset);
            }
        }
        self.range = if is_upper { upper } else { lower };

        // The likelier symbol has the larger part, and the estimate only moves when bits are used.
        let is_unlikely = is_upper != (lower < upper);
        let decision = bin.likelier != is_unlikely;
        if is_unlikely {
            bin.state = after_unlikely;
            bin.likelier ^= switch == 1;
        } else if self.range < 0x8000 {
            bin.state = after_likely;
        }
        decision
    }

    fn read_byte(&mut self, window: &mut Window) {
        let byte = window.byte();
        if byte.is_none() {
            self.cut |= self.zeros == 0 && window.is_cut();
            self.zeros = self.zeros.saturating_add(1);
        }
        self.offset = self.offset << 8 | u32::from(byte.unwrap_or(0));
    }
}

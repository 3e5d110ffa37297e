//! The sequence header of an AV1 stream, which says what its frames hold (AV1, section 5.5).

use crate::Size;
use crate::decode::Fault;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Sequence {
    /// The size of the largest frame.
    pub largest: Size,
    pub layered: bool,
    /// The bits of a sample: 8, 10 or 12.
    pub depth: u32,
    pub chroma: Chroma,
    pub signal: Signal,
}

/// How many chroma samples there are, beside the luma samples.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Chroma {
    /// 4:0:0.
    Absent,
    /// 4:2:0.
    Quarter,
    /// 4:2:2.
    Half,
    /// 4:4:4.
    Full,
}

impl Chroma {
    /// Whether there are half as many across, and down.
    pub fn halved(self) -> [bool; 2] {
        match self {
            Self::Quarter => [true, true],
            Self::Half => [true, false],
            Self::Absent | Self::Full => [false, false],
        }
    }
}

/// What the samples mean, by the code points of ITU-T H.273.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Signal {
    pub primaries: u32,
    pub matrix: u32,
    pub full_range: bool,
}

impl Sequence {
    pub fn parse(payload: &[u8]) -> Result<Self, Fault> {
        let sequence = Bits { payload, at: 0 }.sequence();
        sequence.ok_or_else(|| Fault::damaged("its AV1 sequence header is invalid"))
    }
}

struct Bits<'a> {
    payload: &'a [u8],
    at: usize,
}

impl Bits<'_> {
    fn flag(&mut self) -> Option<bool> {
        let byte = self.payload.get(self.at / 8)?;
        let bit = byte << (self.at % 8) >> 7;
        self.at += 1;
        Some(bit == 1)
    }

    fn number(&mut self, bits: u32) -> Option<u32> {
        (0..bits).try_fold(0, |number, _| Some(number << 1 | u32::from(self.flag()?)))
    }

    fn skip(&mut self, bits: u32) {
        self.at += bits as usize;
    }

    /// Skips a flag, and the `bits` that follow only if it is set.
    fn skip_optional(&mut self, bits: u32) -> Option<bool> {
        let present = self.flag()?;
        self.skip(if present { bits } else { 0 });
        Some(present)
    }

    fn sequence(&mut self) -> Option<Sequence> {
        let profile = self.number(3).filter(|&profile| profile <= 2)?;
        let (still, reduced) = (self.flag()?, self.flag()?);
        let layered = match (still, reduced) {
            (false, true) => return None,
            (true, true) => self.number(5).map(|_level| false)?,
            (_, false) => self.operating_points()?,
        };
        let (width_bits, height_bits) = (self.number(4)? + 1, self.number(4)? + 1);
        let largest = Size::new(self.number(width_bits)? + 1, self.number(height_bits)? + 1);
        self.skip_tools(reduced)?;
        let depth = match self.flag()? {
            true if profile == 2 && self.flag()? => 12,
            true => 10,
            false => 8,
        };
        let (chroma, signal) = self.colour(profile, depth)?;
        Some(Sequence {
            largest,
            layered,
            depth,
            chroma,
            signal,
        })
    }

    /// Skips the timing and the operating points, and tells whether any of those selects layers.
    fn operating_points(&mut self) -> Option<bool> {
        let mut delay_bits = None;
        if self.skip_optional(64)? {
            if self.flag()? {
                // The ticks of a frame: some zeros, a one, and as many bits as there were zeros.
                let zeros = (0..32).find(|_| self.flag() == Some(true))?;
                self.skip(zeros);
            }
            if self.flag()? {
                delay_bits = Some(self.number(5)? + 1);
                self.skip(42);
            }
        }
        let (has_display_delays, mut layered) = (self.flag()?, false);
        for _ in 0..=self.number(5)? {
            layered |= self.number(12)? != 0;
            let has_tier = self.number(5)? > 7;
            self.skip(has_tier.into());
            if let Some(bits) = delay_bits {
                self.skip_optional(2 * bits + 1)?;
            }
            if has_display_delays {
                self.skip_optional(4)?;
            }
        }
        Some(layered)
    }

    /// Skips the switches of the coding tools. A reduced header lacks those for moving images.
    fn skip_tools(&mut self, reduced: bool) -> Option<()> {
        if reduced {
            self.skip(6);
            return Some(());
        }
        let _frame_ids = self.skip_optional(7)?;
        self.skip(7);
        let order_hints = self.skip_optional(2)?;
        // Each of these two is left to the frames, or else has a second bit.
        let screen_content = self.flag()? || self.flag()?;
        let _integer_motion = screen_content && (self.flag()? || self.flag()?);
        self.skip(if order_hints { 6 } else { 3 });
        Some(())
    }

    fn colour(&mut self, profile: u32, depth: u32) -> Option<(Chroma, Signal)> {
        const UNSPECIFIED: [u32; 3] = [2, 2, 2];
        const SRGB: [u32; 3] = [1, 13, 0];
        let grey = profile != 1 && self.flag()?;
        let codes @ [primaries, _transfer, matrix] = match self.flag()? {
            true => [self.number(8)?, self.number(8)?, self.number(8)?],
            false => UNSPECIFIED,
        };
        let srgb = !grey && codes == SRGB;
        let full_range = srgb || self.flag()?;
        let chroma = match (profile, depth) {
            _ if grey => Chroma::Absent,
            (1, _) => Chroma::Full,
            (2, 12) if srgb || !self.flag()? => Chroma::Full,
            _ if srgb => return None,
            (0, _) => Chroma::Quarter,
            (_, 12) if self.flag()? => Chroma::Quarter,
            _ => Chroma::Half,
        };
        let signal = Signal {
            primaries,
            matrix,
            full_range,
        };
        Some((chroma, signal))
    }
}

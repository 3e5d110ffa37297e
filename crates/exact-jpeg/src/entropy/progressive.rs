//! Progressive Huffman scans: a band of coefficients at a time, and then their lower bits.

use super::bits::Bits;
use super::huffman::{Code, SIXTEEN_ZEROS, run_and_size};
use super::{BlockDecoder, Window};
use crate::block::{Block, LAST};
use crate::error::Result;
use crate::syntax::{Scan, Tables};

/// A scan of DC coefficients.
pub(crate) struct Dc {
    /// For each member. A refinement is plain bits, and has none.
    codes: Vec<Code>,
    predictions: [i16; 4],
    shift: u32,
}

impl Dc {
    pub fn new(scan: &Scan, tables: &Tables) -> Result<Self> {
        let coded = scan.members.iter().filter(|_| !scan.refines);
        let codes = coded.map(|member| Code::of_sizes(tables.dc(member.dc_table)?, 15));
        Ok(Self {
            codes: codes.collect::<Result<_>>()?,
            predictions: [0; _],
            shift: scan.shift,
        })
    }
}

impl BlockDecoder for Dc {
    fn start(&mut self, _: &mut Window) {
        self.predictions = [0; _];
    }

    #[inline(always)]
    fn decode(
        &mut self,
        window: &mut Window,
        member: usize,
        block: &mut Block,
        _: &mut u64,
    ) -> Result<()> {
        window.read(|bits| match self.codes.get(member) {
            Some(code) => {
                let (size, dc) = (bits.symbol(code), &mut self.predictions[member]);
                *dc = dc.wrapping_add(bits.value(size.into()));
                block[0] = *dc << self.shift;
            }
            None => block[0] |= i16::from(bits.bit()) << self.shift,
        })
    }
}

/// A scan of a band of AC coefficients.
pub(crate) struct Ac {
    code: Code,
    first: usize,
    last: usize,
    refines: bool,
    shift: u32,
    /// The coming blocks that get no new coefficient.
    empty_blocks: u32,
}

impl Ac {
    pub fn new(scan: &Scan, tables: &Tables) -> Result<Self> {
        Ok(Self {
            code: Code::new(tables.ac(scan.members[0].ac_table)?)?,
            first: *scan.spectrum.start(),
            last: *scan.spectrum.end(),
            refines: scan.refines,
            shift: scan.shift,
            empty_blocks: 0,
        })
    }

    /// The next run of zeros and the size of the value after it, or none at the band's end.
    #[inline(always)]
    fn next_run(&mut self, bits: &mut Bits) -> Option<(usize, u32)> {
        let symbol = bits.symbol(&self.code);
        let (run, size) = run_and_size(symbol);
        if size == 0 && symbol != SIXTEEN_ZEROS {
            self.empty_blocks = (1 << run) + bits.take(run as u32) - 1;
            return None;
        }
        Some((run, size))
    }

    #[inline(always)]
    fn begin(&mut self, bits: &mut Bits, block: &mut Block, nonzero: &mut u64) {
        let mut next = self.first;
        while next <= self.last
            && let Some((run, size)) = self.next_run(bits)
        {
            if size > 0 {
                // A run out of the block ends on its last coefficient, as in libjpeg.
                let at = LAST.min(next + run);
                block[at] = bits.value(size) << self.shift;
                *nonzero = *nonzero & !(1 << at) | u64::from(block[at] != 0) << at;
            }
            next += run + 1;
        }
    }

    /// A run counts only the coefficients that are still zero. Each other one on the way has a bit.
    #[inline(always)]
    fn refine(&mut self, bits: &mut Bits, block: &mut Block, nonzero: &mut u64) {
        let mut ahead = self.band();
        while ahead != 0
            && let Some((run, size)) = self.next_run(bits)
        {
            let value = (size > 0).then(|| (2 * bits.take(1) as i16 - 1) << self.shift);
            let zeros = (0..run).fold(ahead & !*nonzero, |zeros, _| zeros & zeros.wrapping_sub(1));
            let passed = zeros ^ zeros.wrapping_sub(1);
            self.correct(bits, block, ahead & passed & *nonzero);
            ahead &= !passed;
            if let Some(value) = value {
                let at = LAST.min(self.last + 1).min(zeros.trailing_zeros() as usize);
                block[at] = value;
                *nonzero |= 1 << at;
            }
        }
        self.correct(bits, block, ahead & *nonzero);
    }

    /// Reads the next bit of the magnitude of each coefficient in `places`.
    #[inline(always)]
    fn correct(&self, bits: &mut Bits, block: &mut Block, mut places: u64) {
        while places != 0 {
            let coefficient = &mut block[places.trailing_zeros() as usize];
            let step = i16::from(bits.bit()) << self.shift & !*coefficient;
            let sign = *coefficient >> 15;
            *coefficient = coefficient.wrapping_add((step ^ sign) - sign);
            places &= places - 1;
        }
    }

    /// A bit for each coefficient of the band.
    fn band(&self) -> u64 {
        u64::MAX << self.first & u64::MAX >> (LAST - self.last)
    }
}

impl BlockDecoder for Ac {
    fn start(&mut self, _: &mut Window) {
        self.empty_blocks = 0;
    }

    #[inline(always)]
    fn decode(
        &mut self,
        window: &mut Window,
        _: usize,
        block: &mut Block,
        nonzero: &mut u64,
    ) -> Result<()> {
        if self.empty_blocks == 0 {
            return window.read(|bits| match self.refines {
                true => self.refine(bits, block, nonzero),
                false => self.begin(bits, block, nonzero),
            });
        }
        self.empty_blocks -= 1;
        match *nonzero & self.band() {
            known @ 1.. if self.refines => window.read(|bits| self.correct(bits, block, known)),
            _ => Ok(()),
        }
    }
}

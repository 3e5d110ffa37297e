//! Arithmetic scans, sequential and progressive: the models of ITU-T T.81, annexes F and G.

mod coder;
mod states;

use self::coder::{Bin, Coder};
use super::{BlockDecoder, Window};
use crate::block::Block;
use crate::error::{Error, Result};
use crate::syntax::{Conditioning, Scan, Tables};

/// Where the bins for the length of a magnitude start: for DC, and for low and high frequencies.
const DC_LENGTHS: usize = 20;
const LOW_LENGTHS: usize = 189;
const HIGH_LENGTHS: usize = 217;
/// How far behind the bin of a length that of the magnitude's bits is.
const BITS: usize = 14;

pub(crate) struct Arithmetic<'a> {
    scan: &'a Scan,
    conditioning: [Conditioning; 16],
    interval: Interval,
}

/// All that starts anew after a restart marker.
struct Interval {
    coder: Coder,
    /// By table.
    dc_bins: [[Bin; 64]; 16],
    ac_bins: [[Bin; 256]; 16],
    /// By member: the last DC value, and the first bin for the next, chosen by the last difference.
    predictions: [i16; 4],
    contexts: [usize; 4],
    /// After an impossible code, libjpeg leaves the rest of the interval as it is.
    abandoned: bool,
}

impl Interval {
    fn new(coder: Coder) -> Self {
        Self {
            coder,
            dc_bins: [[Bin::default(); _]; _],
            ac_bins: [[Bin::default(); _]; _],
            predictions: [0; _],
            contexts: [0; _],
            abandoned: false,
        }
    }
}

impl<'a> Arithmetic<'a> {
    pub fn new(scan: &'a Scan, tables: &Tables) -> Self {
        Self {
            scan,
            conditioning: tables.conditioning,
            interval: Interval::new(Coder::default()),
        }
    }

    /// Gives none for an impossible code, like the functions below.
    fn block(&mut self, window: &mut Window, member: usize, block: &mut Block) -> Option<()> {
        let Scan { refines, shift, .. } = *self.scan;
        let (first, last) = self.scan.spectrum.clone().into_inner();
        match (first, refines) {
            (0, false) => block[0] = self.dc(window, member)? << shift,
            (0, true) => block[0] |= i16::from(self.interval.coder.decide_evenly(window)) << shift,
            _ => {}
        }
        let table = self.scan.members[member].ac_table;
        match refines {
            false => self.ac(window, table, first.max(1), &mut block[..=last]),
            true => self.refine_ac(window, table, first.max(1), &mut block[..=last]),
        }
    }

    fn dc(&mut self, window: &mut Window, member: usize) -> Option<i16> {
        let table = self.scan.members[member].dc_table;
        let state = &mut self.interval;
        let mut decide = |bin: usize| state.coder.decide(window, &mut state.dc_bins[table][bin]);
        let context = std::mem::take(&mut state.contexts[member]);
        if decide(context) {
            let negative = decide(context + 1);
            let top = match decide(context + 2 + usize::from(negative)) {
                true => magnitude(decide, 1, DC_LENGTHS)?,
                false => 0,
            };
            let (small, large) = self.conditioning[table].dc;
            let leading = top.checked_ilog2().map_or(0, |place| 1 << place);
            state.contexts[member] = match leading {
                _ if leading < 1 << small >> 1 => 0,
                _ if leading > 1 << large >> 1 => 12 + 4 * usize::from(negative),
                _ => 4 + 4 * usize::from(negative),
            };
            let dc = &mut state.predictions[member];
            *dc = dc.wrapping_add(signed(top, negative));
        }
        Some(state.predictions[member])
    }

    fn ac(
        &mut self,
        window: &mut Window,
        table: usize,
        first: usize,
        band: &mut [i16],
    ) -> Option<()> {
        let (coder, bins) = (&mut self.interval.coder, &mut self.interval.ac_bins[table]);
        let mut at = first;
        while at < band.len() && !coder.decide(window, &mut bins[3 * at - 3]) {
            at = (at..band.len()).find(|at| coder.decide(window, &mut bins[3 * at - 2]))?;
            let negative = coder.decide_evenly(window);
            let mut decide = |bin: usize| coder.decide(window, &mut bins[bin]);
            let top = if !decide(3 * at - 1) {
                0
            } else if !decide(3 * at - 1) {
                1
            } else if at <= self.conditioning[table].ac {
                magnitude(decide, 2, LOW_LENGTHS)?
            } else {
                magnitude(decide, 2, HIGH_LENGTHS)?
            };
            band[at] = signed(top, negative) << self.scan.shift;
            at += 1;
        }
        Some(())
    }

    fn refine_ac(
        &mut self,
        window: &mut Window,
        table: usize,
        first: usize,
        band: &mut [i16],
    ) -> Option<()> {
        let (coder, bins) = (&mut self.interval.coder, &mut self.interval.ac_bins[table]);
        let last_known = band.iter().rposition(|&value| value != 0).unwrap_or(0);
        let step = |negative: bool| signed(0, negative) << self.scan.shift;
        let mut at = first;
        while at < band.len() && (at <= last_known || !coder.decide(window, &mut bins[3 * at - 3]))
        {
            at = (at..band.len())
                .find(|&at| band[at] != 0 || coder.decide(window, &mut bins[3 * at - 2]))?;
            if band[at] == 0 {
                band[at] = step(coder.decide_evenly(window));
            } else if coder.decide(window, &mut bins[3 * at - 1]) {
                band[at] = band[at].wrapping_add(step(band[at] < 0));
            }
            at += 1;
        }
        Some(())
    }
}

impl BlockDecoder for Arithmetic<'_> {
    fn start(&mut self, window: &mut Window) {
        self.interval = Interval::new(Coder::new(window));
    }

    fn decode(
        &mut self,
        window: &mut Window,
        member: usize,
        block: &mut Block,
        _: &mut u64,
    ) -> Result<()> {
        if !self.interval.abandoned {
            self.interval.abandoned = self.block(window, member, block).is_none();
        }
        let Interval {
            coder, abandoned, ..
        } = &self.interval;
        match coder.is_cut() || (*abandoned && coder.is_past_the_end()) {
            true => Err(Error::Truncated),
            false => Ok(()),
        }
    }
}

/// A number of at least `length` bits: its further length in unary, and then its lower bits.
fn magnitude(mut decide: impl FnMut(usize) -> bool, length: usize, bins: usize) -> Option<u16> {
    let extra = (0..16 - length).find(|extra| !decide(bins + extra))?;
    let bits = (1..length + extra).map(|_| u16::from(decide(bins + extra + BITS)));
    Some(bits.fold(1, |number, bit| number << 1 | bit))
}

/// The value whose magnitude is one more than `top`.
fn signed(top: u16, negative: bool) -> i16 {
    let value = (top + 1) as i16;
    if negative {
        value.wrapping_neg()
    } else {
        value
    }
}

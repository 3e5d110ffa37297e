//! The MCUs of a scan, decoded a batch at a time and never all kept.

use std::collections::VecDeque;
use std::ops::Range;

use super::burst::{STREAMS, Stepper};
use super::lockstep::Lockstep;
use super::lookup::{DC_TAG, Lookup};
use super::single;
use crate::Backend;
use crate::block::{AREA, Block};
use crate::entropy::Window;
use crate::entropy::bits::CAPACITY;
use crate::error::Result;
use crate::memory::filled;
use crate::syntax::Scan;

/// The coefficients in the buffer, which is a sixteenth of the image between these bounds. More
/// make longer rounds, until they outgrow the CPU's cache.
const PLACES: Range<usize> = 48 << 10..128 << 10;
/// The blocks in a batch of the single stream.
const SINGLE_BLOCKS: usize = 96;
/// The bits for each of the lockstep streams. With fewer, too many go into falling into step.
const SPANS: Range<usize> = 2048..8 * CAPACITY / (STREAMS + 1);
/// The most batches that go to the single stream after rounds in which streams did not meet.
const LONGEST_PAUSE: usize = 64;

pub(crate) struct Mcus<'a> {
    backend: Backend,
    lookup: &'a Lookup,
    window: Window<'a>,
    lockstep: Lockstep<'a>,
    /// The member of each block of an MCU.
    members: Vec<usize>,
    predictions: [i16; 4],

    /// Zeros, but for the places that are `written`, of which those `ready` are yet to be taken.
    buffer: Vec<i16>,
    written: [Range<usize>; STREAMS],
    ready: VecDeque<Range<usize>>,

    /// The MCUs in a restart interval, those left to decode in this one, and those in later ones.
    interval: usize,
    left: usize,
    later: usize,

    /// The bits of a recent MCU, on average.
    rate: usize,
    /// The batches until the next round in lockstep, and what that becomes if the round fails.
    pause: usize,
    next_pause: usize,
}

impl<'a> Mcus<'a> {
    pub fn new(scan: &Scan, lookup: &'a Lookup, data: &'a [u8], backend: Backend) -> Result<Self> {
        let members = Vec::from_iter(scan.units().map(|unit| unit.member));
        let (total, interval) = (scan.mcus.0 * scan.mcus.1, scan.interval());
        let places = (total * members.len() * AREA / 16).clamp(PLACES.start, PLACES.end);
        Ok(Self {
            backend,
            lookup,
            window: Window::new(data)?,
            lockstep: Lockstep::new(backend, Stepper::new(lookup, &members)?, places),
            members,
            predictions: [0; _],
            buffer: filled(0, places)?,
            written: Default::default(),
            ready: VecDeque::new(),
            interval,
            left: total.min(interval),
            later: total.saturating_sub(interval),
            rate: 0,
            pause: 0,
            next_pause: 0,
        })
    }

    /// The blocks of the next MCUs: at least one, and at most `most`, which the scan must have.
    pub fn take(&mut self, most: usize) -> Result<&[Block]> {
        if self.ready.is_empty() {
            let backend = self.backend;
            backend.compiled_for(
                #[inline(always)]
                || self.decode(),
            )?;
        }
        let run = &mut self.ready[0];
        let taken = run.start..run.end.min(run.start + most * self.members.len() * AREA);
        run.start = taken.end;
        if taken.end == run.end {
            self.ready.pop_front();
        }
        Ok(self.buffer[taken].as_chunks().0)
    }

    /// Passes over `count` MCUs, which the scan must have.
    pub fn skip(&mut self, mut count: usize) -> Result<()> {
        while count > 0 {
            count -= self.take(count)?.len() / self.members.len();
        }
        Ok(())
    }

    #[inline(always)]
    fn decode(&mut self) -> Result<()> {
        self.clear();
        self.restart_if_due()?;
        match self.pause.checked_sub(1) {
            Some(pause) => self.pause = pause,
            None => self.decode_in_lockstep(),
        }
        if self.ready.is_empty() {
            self.clear();
            self.decode_singly()?;
        }
        Ok(())
    }

    fn clear(&mut self) {
        for places in std::mem::take(&mut self.written) {
            self.buffer[places].fill(0);
        }
    }

    #[inline(always)]
    fn restart_if_due(&mut self) -> Result<()> {
        if self.left == 0 {
            self.window.restart()?;
            self.predictions = [0; _];
            self.left = self.later.min(self.interval);
            self.later -= self.left;
        }
        Ok(())
    }

    #[inline(always)]
    fn decode_singly(&mut self) -> Result<()> {
        let count = (SINGLE_BLOCKS / self.members.len()).min(self.left + self.later);
        let (mut place, mut used) = (0, 0);
        for _ in 0..count {
            self.restart_if_due()?;
            self.window.read(
                #[inline(always)]
                |bits| {
                    let start = bits.position();
                    for &member in &self.members {
                        let room = self.buffer[place..].first_chunk_mut();
                        let room = room.expect("a batch is smaller than the buffer");
                        single::block(self.lookup.codes(member), bits, room);
                        super::predict(&mut room[AREA], &mut self.predictions[member]);
                        place += AREA;
                    }
                    used += bits.position() - start;
                },
            )?;
            self.left -= 1;
        }
        self.rate = used / count;
        self.written[0] = AREA..AREA + place;
        self.ready.push_back(self.written[0].clone());
        Ok(())
    }

    /// Makes as many runs ready as are certainly right, which may be none.
    #[inline(always)]
    fn decode_in_lockstep(&mut self) {
        // Half of a region leaves room for the data to get plainer.
        let wanted = (self.rate * self.lockstep.capacity() / 2).min(SPANS.end);
        let (bytes, start, end) = self.window.ahead((STREAMS + 1) * wanted / 8);
        let span = wanted.min((end - start) / STREAMS);
        if span < SPANS.start {
            return;
        }
        let round = self
            .lockstep
            .round(bytes, start..end, span, &mut self.buffer);
        self.written = round.written;

        let left = self.left;
        for run in round.runs.into_iter().flatten() {
            let count = run.places.len() / (self.members.len() * AREA);
            if count > self.left || !self.predict(run.places.clone()) {
                break;
            }
            self.left -= count;
            self.window.seek(run.end);
            if count > 0 {
                self.rate = (run.end - start) / (left - self.left);
                self.ready.push_back(run.places);
            }
        }
        // Flat areas repeat a few bits, and a stream can go round them out of step for ever.
        (self.pause, self.next_pause) = match self.ready.len() {
            0 | 1 => (self.next_pause, LONGEST_PAUSE.min(2 * self.next_pause + 1)),
            _ => (0, 0),
        };
    }

    /// Turns the DC differences of a run into values, unless a block lacks its tag.
    #[inline(always)]
    fn predict(&mut self, places: Range<usize>) -> bool {
        let (mut predictions, mut untagged) = (self.predictions, false);
        for mcu in self.buffer[places].chunks_exact_mut(self.members.len() * AREA) {
            for (block, &member) in mcu.as_chunks_mut::<AREA>().0.iter_mut().zip(&self.members) {
                untagged |= block[0] < DC_TAG / 2;
                super::predict(&mut block[0], &mut predictions[member]);
            }
        }
        if !untagged {
            self.predictions = predictions;
        }
        !untagged
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Parser;

    /// The pixels would not show it if every round failed.
    #[test]
    fn the_streams_of_a_large_file_meet() {
        let file = include_bytes!("../../../tests/fixtures/files/large.jpg");
        let (parser, _, scan) = Parser::open(file).unwrap();
        let lookup = Lookup::new(&scan, &parser.tables).unwrap();
        let mut mcus = Mcus::new(&scan, &lookup, parser.rest, Backend::SCALAR).unwrap();
        let mut most_runs = 0;
        while mcus.left > 0 {
            mcus.ready.clear();
            mcus.decode().unwrap();
            most_runs = most_runs.max(mcus.ready.len());
        }
        assert_eq!(most_runs, STREAMS);
    }
}

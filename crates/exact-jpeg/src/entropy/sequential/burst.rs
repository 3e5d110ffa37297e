//! The inner loop of the lockstep decoder: a fixed number of steps with no branch that matters.

use super::lookup::{Codes, Lookup, REACH, TAIL, Table, index};
use crate::block::{AREA, LAST};
use crate::entropy::bits::{Bytes, load};
use crate::error::Result;
use crate::memory::boxed;

pub(super) const STREAMS: usize = 3;

/// The steps that the bits of one load are enough for, and the loads in a burst.
const STEPS: usize = 3;
const LOADS: usize = 7;
/// The most that a stream can advance in a burst.
pub(super) const BURST_BITS: usize = LOADS * STEPS * 31;
pub(super) const BURST_PLACES: usize = LOADS * STEPS * AREA;

/// A burst counts places from the start of the MCU that it begins in, and so stays below this.
const PLACES: usize = 1 << 11;
const _: () = assert!(10 * AREA + BURST_PLACES <= PLACES);
/// The places that a buffer must have from the start of a stream's MCU on.
pub(super) const ROOM: usize = PLACES + REACH;

/// How far a stream is.
#[derive(Clone, Copy)]
pub(super) struct State {
    pub position: u32,
    pub place: u32,
}

/// Chooses each step's table by the place alone.
pub(super) struct Stepper<'a> {
    /// The table for what follows each place.
    tables: Box<[&'a Table; PLACES]>,
    /// For each block of an MCU.
    codes: Vec<&'a Codes>,
    /// The places in an MCU.
    pub mcu: u32,
}

/// A stream on its way.
struct Stream<'a> {
    /// The byte at which `word` was loaded.
    origin: u32,
    /// The next bits, followed by a 1 whose height tells how many have been used.
    word: u64,
    /// The place at which `out` starts, and the stream's place in that.
    base: u32,
    place: usize,
    out: &'a mut [i16; ROOM],
}

impl Stream<'_> {
    #[inline(always)]
    fn position(&self) -> u32 {
        8 * self.origin + self.word.trailing_zeros()
    }

    /// Brings at least 56 bits to hand, after passing over `skipped` more.
    #[inline(always)]
    fn refill(&mut self, bytes: &Bytes, skipped: u32) {
        let used = self.word.trailing_zeros() + skipped;
        self.origin += used / 8;
        self.word = (load(bytes, self.origin as usize) | 1) << (used % 8);
    }

    #[inline(always)]
    fn state(&self) -> State {
        State {
            position: self.position(),
            place: self.base + self.place as u32,
        }
    }
}

impl<'a> Stepper<'a> {
    /// For MCUs whose blocks belong to these `members`.
    pub fn new(lookup: &'a Lookup, members: &[usize]) -> Result<Self> {
        let codes = Vec::from_iter(members.iter().map(|&member| lookup.codes(member)));
        let mut tables = boxed(&*codes[0].ac_table)?;
        let blocks = codes.iter().cycle().zip(codes.iter().cycle().skip(1));
        for (tables, (this, next)) in tables.chunks_mut(AREA).zip(blocks) {
            tables[..TAIL].fill(&this.ac_table);
            tables[TAIL..].fill(&this.tail_table);
            tables[LAST] = &next.dc_table;
        }
        let mcu = (members.len() * AREA) as u32;
        Ok(Self { tables, codes, mcu })
    }

    /// Takes each stream on by a burst, in its own region.
    #[inline(always)]
    pub fn burst(
        &self,
        bytes: &Bytes,
        states: &mut [State; STREAMS],
        [a, b, c]: &mut [&mut [i16]; STREAMS],
    ) {
        let tables = &*self.tables;
        let mut a = self.stream(states[0], a);
        let mut b = self.stream(states[1], b);
        let mut c = self.stream(states[2], c);
        for _ in 0..LOADS {
            a.refill(bytes, 0);
            b.refill(bytes, 0);
            c.refill(bytes, 0);
            for _ in 0..STEPS {
                self.step(tables, bytes, &mut a);
                self.step(tables, bytes, &mut b);
                self.step(tables, bytes, &mut c);
            }
        }
        *states = [a.state(), b.state(), c.state()];
    }

    /// Takes one stream on, step by step, until it `is_there`.
    #[inline(always)]
    pub fn walk(
        &self,
        bytes: &Bytes,
        state: &mut State,
        region: &mut [i16],
        is_there: impl Fn(State) -> bool,
    ) {
        while !is_there(*state) {
            let mut stream = self.stream(*state, region);
            for _ in 0..LOADS * STEPS {
                stream.refill(bytes, 0);
                self.step(&self.tables, bytes, &mut stream);
                if is_there(stream.state()) {
                    break;
                }
            }
            *state = stream.state();
        }
    }

    /// A stream that has yet to be refilled.
    #[inline(always)]
    fn stream<'b>(&self, State { position, place }: State, region: &'b mut [i16]) -> Stream<'b> {
        let base = place - place % self.mcu;
        let out = region[base as usize..].first_chunk_mut();
        Stream {
            origin: position / 8,
            word: 1 << (position % 8),
            base,
            place: (place - base) as usize % PLACES,
            out: out.expect("a region ends in room for a burst"),
        }
    }

    #[inline(always)]
    fn step(&self, tables: &[&Table; PLACES], bytes: &Bytes, stream: &mut Stream) {
        let Stream { word, place, .. } = *stream;
        let entry = &tables[place][index(word)];
        if entry.length == 0 {
            super::rarely();
            stream.refill(bytes, 0);
            let codes = self.codes[(place + 1) / AREA % self.codes.len()];
            let (length, place) = codes.step(stream.word, place, stream.out);
            stream.refill(bytes, length);
            stream.place = place % PLACES;
        } else {
            stream.place = entry.apply(word, place, stream.out) % PLACES;
            stream.word = word.wrapping_shl(entry.length.into());
        }
    }
}

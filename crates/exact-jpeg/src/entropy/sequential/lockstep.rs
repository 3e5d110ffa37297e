//! Three streams through the same data on one core, two of which start blind.
//!
//! One stream waits for each look-up before it knows the next, and mispredicts each block's end.
//! Here no step has a branch that matters, and the CPU overlaps the three. A stream that starts
//! at an arbitrary bit decodes nonsense at first, but mostly falls into step within 100 bytes.
//! That is never assumed: its MCUs count only from where the stream before it arrives at the same
//! bit in the same place of an MCU, since from there on the two must agree.
//!
//! ```text
//! data      ├────────────────────┼────────────────────┼────────────────────▶
//! stream 0  ═════════════════════════╡
//! stream 1                       ╌╌╌╌╞═══════════════════╡
//! stream 2                                            ╌╌╌╞═════════════════╡
//! ```

use std::array;
use std::ops::Range;

use super::lookup::{AC_TABLE, DC_TABLE, Lookup, TABLES, TAIL, TAIL_TABLE, index};
use crate::block::{AREA, LAST};
use crate::entropy::bits::{Bytes, load};

pub(super) const STREAMS: usize = 3;
/// The coefficients of the buffer, a region of which each stream writes.
pub(super) const PLACES: usize = 1 << 16;
pub(super) type Buffer = [i16; PLACES];

/// The steps that the bits of one load are enough for.
const STEPS: usize = 3;
/// The loads between two looks at how far the streams are.
const BURST: usize = 6;
/// The most that a burst can take.
const BURST_BITS: usize = BURST * STEPS * 31;
const BURST_PLACES: usize = BURST * STEPS * AREA;
/// An MCU has at most 640 places, so each has a slot of its own among these.
const SLOTS: usize = 1 << 10;

/// How far a stream is.
#[derive(Clone, Copy, Default)]
struct State {
    position: u32,
    place: u32,
}

/// Whole MCUs that one stream has decoded.
pub(super) struct Run {
    pub places: Range<usize>,
    /// The bit after them.
    pub end: usize,
}

pub(super) struct Lockstep<'a> {
    steps: Steps<'a>,
    /// The places in an MCU, and in a region.
    mcu: usize,
    region: usize,
    /// The states after each burst.
    trail: Vec<[State; STREAMS]>,
}

/// Chooses each step's table by the place alone.
struct Steps<'a> {
    lookup: &'a Lookup,
    /// By [`Steps::slot`], the first entry of the table for what follows a place.
    tables: [u16; SLOTS],
    /// 2^32 over the places in an MCU, rounded up.
    reciprocal: u32,
}

/// A stream inside a burst.
#[derive(Clone, Copy)]
struct Stream {
    /// The bit at which `word` was loaded, a multiple of 8.
    origin: u32,
    /// The next bits, followed by a 1 whose height tells how many have been used.
    word: u64,
    place: usize,
}

impl Stream {
    #[inline(always)]
    fn new(bytes: &Bytes, State { position, place }: State) -> Self {
        Self {
            origin: position & !7,
            word: (load(bytes, position as usize / 8) | 1) << (position % 8),
            place: place as usize,
        }
    }

    #[inline(always)]
    fn state(self) -> State {
        State {
            position: self.origin + self.word.trailing_zeros(),
            place: self.place as u32,
        }
    }
}

impl Steps<'_> {
    /// The fraction of its MCU that lies before a place, which saves a division.
    #[inline(always)]
    fn slot(&self, place: usize) -> usize {
        ((place as u32).wrapping_mul(self.reciprocal) >> (32 - SLOTS.ilog2())) as usize
    }

    #[inline(always)]
    fn step(&self, bytes: &Bytes, stream: &mut Stream, out: &mut Buffer) {
        let table = usize::from(self.tables[self.slot(stream.place)]);
        let entry = &self.lookup.entries[table + index(stream.word)];
        if entry.length == 0 {
            super::rarely();
            *stream = Stream::new(bytes, self.long_step(bytes, stream.state(), out));
        } else {
            stream.place = entry.apply(stream.word, stream.place, out);
            stream.word = stream.word.wrapping_shl(entry.length.into());
        }
    }

    #[inline(never)]
    fn long_step(&self, bytes: &Bytes, state: State, out: &mut Buffer) -> State {
        let Stream { word, place, .. } = Stream::new(bytes, state);
        let codes = &self.lookup.codes[usize::from(self.tables[self.slot(place)]) / TABLES];
        let (length, place) = codes.step(word, place, out);
        State {
            position: state.position + length,
            place: place as u32,
        }
    }

    #[inline(always)]
    fn lone_step(&self, bytes: &Bytes, state: &mut State, out: &mut Buffer) {
        let mut stream = Stream::new(bytes, *state);
        self.step(bytes, &mut stream, out);
        *state = stream.state();
    }

    #[inline(always)]
    fn burst(&self, bytes: &Bytes, states: &mut [State; STREAMS], out: &mut Buffer) {
        let [mut a, mut b, mut c] = *states;
        for _ in 0..BURST {
            let (mut x, mut y, mut z) = (
                Stream::new(bytes, a),
                Stream::new(bytes, b),
                Stream::new(bytes, c),
            );
            for _ in 0..STEPS {
                self.step(bytes, &mut x, out);
                self.step(bytes, &mut y, out);
                self.step(bytes, &mut z, out);
            }
            (a, b, c) = (x.state(), y.state(), z.state());
        }
        *states = [a, b, c];
    }
}

impl<'a> Lockstep<'a> {
    /// For MCUs whose blocks belong to these `members`.
    pub fn new(lookup: &'a Lookup, members: &[usize]) -> Self {
        let mcu = members.len() * AREA;
        let mut steps = Steps {
            lookup,
            tables: [0; _],
            reciprocal: (1_u64 << 32).div_ceil(mcu as u64) as u32,
        };
        for place in 0..mcu {
            let member = members[(place + 1) % mcu / AREA];
            let table = match place % AREA {
                LAST => DC_TABLE,
                ..TAIL => AC_TABLE,
                _ => TAIL_TABLE,
            };
            steps.tables[steps.slot(place)] = (lookup.members[member] * TABLES + table) as u16;
        }
        Self {
            steps,
            mcu,
            region: (PLACES / mcu - 1) / STREAMS * mcu,
            trail: Vec::new(),
        }
    }

    /// The MCUs that a stream has room for.
    pub fn capacity(&self) -> usize {
        (self.region - BURST_PLACES) / self.mcu - 1
    }

    /// Decodes about `span` bits with each stream, from the start of `bits`, where an MCU starts.
    ///
    /// Returns the runs that follow on each other, which a damaged block may still spoil, and the
    /// places that were written.
    #[inline(always)]
    pub fn round(
        &mut self,
        bytes: &Bytes,
        bits: Range<usize>,
        span: usize,
        out: &mut Buffer,
    ) -> ([Option<Run>; STREAMS], [Range<usize>; STREAMS]) {
        let firsts: [_; STREAMS] = array::from_fn(|stream| self.mcu + stream * self.region);
        let fulls = firsts.map(|first| (first + self.capacity() * self.mcu - 1) as u32);
        let starts: [_; STREAMS] = array::from_fn(|stream| State {
            position: (bits.start + stream * span) as u32,
            place: firsts[stream] as u32 - 1,
        });

        let mut states = starts;
        self.trail.clear();
        while (1..STREAMS).any(|next| states[next - 1].position < starts[next].position)
            && (0..STREAMS).all(|stream| states[stream].place < fulls[stream])
            && states[STREAMS - 1].position as usize + BURST_BITS < bits.end
        {
            self.steps.burst(bytes, &mut states, out);
            self.trail.push(states);
        }

        let mut runs = [const { None }; STREAMS];
        let mut first = firsts[0];
        for (stream, state) in states.iter_mut().enumerate() {
            let meeting = self.meet(bytes, state, stream + 1, fulls[stream], out);
            let stop = self.next_mcu(*state);
            while (state.place as usize) < stop - 1 {
                self.steps.lone_step(bytes, state, out);
            }
            let end = state.position as usize;
            if state.place as usize >= stop || end > bits.end {
                break;
            }
            let places = first..stop;
            runs[stream] = Some(Run { places, end });
            let Some(meeting) = meeting else { break };
            first = self.next_mcu(meeting);
        }
        let written = array::from_fn(|stream| firsts[stream]..states[stream].place as usize + 1);
        (runs, written)
    }

    /// Takes `state` on until it is on the trail of the stream `next`, and returns that one's state.
    #[inline(always)]
    fn meet(
        &self,
        bytes: &Bytes,
        state: &mut State,
        next: usize,
        full: u32,
        out: &mut Buffer,
    ) -> Option<State> {
        for states in &self.trail {
            let theirs = *states.get(next)?;
            while state.position < theirs.position {
                if state.place >= full {
                    return None;
                }
                self.steps.lone_step(bytes, state, out);
            }
            let slots = [*state, theirs].map(|state| self.steps.slot(state.place as usize));
            if state.position == theirs.position && slots[0] == slots[1] {
                return Some(theirs);
            }
        }
        None
    }

    /// The first place of the first MCU that has not begun.
    fn next_mcu(&self, state: State) -> usize {
        (state.place as usize + 1).next_multiple_of(self.mcu)
    }
}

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

use super::burst::{BURST_BITS, BURST_PLACES, ROOM, STREAMS, State, Stepper};
use crate::Backend;
use crate::block::AREA;
use crate::entropy::bits::Bytes;

/// The bits that a stream goes on into the next one's share, for that one to fall into step.
const OVERLAP: u32 = 512;

/// Whole MCUs that one stream has decoded.
pub(super) struct Run {
    pub places: Range<usize>,
    /// The bit after them.
    pub end: usize,
}

/// What came of a round.
pub(super) struct Round {
    /// They follow on each other, but a damaged block may still spoil one.
    pub runs: [Option<Run>; STREAMS],
    pub written: [Range<usize>; STREAMS],
}

pub(super) struct Lockstep<'a> {
    backend: Backend,
    stepper: Stepper<'a>,
    /// The places in each stream's part of the buffer. Its first MCU is left empty.
    region: usize,
    /// The states after each burst.
    trail: Vec<[State; STREAMS]>,
}

impl<'a> Lockstep<'a> {
    /// For a buffer of so many `places`.
    pub fn new(backend: Backend, stepper: Stepper<'a>, places: usize) -> Self {
        Self {
            backend,
            stepper,
            region: places / STREAMS / AREA * AREA,
            trail: Vec::new(),
        }
    }

    /// The MCUs that a stream may begin, which leaves room to finish a burst and then an MCU.
    pub fn capacity(&self) -> usize {
        (self.region - ROOM - BURST_PLACES) / self.stepper.mcu as usize - 2
    }

    /// Decodes about `span` bits with each stream, from the start of `bits`, where an MCU starts.
    #[inline(always)]
    pub fn round(
        &mut self,
        bytes: &Bytes,
        bits: Range<usize>,
        span: usize,
        buffer: &mut [i16],
    ) -> Round {
        let (stepper, mcu) = (&self.stepper, self.stepper.mcu);
        let full = (1 + self.capacity() as u32) * mcu - 1;
        let mut regions = buffer.chunks_mut(self.region);
        let mut regions = array::from_fn(|_| regions.next().expect("each stream has a region"));
        let starts: [_; STREAMS] = array::from_fn(|stream| State {
            position: (bits.start + stream * span) as u32,
            place: mcu - 1,
        });

        let mut states = starts;
        self.trail.clear();
        while (1..STREAMS).any(|next| states[next - 1].position < starts[next].position + OVERLAP)
            && states.iter().all(|state| state.place < full)
            && states[STREAMS - 1].position as usize + BURST_BITS < bits.end
        {
            self.backend.compiled_for(
                #[inline(always)]
                || stepper.burst(bytes, &mut states, &mut regions),
            );
            self.trail.push(states);
        }

        let next_mcu = |state: State| (state.place + 1).next_multiple_of(mcu);
        let places = |stream: usize, first: u32, stop: u32| {
            stream * self.region + first as usize..stream * self.region + stop as usize
        };
        let (mut runs, mut first) = ([const { None }; STREAMS], mcu);
        for (stream, (state, region)) in states.iter_mut().zip(regions).enumerate() {
            let trail = self
                .trail
                .iter()
                .filter_map(|states| states.get(stream + 1));
            let behind = state.position;
            let meeting = trail
                .filter(|theirs| theirs.position >= behind)
                .find(|theirs| {
                    let is_there =
                        |state: State| state.position >= theirs.position || state.place >= full;
                    stepper.walk(bytes, state, region, is_there);
                    state.position == theirs.position && state.place % mcu == theirs.place % mcu
                });
            let stop = next_mcu(*state);
            stepper.walk(bytes, state, region, |state| state.place >= stop - 1);
            let end = state.position as usize;
            if state.place >= stop || end > bits.end {
                break;
            }
            let places = places(stream, first, stop);
            runs[stream] = Some(Run { places, end });
            let Some(&meeting) = meeting else { break };
            first = next_mcu(meeting);
        }
        let written = array::from_fn(|stream| places(stream, mcu, states[stream].place + 1));
        Round { runs, written }
    }
}

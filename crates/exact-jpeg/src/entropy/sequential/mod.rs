//! Sequential Huffman scans, which nearly every photo is, and where most of the time goes.

mod burst;
mod lockstep;
mod lookup;
mod single;
mod stream;

use self::lookup::DC_TAG;
pub(crate) use self::lookup::Lookup;
pub(crate) use self::stream::Mcus;
use super::{BlockDecoder, Window};
use crate::block::{AREA, Block};
use crate::error::Result;
use crate::syntax::{Scan, Tables};

/// A scan of only some of the components, which cannot be streamed.
pub(crate) struct Sequential {
    lookup: Lookup,
    predictions: [i16; 4],
}

impl Sequential {
    pub fn new(scan: &Scan, tables: &Tables) -> Result<Self> {
        Ok(Self {
            lookup: Lookup::new(scan, tables)?,
            predictions: [0; _],
        })
    }
}

impl BlockDecoder for Sequential {
    fn start(&mut self, _: &mut Window) {
        self.predictions = [0; _];
    }

    fn decode(
        &mut self,
        window: &mut Window,
        member: usize,
        block: &mut Block,
        _: &mut u64,
    ) -> Result<()> {
        let mut room = [0; _];
        window.read(|bits| single::block(self.lookup.codes(member), bits, &mut room))?;
        predict(&mut room[AREA], &mut self.predictions[member]);
        // Where a component has a second scan, libjpeg lays it over the first.
        block[0] = 0;
        for (old, &new) in block.iter_mut().zip(&room[AREA..]) {
            *old = if new == 0 { *old } else { new };
        }
        Ok(())
    }
}

/// Turns a tagged DC difference into the value.
#[inline(always)]
fn predict(dc: &mut i16, prediction: &mut i16) {
    *prediction = prediction.wrapping_add(dc.wrapping_sub(DC_TAG));
    *dc = *prediction;
}

/// Marks a branch as seldom taken.
#[cold]
#[inline(always)]
fn rarely() {}

//! How much of each component the scans so far have brought.

use crate::block::AREA;
use crate::syntax::{Frame, Scan};

/// For each coefficient, the low bits that it lacks, or none if no scan has had it.
pub(crate) type MissingBits = [Option<u8>; AREA];

pub(crate) struct Progress(Vec<MissingBits>);

impl Progress {
    pub fn new(frame: &Frame) -> Self {
        Self(vec![[None; AREA]; frame.components.len()])
    }

    pub fn components(&self) -> &[MissingBits] {
        &self.0
    }

    pub fn add(&mut self, frame: &Frame, scan: &Scan) {
        for member in &scan.members {
            let missing = &mut self.0[member.component];
            match frame.process.is_progressive() {
                true => missing[scan.spectrum.clone()].fill(Some(scan.shift as u8)),
                false => missing.fill(Some(0)),
            }
        }
    }

    /// Whether every component has its DC values, so that the file may end on purpose.
    pub fn has_begun(&self) -> bool {
        self.0.iter().all(|missing| missing[0].is_some())
    }

    /// Whether nothing is left for another scan to bring.
    pub fn is_complete(&self) -> bool {
        self.0.as_flattened().iter().all(|&bits| bits == Some(0))
    }
}

//! Finds the parts of a well-formed file, to aim an edit at one.

use std::{iter, ops::Range};

/// The byte after a marker's `0xFF`.
pub mod marker {
    /// The frame headers that the encoder writes.
    pub const FRAMES: [u8; 6] = [0xC0, 0xC1, 0xC2, 0xC3, 0xC9, 0xCA];
    /// Huffman tables.
    pub const DHT: u8 = 0xC4;
    /// The first of the eight restart markers.
    pub const RST0: u8 = 0xD0;
    /// The end of the image.
    pub const EOI: u8 = 0xD9;
    /// The start of a scan.
    pub const SOS: u8 = 0xDA;
    /// Quantisation tables.
    pub const DQT: u8 = 0xDB;
    /// JFIF's segment.
    pub const APP0: u8 = 0xE0;
    /// Adobe's segment.
    pub const APP14: u8 = 0xEE;
}

/// Where a marker and all that belongs to it lie in a file.
#[derive(Clone, Debug)]
pub struct Segment {
    /// One of [`marker`], or another.
    pub marker: u8,
    /// What follows the marker and the length.
    pub body: Range<usize>,
    /// A scan's entropy data, restart markers included. For other segments it is empty.
    pub data: Range<usize>,
}

impl Segment {
    /// From the marker to the end of the data.
    pub fn whole(&self) -> Range<usize> {
        self.body.start - 4..self.data.end
    }
}

/// The segments between the start and the end of the image, up to the first malformed one.
pub fn segments(file: &[u8]) -> impl Iterator<Item = Segment> {
    iter::successors(segment_at(file, 2), |last| segment_at(file, last.data.end))
}

fn segment_at(file: &[u8], start: usize) -> Option<Segment> {
    let &[0xFF, marker, high, low] = file.get(start..start + 4)? else {
        return None;
    };
    let body = start + 4..start + 2 + usize::from(u16::from_be_bytes([high, low]));
    file.get(body.clone())?;
    let ends_data = |pair: &[u8]| pair[0] == 0xFF && pair[1] != 0 && pair[1] & !7 != marker::RST0;
    let data_len = match marker {
        marker::SOS => file[body.end..].windows(2).position(ends_data)?,
        _ => 0,
    };
    let data = body.end..body.end + data_len;
    Some(Segment { marker, body, data })
}

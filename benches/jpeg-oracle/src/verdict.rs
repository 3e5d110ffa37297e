//! The rule that `exact-jpeg` is held to.

use crate::{End, Feed, Limits, Outcome, Warning, decode, marker};

/// Decoded pixels.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Bytes in a pixel.
    pub channels: usize,
    /// Packed rows.
    pub pixels: Vec<u8>,
}

/// What `exact-jpeg` must do with a file.
pub enum Verdict {
    /// Give this image, as the library does from data that does not end early.
    Decode(Image),
    /// Give this image, or find the data cut. In arithmetic data the library takes a marker for
    /// any number of zeros without a warning, so it cannot tell.
    DecodeUnlessCut(Image),
    /// Refuse it or give this image. Pillow refuses the file only for what follows its last block.
    DecodeOrRefuse(Image),
    /// Refuse it. The outcome says why.
    Refuse(Outcome),
    /// Anything but a panic: the file is over the limits, or the library disagrees with itself.
    Open,
}

impl Verdict {
    /// Asks the library.
    pub fn of(file: &[u8], limits: Limits) -> Self {
        let mut reading = Reading::new(file, Feed::Pillow, limits);
        if reading.outcome.arithmetic && reading.outcome.end == End::Fatal {
            reading = Reading::new(file, Feed::Whole, limits);
        }
        let (end, last_scan_end) = (reading.outcome.end, reading.outcome.last_scan_end);
        match end {
            End::TooManyPixels | End::TooManyScans => Self::Open,
            _ if reading.is_complete() => Self::of_complete(reading, file, limits),
            // The library reads ahead, and through to the end marker if there are several scans.
            // So it may give no row of a file that has every bit of the image.
            _ => (end == End::WantsMoreData)
                .then(|| Self::if_whole(file, limits))
                .flatten()
                .or_else(|| Self::if_whole(&file[..last_scan_end], limits))
                .unwrap_or(Self::Refuse(reading.outcome)),
        }
    }

    fn of_complete(reading: Reading, file: &[u8], limits: Limits) -> Self {
        match reading.outcome.end {
            _ if reading.depends_on_the_feed(file, limits) => Self::Open,
            End::Decoded if reading.outcome.arithmetic => Self::DecodeUnlessCut(reading.image),
            End::Decoded => Self::Decode(reading.image),
            _ => Self::DecodeOrRefuse(reading.image),
        }
    }

    /// The verdict on a file that Pillow refuses, if its `start` lacks only the end marker.
    fn if_whole(start: &[u8], limits: Limits) -> Option<Self> {
        let closed = [start, &[0xFF, marker::EOI]].concat();
        let reading = Reading::new(&closed, Feed::Whole, limits);
        let is_whole = reading.is_complete() && !reading.outcome.lacks_bits;
        is_whole.then(|| match reading.depends_on_the_feed(&closed, limits) {
            true => Self::Open,
            false => Self::DecodeOrRefuse(reading.image),
        })
    }
}

struct Reading {
    outcome: Outcome,
    image: Image,
}

impl Reading {
    fn new(file: &[u8], feed: Feed, limits: Limits) -> Self {
        let mut pixels = Vec::new();
        let outcome = decode(file, feed, limits, &mut pixels);
        let image = Image {
            width: outcome.width,
            height: outcome.height,
            channels: outcome.channels,
            pixels,
        };
        Self { outcome, image }
    }

    /// Whether there are pixels, and none was made up for missing data.
    fn is_complete(&self) -> bool {
        self.outcome.has_all_rows
            && self.outcome.has_all_components
            && !self.outcome.warnings.contains(&Warning::HitMarker)
    }

    /// The fast path of the library's Huffman decoder takes `FF FF 00` for a marker, and finishes
    /// the MCU on zeros. The slow path then decodes it again without clearing it, so stray
    /// coefficients can remain, depending on where the pieces of the file end.
    fn depends_on_the_feed(&self, file: &[u8], limits: Limits) -> bool {
        !self.outcome.arithmetic
            && file.windows(3).any(|bytes| bytes == [0xFF, 0xFF, 0])
            && Self::new(file, Feed::Trickle, limits).image != self.image
    }
}

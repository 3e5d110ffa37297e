//! The C decoder, called as Pillow calls it.

#![allow(unsafe_code)]

use std::ffi::c_int;

use crate::message::Message;

/// How a file reaches the library, which shows in the outcome of a few.
#[derive(Clone, Copy, Debug)]
pub enum Feed {
    /// In pieces of 64 KiB. Arithmetic decoding fails at the end of a piece, and an error after
    /// the last row is missed if it lies in a later one.
    Pillow,
    /// In one piece.
    Whole,
    /// In pieces too small for the fast path of the Huffman decoder.
    Trickle,
}

/// Bounds on the work that a damaged file can ask for.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Width times height.
    pub max_pixels: u64,
    /// Scans in a file.
    pub max_scans: u16,
}

impl Limits {
    /// More than any real file needs.
    pub const GENEROUS: Self = Self {
        max_pixels: 1 << 28,
        max_scans: 1000,
    };
}

/// How decoding ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum End {
    /// Pillow returns the pixels.
    Decoded,
    /// Pillow says that the file is truncated.
    WantsMoreData,
    /// Pillow says that the data stream is broken.
    Fatal,
    /// Pillow has no mode for the precision or the number of components.
    NotOpened,
    /// Over [`Limits::max_scans`].
    TooManyScans,
    /// Over [`Limits::max_pixels`].
    TooManyPixels,
}

/// The library's `JWRN_` warnings, all of which Pillow ignores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Warning {
    /// An unknown colour transform in Adobe's segment.
    AdobeTransform,
    /// Arithmetic data that overflows a block or a coefficient.
    BadArithmeticCode,
    /// A progressive scan that does not follow from the earlier ones.
    BogusProgression,
    /// Stray bytes before a marker.
    ExtraneousData,
    /// Huffman data that ends before its last block.
    HitMarker,
    /// Bits that are no Huffman code.
    BadHuffmanCode,
    /// A JFIF version other than 1.
    JfifMajor,
    /// Another marker where a restart marker is due.
    MustResync,
    /// Progressive parameters in a sequential scan.
    NotSequential,
}

impl Warning {
    /// In the order of the shim's bits.
    const ALL: [Self; 9] = [
        Self::AdobeTransform,
        Self::BadArithmeticCode,
        Self::BogusProgression,
        Self::ExtraneousData,
        Self::HitMarker,
        Self::BadHuffmanCode,
        Self::JfifMajor,
        Self::MustResync,
        Self::NotSequential,
    ];
}

/// What the library made of a file. What it did not get to is zero or false.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// How decoding ended.
    pub end: End,
    /// The library's words for [`End::Fatal`].
    pub message: String,
    /// Each kind that was raised.
    pub warnings: Vec<Warning>,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Bytes in a pixel.
    pub channels: usize,
    /// Whether all rows were written, which a fatal error may still follow.
    pub has_all_rows: bool,
    /// Whether each component was in some scan, not counting those of AC coefficients alone.
    pub has_all_components: bool,
    /// Whether the entropy coding is arithmetic.
    pub arithmetic: bool,
    /// Whether a progression stops before the last bit of some coefficient.
    pub lacks_bits: bool,
    /// In a file of several scans, the offset at which the last finished one was left.
    pub last_scan_end: usize,
}

#[derive(Default)]
#[repr(C)]
struct Report {
    width: u32,
    height: u32,
    channels: u32,
    rows_read: u32,
    warnings: u32,
    scanned_components: u32,
    last_scan_end: usize,
    arithmetic: bool,
    lacks_bits: bool,
    message: Message,
}

unsafe extern "C" {
    fn oracle_decode(
        file: *const u8,
        length: usize,
        piece: usize,
        max_scans: c_int,
        pixels: *mut u8,
        room: usize,
        report: &mut Report,
    ) -> End;
}

/// Decodes into `pixels`, which is resized to fit: packed grey, RGB, or CMYK as it is before Pillow
/// inverts it.
pub fn decode(file: &[u8], feed: Feed, limits: Limits, pixels: &mut Vec<u8>) -> Outcome {
    let piece = match feed {
        Feed::Pillow => 1 << 16,
        Feed::Whole => file.len(),
        Feed::Trickle => 16,
    };
    let attempt = |pixels: &mut [u8]| {
        let mut report = Report::default();
        // SAFETY: the shim stays within the two slices, keeps no pointer, and jumps only over
        // frames of C. It returns a variant of `End`.
        let end = unsafe {
            oracle_decode(
                file.as_ptr(),
                file.len(),
                piece,
                limits.max_scans.into(),
                pixels.as_mut_ptr(),
                pixels.len(),
                &mut report,
            )
        };
        (end, report)
    };

    // Without room, the shim stops after the header.
    let (mut end, mut report) = attempt(&mut []);
    let area = u64::from(report.width) * u64::from(report.height);
    if end == End::TooManyPixels && area <= limits.max_pixels {
        pixels.resize(area as usize * report.channels as usize, 0);
        (end, report) = attempt(pixels);
    }

    let was_raised = |&warning: &Warning| report.warnings & (1 << warning as u32) != 0;
    Outcome {
        end,
        message: report.message.text(),
        warnings: Warning::ALL.into_iter().filter(was_raised).collect(),
        width: report.width,
        height: report.height,
        channels: report.channels as usize,
        has_all_rows: report.rows_read == report.height && report.height > 0,
        has_all_components: report.scanned_components.count_ones() == report.channels,
        arithmetic: report.arithmetic,
        lacks_bits: report.lacks_bits,
        last_scan_end: report.last_scan_end,
    }
}

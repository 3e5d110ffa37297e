//! A file that is ready to give rows.

use std::fmt;

use crate::block::Quantisers;
use crate::coefficients::Coefficients;
use crate::colour::Space;
use crate::entropy::lossless::{self, Samples};
use crate::entropy::sequential::Lookup;
use crate::entropy::{Window, progressive};
use crate::error::{Error, Result};
use crate::memory::filled;
use crate::progress::Progress;
use crate::smoothing::smooth;
use crate::syntax::{Frame, Parser, Process, Scan, Tables};
use crate::{Backend, Colour, Rows};

/// How to decode. Start from the default and set fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The kernels, by default the fastest. All give the same bytes.
    pub backend: Backend,
    /// The most pixels of an image, by default 2^28. It is checked before memory is taken.
    pub max_pixels: u64,
    /// The most scans of a file, by default 500. A few bytes make a scan, which is a pass over
    /// the whole image.
    pub max_scans: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            backend: Backend::default(),
            max_pixels: 1 << 28,
            max_scans: 500,
        }
    }
}

/// A JPEG file, from which any number of readers, on any threads, can take [`Rows`].
pub struct Decoder<'a> {
    pub(crate) backend: Backend,
    pub(crate) frame: Frame,
    pub(crate) space: Space,
    pub(crate) contents: Contents<'a>,
}

pub(crate) enum Contents<'a> {
    Coded(Coded<'a>),
    Coefficients(Coefficients),
    Samples(Samples),
}

/// A file's only scan, which each reader decodes as it goes.
pub(crate) struct Coded<'a> {
    pub scan: Scan,
    pub lookup: Lookup,
    /// For each component.
    pub quantisers: Vec<Quantisers>,
    pub data: &'a [u8],
}

impl<'a> Decoder<'a> {
    /// Opens a file with the default [`Options`].
    pub fn new(file: &'a [u8]) -> Result<Self> {
        Self::with_options(file, &Options::default())
    }

    /// Opens a file. If it [is streamed](Self::is_streamed) this reads only the headers, and
    /// otherwise all its scans.
    pub fn with_options(file: &'a [u8], options: &Options) -> Result<Self> {
        let (parser, frame, scan) = Parser::open(file)?;
        let space = parser.labels.space(&frame)?;
        let (pixels, limit) = (frame.width as u64 * frame.height as u64, options.max_pixels);
        if pixels > limit {
            return Err(Error::TooManyPixels { pixels, limit });
        }
        options.check_scans(1)?;
        // Or a header alone would take the memory of the image that it names.
        frame.check_room(parser.rest.len() as u64)?;

        let contents = match frame.process {
            Process::Sequential if scan.members.len() == frame.components.len() => {
                let components = frame.components.iter();
                let quantisers = components.map(|each| parser.tables.quantisers(each.quantisers));
                Contents::Coded(Coded {
                    lookup: Lookup::new(&scan, &parser.tables)?,
                    scan,
                    quantisers: quantisers.collect::<Result<_>>()?,
                    data: parser.rest,
                })
            }
            Process::Lossless => {
                let mut samples = Samples::new(&frame)?;
                read_scans(parser, &frame, scan, options, |scan, tables, window| {
                    samples.decode(&frame, scan, tables, window)
                })?;
                Contents::Samples(samples)
            }
            _ => {
                let mut coefficients = Coefficients::new(&frame)?;
                let progress =
                    read_scans(parser, &frame, scan, options, |scan, tables, window| {
                        coefficients.decode(&frame, scan, tables, window)
                    })?;
                smooth(&mut coefficients, &frame, &progress)?;
                Contents::Coefficients(coefficients)
            }
        };
        Ok(Self {
            backend: options.backend,
            frame,
            space,
            contents,
        })
    }

    /// The pixels across, as stored: EXIF orientation is not read.
    pub fn width(&self) -> u32 {
        self.frame.width as u32
    }

    /// The pixels down, as stored.
    pub fn height(&self) -> u32 {
        self.frame.height as u32
    }

    /// What the bytes of a pixel are.
    pub fn colour(&self) -> Colour {
        self.space.colour
    }

    /// Whether the file is one sequential Huffman scan, as cameras write it.
    ///
    /// Then no more than a row of blocks is ever held, damage shows while rows are read, and a
    /// reader has to pass through the data of the rows above its first.
    pub fn is_streamed(&self) -> bool {
        matches!(self.contents, Contents::Coded(_))
    }

    /// A reader of the rows from `first` down.
    pub fn rows(&self, first: u32) -> Result<Rows<'_>> {
        match self.height() {
            height if first > height => Err(Error::NoSuchRow { row: first, height }),
            _ => Rows::new(self, first as usize),
        }
    }

    /// The whole image, row by row with no padding.
    pub fn pixels(&self) -> Result<Vec<u8>> {
        let mut pixels = filled(0, self.row_bytes().saturating_mul(self.frame.height))?;
        self.rows(0)?.read(&mut pixels)?;
        Ok(pixels)
    }

    pub(crate) fn row_bytes(&self) -> usize {
        self.frame.width * self.colour().channels()
    }
}

impl fmt::Debug for Decoder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder")
            .field("frame", &self.frame)
            .field("space", &self.space)
            .finish_non_exhaustive()
    }
}

impl Options {
    fn check_scans(&self, scans: u64) -> Result<()> {
        match self.max_scans {
            limit if scans > limit => Err(Error::TooManyScans { limit }),
            _ => Ok(()),
        }
    }
}

/// Gives the error that a [`Decoder`] would give for the headers of a file, and decodes nothing.
///
/// `head` reaches at least to the end of the first scan's header.
#[doc(hidden)]
pub fn check_headers(head: &[u8]) -> Result<()> {
    let (parser, frame, scan) = Parser::open(head)?;
    let tables = &parser.tables;
    parser.labels.space(&frame)?;
    if frame.process == Process::Lossless {
        return lossless::codes(&scan, tables).map(drop);
    }
    for member in &scan.members {
        tables.quantisers(frame.components[member.component].quantisers)?;
    }
    match (frame.process, scan.spectrum.start()) {
        (Process::Sequential, _) => Lookup::check(&scan, tables),
        (Process::Progressive, 0) => progressive::Dc::new(&scan, tables).map(drop),
        (Process::Progressive, _) => progressive::Ac::new(&scan, tables).map(drop),
        _ => Ok(()),
    }
}

/// Has `decode` read each scan, from `scan` on, whose header the parser has just passed.
fn read_scans(
    mut parser: Parser,
    frame: &Frame,
    mut scan: Scan,
    options: &Options,
    mut decode: impl FnMut(&Scan, &Tables, &mut Window) -> Result<()>,
) -> Result<Progress> {
    let mut progress = Progress::new(frame);
    for count in 1.. {
        options.check_scans(count)?;
        let mut window = Window::new(parser.rest)?;
        decode(&scan, &parser.tables, &mut window)?;
        progress.add(frame, &scan);
        if count == 1 && progress.is_complete() {
            break;
        }
        parser.rest = window.rest();
        match parser.next_scan(frame) {
            Ok(Some(next)) => scan = next,
            Ok(None) if progress.has_begun() => break,
            Ok(None) => return Err(Error::Truncated),
            // Only the end marker is missing.
            Err(Error::Truncated) if progress.is_complete() => break,
            Err(error) => return Err(error),
        }
    }
    Ok(progress)
}

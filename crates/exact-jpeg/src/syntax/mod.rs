//! The marker segments of a file, read as strictly and as leniently as libjpeg-turbo reads them.

mod defaults;
mod frame;
pub(crate) mod marker;
mod scan;
mod tables;

pub(crate) use self::frame::{Component, Frame, Process};
pub(crate) use self::scan::{Member, Scan};
pub(crate) use self::tables::{Conditioning, HuffmanTable, Tables};
use crate::colour::Labels;
use crate::error::{Error, Result};

/// A way through a file from scan to scan, with all that the segments so far have defined.
pub(crate) struct Parser<'a> {
    /// The bytes that have not been read. After a scan's header they start with its coded data.
    pub rest: &'a [u8],
    pub tables: Tables<'a>,
    pub labels: Labels,
}

/// The segments that the parser does not deal with itself, by their bodies.
enum Header<'a> {
    Frame(u8, &'a [u8]),
    Scan(&'a [u8]),
    End,
}

impl<'a> Parser<'a> {
    /// Reads up to the coded data of the first scan.
    pub fn open(file: &'a [u8]) -> Result<(Self, Frame, Scan)> {
        let mut parser = Self {
            rest: file,
            tables: Tables::default(),
            labels: Labels::default(),
        };
        let frame = loop {
            parser.start()?;
            match parser.next_header()? {
                Header::Frame(marker, body) => break Frame::parse(marker, body)?,
                Header::Scan(_) => return Err(Error::Damaged("a scan comes before its size")),
                // A stream of tables alone may come before the image's.
                Header::End => {}
            }
        };
        let scan = parser.next_scan(&frame)?.ok_or(Error::Truncated)?;
        if frame.process == Process::Sequential {
            parser.tables.add_default_huffman_tables();
        }
        Ok((parser, frame, scan))
    }

    /// Reads up to the coded data of the next scan, or gives none at the end marker.
    pub fn next_scan(&mut self, frame: &Frame) -> Result<Option<Scan>> {
        match self.next_header()? {
            Header::Frame(..) => Err(Error::Damaged("it has two frame headers")),
            Header::Scan(body) => Scan::parse(body, frame, self.tables.restart_interval).map(Some),
            Header::End => Ok(None),
        }
    }

    /// Reads the start marker, which resets all but the Huffman and quantisation tables.
    fn start(&mut self) -> Result<()> {
        self.rest = match self.rest {
            [0xff, marker::START_OF_IMAGE, rest @ ..] => rest,
            [] | [0xff] => return Err(Error::Truncated),
            _ => return Err(Error::Damaged("it lacks its start marker")),
        };
        self.labels = Labels::default();
        self.tables.conditioning = Default::default();
        self.tables.restart_interval = 0;
        Ok(())
    }

    fn next_header(&mut self) -> Result<Header<'a>> {
        loop {
            match marker::next(&mut self.rest).ok_or(Error::Truncated)? {
                code @ (0xc0..=0xc3 | 0xc5..=0xcb | 0xcd..=0xcf) => {
                    return Ok(Header::Frame(code, self.body()?));
                }
                marker::START_OF_SCAN => return Ok(Header::Scan(self.body()?)),
                marker::END_OF_IMAGE => return Ok(Header::End),
                marker::FIRST_RESTART..=marker::LAST_RESTART | marker::TEMPORARY => {}
                code @ (marker::HUFFMAN_TABLES
                | marker::CONDITIONING
                | marker::QUANTISERS
                | marker::RESTART_INTERVAL) => {
                    if matches!(self.rest, [0, 0 | 1, ..]) {
                        return Err(Error::Damaged("a table has an impossible length"));
                    }
                    let body = self.body()?;
                    self.tables.define(code, body)?;
                }
                code @ (marker::APP0..=marker::APP15 | marker::COMMENT | marker::LINE_COUNT) => {
                    let body = self.body()?;
                    self.labels.note(code, body);
                }
                marker::START_OF_IMAGE => return Err(Error::Damaged("it starts twice")),
                _ => return Err(Error::Damaged("it has an unknown marker")),
            }
        }
    }

    /// What follows a segment's length, which counts itself. Some writers give an empty one 0.
    fn body(&mut self) -> Result<&'a [u8]> {
        let (len, rest) = self.rest.split_first_chunk().ok_or(Error::Truncated)?;
        let len = u16::from_be_bytes(*len).saturating_sub(2);
        let (body, rest) = rest.split_at_checked(len.into()).ok_or(Error::Truncated)?;
        self.rest = rest;
        Ok(body)
    }
}

/// The high and the low four bits.
pub(crate) fn nibbles(byte: u8) -> (usize, usize) {
    (usize::from(byte >> 4), usize::from(byte & 15))
}

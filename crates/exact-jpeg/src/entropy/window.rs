//! A sliding window on a scan's coded data, with the stuffed bytes taken out.

use super::bits::{Bits, Bytes, CAPACITY};
use crate::error::{Error, Result};
use crate::memory::boxed;
use crate::syntax::marker;

/// No MCU takes more: 10 blocks of 64 codes and values of 31 bits.
const LONGEST_MCU: usize = 2560;

pub(crate) struct Window<'a> {
    /// The file from where the window's contents end.
    rest: &'a [u8],
    /// Whether they end the restart interval.
    ended: bool,
    bytes: Box<Bytes>,
    len: usize,
    /// The next bit of `bytes`.
    position: usize,
    restarts: usize,
}

impl<'a> Window<'a> {
    /// A window at the start of a scan's `data`, which goes on to the end of the file.
    pub fn new(data: &'a [u8]) -> Result<Self> {
        Ok(Self {
            rest: data,
            ended: false,
            bytes: boxed(0)?,
            len: 0,
            position: 0,
            restarts: 0,
        })
    }

    /// The file from a place before the marker that ends the data.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Moves on to the next restart interval, dropping what is left of this one.
    pub fn restart(&mut self) -> Result<()> {
        loop {
            match marker::next(&mut self.rest).ok_or(Error::Truncated)? {
                ..marker::FIRST_FRAME => {}
                code @ marker::FIRST_RESTART..=marker::LAST_RESTART => {
                    match usize::from(code).wrapping_sub(self.restarts) % 8 {
                        // Intervals are missing, which libjpeg would fill with grey.
                        1 | 2 => return Err(Error::Truncated),
                        6 | 7 => {}
                        // A number that is far off is taken for the right one, damaged.
                        _ => break,
                    }
                }
                _ => return Err(Error::Truncated),
            }
        }
        (self.ended, self.len, self.position) = (false, 0, 0);
        self.restarts += 1;
        Ok(())
    }

    /// Lets `decode` read up to an MCU, and refuses the data if that went past its end.
    #[inline(always)]
    pub(super) fn read<T>(&mut self, decode: impl FnOnce(&mut Bits) -> T) -> Result<T> {
        let (bytes, position, end) = self.ahead(LONGEST_MCU);
        let mut bits = Bits::new(bytes, position);
        let decoded = decode(&mut bits);
        self.position = bits.position();
        match self.position <= end {
            true => Ok(decoded),
            false => Err(Error::Truncated),
        }
    }

    /// The next byte, or none at the interval's end.
    pub(super) fn byte(&mut self) -> Option<u8> {
        let (bytes, position, end) = self.ahead(1);
        let byte = (position < end).then(|| bytes[position / 8])?;
        self.position += 8;
        Some(byte)
    }

    /// Whether the file ends where the window's contents do, with no marker.
    pub(super) fn is_cut(&self) -> bool {
        marker::escaped(self.rest).is_none()
    }

    /// The bytes, with the next bit and the last one's successor. At least `wanted` bytes lie
    /// between them, unless the interval ends sooner.
    #[inline(always)]
    pub(super) fn ahead(&mut self, wanted: usize) -> (&Bytes, usize, usize) {
        if self.position / 8 + wanted > self.len && !self.ended {
            self.slide();
        }
        (&self.bytes, self.position, 8 * self.len)
    }

    /// Goes on at a bit that [`Window::ahead`] has just offered.
    pub(super) fn seek(&mut self, position: usize) {
        self.position = position;
    }

    #[inline(never)]
    fn slide(&mut self) {
        let used = self.position / 8;
        self.bytes.copy_within(used..self.len, 0);
        self.len -= used;
        self.position %= 8;
        while self.len < CAPACITY && !self.ended {
            let fitting = &self.rest[..self.rest.len().min(CAPACITY - self.len)];
            let escape = memchr::memchr(0xff, fitting);
            let (plain, rest) = self.rest.split_at(escape.unwrap_or(fitting.len()));
            self.bytes[self.len..][..plain.len()].copy_from_slice(plain);
            self.len += plain.len();
            self.rest = rest;
            match escape.and_then(|_| marker::escaped(rest)) {
                Some((0, rest)) => {
                    self.bytes[self.len] = 0xff;
                    self.len += 1;
                    self.rest = rest;
                }
                _ => self.ended = escape.is_some() || rest.is_empty(),
            }
        }
    }
}

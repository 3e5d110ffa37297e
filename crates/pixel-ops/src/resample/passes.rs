//! Both passes over a picture, a strip at a time, giving one finished row after another.

use std::ops::Range;

use super::axis::Axis;
use crate::buffer::{filled, with_room};
use crate::kernel::{Horizontal, Lines, STRIP, Strip, Taps, planes};
use crate::{Backend, Error, Image, Resampler, Size};

/// How to compute some columns and rows of a resized picture. Threads share it.
pub(super) struct Passes<'a> {
    backend: Backend,
    image: &'a Image<'a>,
    columns: Range<usize>,
    first_row: usize,
    horizontal: Option<Taps>,
    /// The vertical pass, if it comes before the horizontal one.
    early: Option<Taps>,
    /// The vertical pass, if it comes after.
    late: Option<Taps>,
}

impl<'a> Passes<'a> {
    /// Neither range may be empty.
    pub fn new(
        resampler: &Resampler,
        image: &'a Image,
        to: Size,
        columns: Range<usize>,
        rows: Range<usize>,
    ) -> Result<Self, Error> {
        let Resampler {
            filter,
            profile,
            backend,
            ..
        } = *resampler;
        let from = image.size();
        let horizontal = Axis::new(filter, profile, from.width, to.width).taps(columns.clone())?;
        let vertical = Axis::new(filter, profile, from.height, to.height).taps(rows.clone())?;
        let (early, late) = match profile.vertical_first(from, to) {
            true => (vertical, None),
            false => (None, vertical),
        };
        Ok(Self {
            backend,
            image,
            columns,
            first_row: rows.start,
            horizontal,
            early,
            late,
        })
    }

    /// Starts on `rows`, counted from the first one given to [`Passes::new`].
    pub fn rows(&self, rows: Range<usize>) -> Result<Rows<'_>, Error> {
        let unread = match &self.late {
            Some(taps) => taps.sources(rows.clone()),
            None => rows.clone(),
        };
        let reach = |taps: &Option<Taps>| taps.as_ref().map_or(1, |taps| taps.reach(1));
        let slots = (reach(&self.late) + STRIP - 1).next_multiple_of(STRIP);
        let pitch = self.columns.len().next_multiple_of(STRIP);
        let blended = match self.early {
            Some(_) => self.stride().saturating_mul(unread.len().min(STRIP)),
            None => 0,
        };
        Ok(Rows {
            passes: self,
            horizontal: self
                .horizontal
                .as_ref()
                .map(|taps| Horizontal::new(self.backend, taps))
                .transpose()?,
            next: rows.start,
            origin: unread.start,
            unread,
            blended: filled(0, blended)?,
            ring: filled(0, slots.saturating_mul(3 * pitch))?,
            slots,
            pitch,
            starts: with_room(reach(&self.early).max(reach(&self.late)))?,
        })
    }

    /// The bytes in a row of the source.
    fn stride(&self) -> usize {
        3 * self.image.size().width as usize
    }

    /// Those of them that the wanted columns depend on.
    fn used_bytes(&self) -> Range<usize> {
        let columns = match &self.horizontal {
            Some(taps) => taps.sources(0..taps.len()),
            None => self.columns.clone(),
        };
        3 * columns.start..3 * columns.end
    }
}

/// One thread's way through its rows.
///
/// ```text
/// source ─ early vertical? ─▶ blended ─ horizontal, or split ─▶ ring ─ late vertical? ─▶ row
/// ```
pub(super) struct Rows<'a> {
    passes: &'a Passes<'a>,
    horizontal: Option<Horizontal<'a>>,
    /// The row to give next.
    next: usize,
    /// The rows that have yet to enter the ring.
    unread: Range<usize>,
    /// The row that took the ring's first slot.
    origin: usize,
    /// A strip of packed rows out of the early vertical pass.
    blended: Vec<u8>,
    /// The latest `slots` lines out of the horizontal pass: a window and a strip's worth.
    ring: Vec<u8>,
    slots: usize,
    pitch: usize,
    starts: Vec<usize>,
}

impl Rows<'_> {
    /// Writes the next row to three planes, each exactly as wide as the wanted columns.
    pub fn next_into(&mut self, planes: [&mut [u8]; 3]) {
        let window = self.passes.late.as_ref().map(|taps| taps.window(self.next));
        let needed = window.map_or(self.next..self.next + 1, |window| window.sources());
        self.next += 1;
        while self.unread.start < needed.end {
            self.read_strip();
        }
        let slots = (0..self.slots)
            .cycle()
            .skip((needed.start - self.origin) % self.slots);
        self.starts.clear();
        self.starts
            .extend(slots.take(needed.len()).map(|slot| slot * 3 * self.pitch));
        for (channel, out) in planes.into_iter().enumerate() {
            let bytes = &self.ring[channel * self.pitch..];
            match window {
                Some(window) => self.passes.backend.vertical(
                    Lines {
                        bytes,
                        starts: &self.starts,
                    },
                    window,
                    out,
                ),
                None => out.copy_from_slice(&bytes[self.starts[0]..][..out.len()]),
            }
        }
    }

    /// Takes the next strip through the horizontal pass into the ring.
    fn read_strip(&mut self) {
        let Passes {
            backend,
            image,
            early,
            late,
            first_row,
            ..
        } = self.passes;
        let (stride, used) = (self.passes.stride(), self.passes.used_bytes());
        let rows = self.unread.start..self.unread.end.min(self.unread.start + STRIP);
        self.unread.start = rows.end;

        let bytes = match (early, late) {
            (Some(taps), _) => {
                for (row, out) in rows.clone().zip(self.blended.chunks_exact_mut(stride)) {
                    let window = taps.window(row);
                    self.starts.clear();
                    self.starts
                        .extend(window.sources().map(|row| row * stride + used.start));
                    let source = Lines {
                        bytes: image.as_bytes(),
                        starts: &self.starts,
                    };
                    backend.vertical(source, window, &mut out[used.clone()]);
                }
                &self.blended
            }
            (None, Some(_)) => &image.as_bytes()[rows.start * stride..],
            (None, None) => &image.as_bytes()[(first_row + rows.start) * stride..],
        };

        let strip = Strip {
            bytes,
            stride,
            height: rows.len(),
        };
        let line = 3 * self.pitch;
        let out = &mut self.ring[(rows.start - self.origin) % self.slots * line..][..STRIP * line];
        match &mut self.horizontal {
            Some(pass) => pass.run(strip, out),
            None => {
                for (row, out) in strip.rows().zip(out.chunks_exact_mut(line)) {
                    backend.split(&row[used.clone()], planes(out));
                }
            }
        }
    }
}

//! The inner loops, and the choice among their implementations.
//!
//! The source is packed RGB. Past the horizontal pass a row is a *line* of three planes, each
//! `pitch` bytes long, since every layout wants the channels apart:
//!
//! ```text
//! row:  R G B R G B R G B          line:  R R R . . G G G . . B B B . .
//! ```

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod scalar;
mod spool;
mod taps;

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(crate) use self::taps::{Taps, Window};
use crate::buffer::filled;
use crate::levels::Channel;
use crate::{Blank, Element, Error, Levels};

/// The rows that the horizontal pass takes at once. A pitch is a multiple of this too.
pub(crate) const STRIP: usize = 16;

/// The side of the square of bytes that is transposed at once.
pub(crate) const BLOCK: usize = 16;

/// Rows or planes, each given by where it starts in one buffer.
#[derive(Clone, Copy)]
pub(crate) struct Lines<'a> {
    pub bytes: &'a [u8],
    pub starts: &'a [usize],
}

/// Up to [`STRIP`] packed rows, `stride` apart.
#[derive(Clone, Copy)]
pub(crate) struct Strip<'a> {
    pub bytes: &'a [u8],
    pub stride: usize,
    pub height: usize,
}

impl<'a> Strip<'a> {
    /// The bytes from the start of each row on.
    #[inline]
    pub fn rows(self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.height).map(move |row| &self.bytes[row * self.stride..])
    }
}

/// The three planes of a line.
pub(crate) fn planes(line: &mut [u8]) -> [&mut [u8]; 3] {
    let (red, rest) = line.split_at_mut(line.len() / 3);
    let (green, blue) = rest.split_at_mut(red.len());
    [red, green, blue]
}

/// An implementation of the inner loops that this CPU can run. All give the same bytes.
///
/// It is displayed as `scalar`, `portable`, `avx2`, `avx512` or `neon`. The default is the last of
/// [`Backend::available`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backend(Kind);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Scalar,
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Neon),
}

/// The place in [`Backend::available`] that the default does not go beyond.
static CAP: AtomicUsize = AtomicUsize::new(usize::MAX);

impl Backend {
    /// The plain definition, which the others are tested against.
    pub const SCALAR: Self = Self(Kind::Scalar);

    /// Every backend that this CPU can run, from the plainest to the most specialised.
    pub fn available() -> impl Iterator<Item = Self> {
        let kinds = [
            Some(Kind::Scalar),
            Some(Kind::Portable),
            #[cfg(target_arch = "x86_64")]
            avx2::Avx2::detect().map(Kind::Avx2),
            #[cfg(target_arch = "x86_64")]
            avx512::Avx512::detect().map(Kind::Avx512),
            #[cfg(target_arch = "aarch64")]
            neon::Neon::detect().map(Kind::Neon),
        ];
        kinds.into_iter().flatten().map(Self)
    }

    /// Makes the backend with this name the whole process's default, so that a benchmark can stand
    /// in for a lesser CPU. `None` undoes it. Returns whether this CPU has such a backend.
    #[doc(hidden)]
    #[must_use]
    pub fn cap_default(name: Option<&str>) -> bool {
        let place = name.map_or(Some(usize::MAX), |name| {
            Self::available().position(|backend| backend.to_string() == name)
        });
        place.inspect(|&place| CAP.store(place, Relaxed)).is_some()
    }

    /// Weighs a line for each tap of `window` into `out`.
    pub(crate) fn vertical(self, source: Lines, window: Window, out: &mut [u8]) {
        match self.0 {
            Kind::Scalar => scalar::vertical(source, window, out),
            Kind::Portable => portable::vertical(source, window, out),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(cpu) => cpu.vertical(source, window, out),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(cpu) => cpu.vertical(source, window, out),
            #[cfg(target_arch = "aarch64")]
            Kind::Neon(cpu) => cpu.vertical(source, window, out),
        }
    }

    /// Deals a packed row out to three planes.
    pub(crate) fn split(self, row: &[u8], planes: [&mut [u8]; 3]) {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(cpu) => cpu.split(row, planes),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(cpu) => cpu.avx2().split(row, planes),
            _ => scalar::split(row, planes),
        }
    }

    /// Packs three planes into a row.
    pub(crate) fn join(self, planes: [&[u8]; 3], row: &mut [u8]) {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(cpu) => cpu.join(planes, row),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(cpu) => cpu.avx2().join(planes, row),
            _ => scalar::join(planes, row),
        }
    }

    /// Mirrors a plane.
    pub(crate) fn reverse(self, plane: &mut [u8]) {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(cpu) => cpu.reverse(plane),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(cpu) => cpu.avx2().reverse(plane),
            _ => plane.reverse(),
        }
    }

    /// Copies a square of `side` bytes, whose rows are `stride` apart, to the front of `out`.
    /// Both have a [`BLOCK`] of bytes to spare after it.
    pub(crate) fn gather(self, from: &[u8], stride: usize, side: usize, out: &mut [u8]) {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(cpu) => cpu.gather(from, stride, side, out),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(cpu) => cpu.avx2().gather(from, stride, side, out),
            _ => scalar::gather(from, stride, side, out),
        }
    }

    /// Writes the columns of a [`BLOCK`], whose rows are `stride` apart, as rows `pitch` apart.
    /// Where those overlap, the later one wins.
    pub(crate) fn transpose(self, from: &[u8], stride: usize, out: &mut [u8], pitch: usize) {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(cpu) => cpu.transpose(from, stride, out, pitch),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(cpu) => cpu.avx2().transpose(from, stride, out, pitch),
            #[cfg(target_arch = "aarch64")]
            Kind::Neon(cpu) => cpu.transpose(from, stride, out, pitch),
            _ => scalar::transpose(from, stride, out, pitch),
        }
    }

    /// Writes the level of each of `bytes` to the front of `out`, and returns them.
    #[allow(unsafe_code)]
    pub(crate) fn normalise<'a, T: Element>(
        self,
        bytes: &[u8],
        levels: &Channel<T>,
        out: &mut Blank<'a, T>,
    ) -> &'a [T] {
        let kernel = |out: &mut _| match self.0 {
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(cpu) => cpu.normalise(bytes, levels, out),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(cpu) => cpu.avx2().normalise(bytes, levels, out),
            _ => scalar::normalise(bytes, levels, out),
        };
        // SAFETY: each kernel writes a value for every byte.
        unsafe { out.push_with(bytes.len(), kernel) }
    }

    /// The same for packed pixels. Models that take them so treat all channels alike, as a rule.
    pub(crate) fn normalise_packed<T: Element>(
        self,
        pixels: &[u8],
        levels: &Levels<T>,
        out: &mut Blank<T>,
    ) {
        if levels.is_uniform {
            self.normalise(pixels, &levels.channels[0], out);
            return;
        }
        for pixel in pixels.as_chunks::<3>().0 {
            out.push(&[0, 1, 2].map(|channel| levels.get(channel, pixel[channel])));
        }
    }
}

impl Default for Backend {
    fn default() -> Self {
        let allowed = Self::available().take(CAP.load(Relaxed).saturating_add(1));
        allowed.last().unwrap_or(Self::SCALAR)
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            Kind::Scalar => "scalar",
            Kind::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Kind::Neon(_) => "neon",
        })
    }
}

/// A horizontal pass, with the working memory that its backend needs.
pub(crate) struct Horizontal<'a> {
    taps: &'a Taps,
    scratch: Scratch,
}

enum Scratch {
    Scalar,
    Portable(Vec<portable::Column>),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2, Vec<avx2::ColumnPair>),
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512, avx512::Scratch),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Neon, Vec<neon::Column>),
}

impl<'a> Horizontal<'a> {
    /// SIMD keeps whole windows of a full strip at hand. Past this many columns, which takes an
    /// image far wider than tall, that would outweigh the image.
    const MOST_COLUMNS: usize = 1 << 15;

    pub fn new(backend: Backend, taps: &'a Taps) -> Result<Self, Error> {
        let columns = taps.reach(STRIP);
        let scratch = match backend.0 {
            Kind::Scalar => Scratch::Scalar,
            _ if columns > Self::MOST_COLUMNS => Scratch::Scalar,
            Kind::Portable => Scratch::Portable(filled([0; _], taps.reach(1).next_power_of_two())?),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(cpu) => Scratch::Avx2(cpu, avx2::ColumnPair::ring(columns)?),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(cpu) => Scratch::Avx512(cpu, avx512::Scratch::new(taps, columns)?),
            #[cfg(target_arch = "aarch64")]
            Kind::Neon(cpu) => Scratch::Neon(cpu, neon::ring(columns)?),
        };
        Ok(Self { taps, scratch })
    }

    /// Resamples a strip into `out`, which has room for [`STRIP`] lines.
    /// What it leaves in the padding of a plane, and in unused lines, is arbitrary.
    pub fn run(&mut self, source: Strip, out: &mut [u8]) {
        let pitch = out.len() / (3 * STRIP);
        match &mut self.scratch {
            Scratch::Scalar => scalar::horizontal(source, self.taps, out, pitch),
            Scratch::Portable(ring) => portable::horizontal(source, self.taps, ring, out, pitch),
            #[cfg(target_arch = "x86_64")]
            Scratch::Avx2(cpu, ring) => cpu.horizontal(source, self.taps, ring, out, pitch),
            #[cfg(target_arch = "x86_64")]
            Scratch::Avx512(cpu, scratch) => cpu.horizontal(source, self.taps, scratch, out, pitch),
            #[cfg(target_arch = "aarch64")]
            Scratch::Neon(cpu, ring) => cpu.horizontal(source, self.taps, ring, out, pitch),
        }
    }
}

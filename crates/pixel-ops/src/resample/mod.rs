//! The resampler: it checks what it is given, divides the work, and leaves the rest to its parts.
//!
//! Each thread has a band of every view, and reads the source once for all of them:
//!
//! ```text
//!                   ┌─ passes ─ canvas ─ slab ─▶ region of the first view
//! source ─▶ feed ───┤
//!                   └─ passes ─ canvas ─ slab ─▶ region of the second view
//! ```

mod aligned;
mod axis;
mod bands;
mod canvas;
mod feed;
mod filter;
mod interleave;
mod passes;
mod region;
mod resized;
mod ring;
mod shelf;
mod slab;
mod target;
#[cfg(test)]
mod tests;
mod writer;

use std::num::NonZeroUsize;
use std::ops::Range;

use self::canvas::Canvas;
use self::feed::{Demand, Feed};
pub use self::filter::Filter;
use self::region::Region;
use self::resized::Resized;
use self::slab::{Slab, granule};
pub use self::target::{Crop, Out, Target};
use self::writer::Writer;
use crate::source::Stream;
use crate::{
    Backend, Blank, Element, Error, Image, Levels, Profile, Size, Source, View, threads, zeroed,
};

/// Resizes images exactly as the library of its [`Profile`] does.
///
/// The bytes never depend on the backend or the number of threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resampler {
    filter: Filter,
    profile: Profile,
    backend: Backend,
    threads: NonZeroUsize,
}

impl Resampler {
    /// A resampler on the fastest backend of this CPU, and on the calling thread alone.
    pub fn new(filter: Filter, profile: Profile) -> Self {
        Self {
            filter,
            profile,
            backend: Backend::default(),
            threads: NonZeroUsize::MIN,
        }
    }

    /// The same on another backend.
    #[must_use]
    pub fn with_backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// The same on up to `threads` threads, which each call starts and ends. A small image
    /// uses fewer, and none uses more than 64 or one for each core, whichever is more.
    #[must_use]
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        let threads = threads::usable(threads);
        Self { threads, ..self }
    }

    /// The image stretched to `to`.
    pub fn resize(&self, image: &Image, to: Size) -> Result<Image<'static>, Error> {
        let mut pixels = zeroed(to.values(3)?)?;
        let resized = Resized::new(self, image.into(), to)?;
        let cuts = bands::cuts(resized.cost(), self.threads);
        let cuts = cuts.iter().map(|cut| (cut * f64::from(to.height)) as usize);
        let mut rest = pixels.as_mut_slice();
        let bands = between(cuts, to.height as usize).map(|rows| {
            let out = rest.split_off_mut(..rows.len() * 3 * to.width as usize);
            (rows.start, out.expect("the bands share the rows"))
        });
        let read = |(first_row, out)| resized.reader(first_row)?.read(out);
        threads::try_map(Vec::from_iter(bands).into_iter(), self.threads, read)?;
        Image::new(to, pixels)
    }

    /// [`resize`](Self::resize) of each row when it is wanted.
    #[doc(hidden)]
    pub fn resized<'a>(&self, source: Source<'a>, to: Size) -> Result<Source<'a>, Error> {
        let orientation = source.orientation;
        Ok(Source::new(Resized::new(self, source, to)?, orientation))
    }

    /// Resamples, normalises and lays out in one pass, with no full-size image in between.
    ///
    /// `out` must hold exactly [`View::len`] values, and every one of them is written.
    pub fn write<T: Element>(
        &self,
        image: &Image,
        view: &View,
        levels: &Levels<T>,
        out: &mut [T],
    ) -> Result<(), Error> {
        self.write_all(image, levels, &mut [(view, out)])
    }

    /// [`write`](Self::write) for several views of one image, such as an overview and tiles,
    /// with one read of the image. Every view and buffer is checked before any is written.
    pub fn write_all<T: Element>(
        &self,
        image: &Image,
        levels: &Levels<T>,
        targets: &mut [(&View, &mut [T])],
    ) -> Result<(), Error> {
        let blanks = targets
            .iter_mut()
            .map(|(view, out)| (*view, Blank::from(&mut **out)));
        self.write_blanks(image, levels, blanks)
    }

    /// [`write_all`](Self::write_all) from any source, to memory that need not hold values yet.
    #[doc(hidden)]
    pub fn write_blanks<'a, 'out, T: Element>(
        &self,
        source: impl Into<Source<'a>>,
        levels: &Levels<T>,
        targets: impl IntoIterator<Item: Into<Target<'out, T>>>,
    ) -> Result<(), Error> {
        let source = source.into();
        let targets: Vec<Target<T>> = targets.into_iter().map(Into::into).collect();
        let mut canvases = Vec::with_capacity(targets.len());
        let mut cost = source.stream.cost();
        for target in &targets {
            let (view, len) = (target.view, target.checked_len()?);
            let crop = target.crop.unwrap_or(Crop::whole(source.size()));
            canvases.push(Canvas::new(self, &source, crop, view)?);
            cost = cost
                .plus(resampling_cost(crop.size, view.canvas))
                .plus((len * size_of::<T>()) as u64 / 2);
        }

        // Every view is cut at the same rows of the source, so that no two threads read the same.
        let depths = canvases.iter().flat_map(Canvas::depths);
        let (top, bottom) = (
            depths.clone().fold(1.0, f64::min),
            depths.fold(0.0, f64::max),
        );
        let cuts = bands::cuts(cost, self.threads);
        let mut bands: Vec<Vec<_>> = (0..=cuts.len()).map(|_| Vec::new()).collect();
        for (Target { view, out, .. }, canvas) in targets.into_iter().zip(&canvases) {
            let channels_last = matches!(out, Out::ChannelsLast(_));
            let granule = granule(view.layout);
            let cuts = cuts.iter().map(|cut| {
                let line = canvas.line_at(top + cut * (bottom - top));
                (line + granule / 2) / granule * granule
            });
            let height = source.orientation.turn(view.canvas).height as usize;
            let mut rest = Region::new(view, source.orientation, out)?;
            for (band, lines) in bands.iter_mut().zip(between(cuts, height)) {
                band.push(Part {
                    view,
                    channels_last,
                    canvas,
                    region: rest.split_off(lines.len())?,
                    lines,
                });
            }
        }
        let write = |(index, band)| self.write_band(&source, band, levels, index == cuts.len());
        threads::try_map(bands.into_iter().enumerate(), self.threads, write).map(drop)
    }

    /// Writes one band of each view. The `last` also looks for damage below it.
    fn write_band<T: Element>(
        &self,
        source: &Source,
        band: Vec<Part<T>>,
        levels: &Levels<T>,
        last: bool,
    ) -> Result<(), Error> {
        let mut writers = Vec::with_capacity(band.len());
        for part in band.into_iter().filter(|part| !part.lines.is_empty()) {
            let slab = Slab::new(part.view, part.channels_last, source.orientation)?;
            writers.push(Writer::new(part.canvas, part.lines, slab, part.region)?);
        }
        let demand = writers
            .iter()
            .filter_map(Writer::demand)
            .reduce(Demand::and);
        let mut feed = Feed::new(&*source.stream, demand.unwrap_or(Demand::NONE))?;
        loop {
            writers.retain_mut(|writer| !writer.advance(feed.rows(), levels, self.backend));
            if writers.is_empty() {
                return if last { feed.finish() } else { Ok(()) };
            }
            feed.advance()?;
        }
    }
}

/// A band of one view.
struct Part<'a, 'out, T> {
    view: &'a View,
    channels_last: bool,
    canvas: &'a Canvas,
    lines: Range<usize>,
    region: Region<'out, T>,
}

/// The pieces of `0..len` between `cuts`.
fn between(cuts: impl Iterator<Item = usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    let ends = cuts.chain([len]);
    ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end))
}

/// An estimate for both passes, in the unit of a [`Cost`](crate::source::Cost).
fn resampling_cost(from: Size, to: Size) -> u64 {
    from.area().saturating_add(to.area()).saturating_mul(3)
}

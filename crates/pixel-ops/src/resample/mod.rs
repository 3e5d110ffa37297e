//! The resampler: it checks what it is given, divides the work, and leaves the rest to its parts.

mod axis;
mod canvas;
mod filter;
mod passes;
mod writer;

use std::num::NonZeroUsize;

use self::canvas::Canvas;
pub use self::filter::Filter;
use self::writer::{Writer, share};
use crate::{
    Backend, Blank, Element, Error, Image, Layout, Levels, Profile, Size, View, threads, zeroed,
};

/// The bytes read and values written that make another thread worth starting.
const WORK_PER_THREAD: usize = 1 << 20;

/// Resizes pictures exactly as the library of its [`Profile`] does.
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

    /// The same on up to `threads` threads, which each call starts and ends. A small picture
    /// uses fewer, and none uses more than 64 or one for each core, whichever is more.
    #[must_use]
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        let threads = threads::usable(threads);
        Self { threads, ..self }
    }

    /// The picture stretched to `to`.
    pub fn resize(&self, image: &Image, to: Size) -> Result<Image<'static>, Error> {
        let view = View::stretched(to, Layout::Tiles { tile: to });
        let mut pixels = zeroed(view.len()?)?;
        let canvas = Canvas::new(self, image, &view)?;
        let (width, height) = (to.width as usize, to.height as usize);
        let count = self.bands(image, pixels.len());
        let mut rest = pixels.as_mut_slice();
        let bands = (0..count).map(|band| {
            let rows = share(height, band, count);
            let out = rest.split_off_mut(..rows.len() * 3 * width);
            (out.expect("the bands share the rows"), rows)
        });
        threads::try_map(bands, self.threads, |(out, rows)| {
            let mut strips = canvas.strips(rows, 1)?;
            for row in out.chunks_exact_mut(3 * width) {
                let line = strips.next();
                self.backend.join(
                    [0, 1, 2].map(|channel| &line[channel * width..][..width]),
                    row,
                );
            }
            Ok::<_, Error>(())
        })?;
        Image::new(to, pixels)
    }

    /// Resamples, normalises and lays out in one pass, with no full-size picture in between.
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

    /// [`write`](Self::write) for several views of one picture, such as an overview and tiles,
    /// with one read of the picture. Every view and buffer is checked before any is written.
    pub fn write_all<T: Element>(
        &self,
        image: &Image,
        levels: &Levels<T>,
        targets: &mut [(&View, &mut [T])],
    ) -> Result<(), Error> {
        let blanks = targets
            .iter_mut()
            .map(|(view, out)| (*view, Blank::from(&mut **out)));
        self.write_blanks(image, levels, blanks.collect())
    }

    /// [`write_all`](Self::write_all) to memory that need not hold values yet.
    #[doc(hidden)]
    pub fn write_blanks<T: Element>(
        &self,
        image: &Image,
        levels: &Levels<T>,
        targets: Vec<(&View, Blank<T>)>,
    ) -> Result<(), Error> {
        let mut canvases = Vec::with_capacity(targets.len());
        for (view, out) in &targets {
            let (expected, actual) = (view.len()?, out.len());
            if actual != expected {
                return Err(Error::OutputLength { expected, actual });
            }
            canvases.push(Canvas::new(self, image, view)?);
        }
        let count = self.bands(image, targets.iter().map(|(_, out)| out.len()).sum());
        let mut bands: Vec<Vec<_>> = (0..count).map(|_| Vec::new()).collect();
        for ((view, out), canvas) in targets.into_iter().zip(&canvases) {
            for (band, writer) in bands.iter_mut().zip(Writer::bands(view, out, count)?) {
                band.push((canvas, writer));
            }
        }
        let write = |band| self.write_band(band, levels);
        threads::try_map(bands.into_iter(), self.threads, write).map(drop)
    }

    /// Writes one band of each view.
    fn write_band<T: Element>(
        &self,
        band: Vec<(&Canvas, Writer<T>)>,
        levels: &Levels<T>,
    ) -> Result<(), Error> {
        let mut views = Vec::with_capacity(band.len());
        for (canvas, writer) in band {
            views.push((canvas.strips(writer.rows(), writer.strip_height())?, writer));
        }
        // The view that is furthest behind goes next, so all find the source rows in the cache.
        loop {
            let unfinished = views
                .iter_mut()
                .filter_map(|view| Some((view.0.depth()?, view)));
            let Some((_, (strips, writer))) = unfinished.min_by(|a, b| a.0.total_cmp(&b.0)) else {
                return Ok(());
            };
            writer.write(strips.next(), levels, self.backend);
        }
    }

    /// The number of bands, and so of threads, for making `values` of `image`.
    fn bands(&self, image: &Image, values: usize) -> usize {
        ((image.as_bytes().len() + values) / WORK_PER_THREAD).clamp(1, self.threads.get())
    }
}

//! Patches that hold several frames of a video.

use super::{Resampler, aligned::Aligned};
use crate::{Blank, Element, Error, Levels, threads};

/// With fewer values than this, starting a thread costs more than it saves.
const LEAST_PER_THREAD: usize = 1 << 19;

impl Resampler {
    /// Normalises `frames`, each the bytes of `[patches, 3, patch, patch]`, into
    /// `[patches, 3, frames, patch, patch]`.
    ///
    /// # Panics
    ///
    /// If the frames differ in length, or are not whole patches.
    #[doc(hidden)]
    pub fn interleave<T: Element>(
        &self,
        frames: &[&[u8]],
        patch: u32,
        levels: &Levels<T>,
        mut out: Blank<T>,
    ) -> Result<(), Error> {
        let (area, len) = (
            (patch as usize).pow(2),
            frames.first().map_or(0, |it| it.len()),
        );
        let (expected, actual) = (len * frames.len(), out.len());
        if actual != expected {
            return Err(Error::OutputLength { expected, actual });
        }
        let bands = (expected / LEAST_PER_THREAD).clamp(1, self.threads.get());
        let planes = len / area;
        let band = |band: usize| {
            let planes = planes * band / bands..planes * (band + 1) / bands;
            (out.split_off(planes.len() * area * frames.len()), planes)
        };
        let write = |(out, planes): (Blank<T>, std::ops::Range<usize>)| {
            let mut values = Aligned::within_page(area)?;
            self.backend.spool(&mut [out], |spool| {
                for plane in planes {
                    for frame in frames {
                        let (bytes, levels) =
                            (&frame[plane * area..][..area], &levels.channels[plane % 3]);
                        spool.push(
                            0,
                            self.backend
                                .normalise(bytes, levels, &mut Blank::from(&mut *values)),
                        );
                    }
                }
            });
            Ok(())
        };
        let bands = Vec::from_iter((0..bands).map(band));
        threads::try_map(bands.into_iter(), self.threads, write).map(drop)
    }
}

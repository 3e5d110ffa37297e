//! Reading rows of pixels, a band of the image at a time.

use std::fmt;
use std::ops::Range;

use crate::block::BlockRow;
use crate::coefficients::Coefficients;
use crate::decoder::{Coded, Contents};
use crate::entropy::lossless::Samples;
use crate::entropy::sequential::Mcus;
use crate::error::{Error, Result};
use crate::kernel::{Chroma, rgb};
use crate::plane::Plane;
use crate::{Colour, Decoder};

/// A reader of an image's rows, from some row down. See [`Decoder::rows`].
pub struct Rows<'a> {
    decoder: &'a Decoder<'a>,
    source: Source<'a>,
    planes: Vec<Plane>,
    /// The columns that are wanted, from an even one.
    columns: Range<usize>,
    next_row: usize,
    next_band: usize,
}

enum Source<'a> {
    Coded(&'a Coded<'a>, Box<Mcus<'a>>),
    Coefficients(&'a Coefficients),
    Samples(&'a Samples),
    Failed(Error),
}

impl<'a> Rows<'a> {
    pub(crate) fn new(decoder: &'a Decoder<'a>, first: usize) -> Result<Self> {
        let frame = &decoder.frame;
        // Upsampling looks at the row above.
        let band = first.saturating_sub(1) / frame.band_height();
        let source = match &decoder.contents {
            Contents::Coded(coded) => {
                let mut mcus = Mcus::new(&coded.scan, &coded.lookup, coded.data, decoder.backend)?;
                mcus.skip(band * coded.scan.mcus.0)?;
                Source::Coded(coded, mcus.into())
            }
            Contents::Coefficients(coefficients) => Source::Coefficients(coefficients),
            Contents::Samples(samples) => Source::Samples(samples),
        };
        let planes = frame.components.iter().map(|&each| Plane::new(frame, each));
        Ok(Self {
            decoder,
            source,
            planes: planes.collect::<Result<_>>()?,
            columns: 0..frame.width,
            next_row: first,
            next_band: band,
        })
    }

    /// Saves the work for what lies beside `columns`, as for a crop. Rows keep their length, and
    /// hold anything elsewhere. A column that has been given up does not come back.
    pub fn narrow(&mut self, columns: Range<u32>) {
        let Range { start, end } = self.columns;
        let start = (columns.start as usize).clamp(start, end) & !1;
        self.columns = start..(columns.end as usize).clamp(start, end);
    }

    /// Fills `out` with the next rows. Its length says how many: each is the width times
    /// [`Colour::channels`], with no padding.
    ///
    /// Once the data has failed, every call fails.
    pub fn read(&mut self, out: &mut [u8]) -> Result<()> {
        let frame = &self.decoder.frame;
        let (row_bytes, rows_left) = (self.decoder.row_bytes(), frame.height - self.next_row);
        if !out.len().is_multiple_of(row_bytes) || out.len() / row_bytes > rows_left {
            return Err(Error::BufferLength {
                bytes: out.len(),
                row_bytes,
                rows_left,
            });
        }
        for row in out.chunks_exact_mut(row_bytes) {
            // Upsampling looks at the row below.
            let below = (self.next_row + 1).min(frame.height - 1);
            while self.next_band * frame.band_height() <= below {
                self.load_band()
                    .inspect_err(|error| self.source = Source::Failed(error.clone()))?;
            }
            self.convert(row);
            self.next_row += 1;
        }
        Ok(())
    }

    /// Checks the data of the rows that were not read, so that a file is refused whichever part
    /// of it is wanted. After the last row there is nothing left to check.
    pub fn finish(self) -> Result<()> {
        match self.source {
            Source::Coded(Coded { scan, .. }, mut mcus) => {
                mcus.skip((scan.mcus.1 - self.next_band) * scan.mcus.0)
            }
            Source::Coefficients(_) | Source::Samples(_) => Ok(()),
            Source::Failed(error) => Err(error),
        }
    }

    fn load_band(&mut self) -> Result<()> {
        let (band, Decoder { backend, frame, .. }) = (self.next_band, self.decoder);
        self.planes.iter_mut().for_each(|plane| plane.begin(band));
        match &mut self.source {
            Source::Coded(coded, mcus) => {
                let (columns, step) = (coded.scan.mcus.0, coded.scan.units().count());
                let mut column = 0;
                while column < columns {
                    let mut blocks = mcus.take(columns - column)?;
                    let count = blocks.len() / step;
                    for member in &coded.scan.members {
                        let plane = &mut self.planes[member.component];
                        let quantisers = &coded.quantisers[member.component];
                        let wanted = plane.blocks_for(&self.columns);
                        let [first, end] = [
                            wanted.start / member.across,
                            wanted.end.div_ceil(member.across),
                        ]
                        .map(|mcu| mcu.clamp(column, column + count) - column);
                        for row in 0..member.down {
                            if first < end {
                                let part = &blocks[first * step..]
                                    [..(end - 1 - first) * step + member.across];
                                let line = BlockRow::strided(part, member.across, step);
                                let place = ((column + first) * member.across, row);
                                plane.put_blocks(*backend, line, quantisers, place);
                            }
                            blocks = &blocks[member.across..];
                        }
                    }
                    column += count;
                }
            }
            Source::Coefficients(Coefficients(grids)) => {
                for ((plane, grid), component) in
                    self.planes.iter_mut().zip(grids).zip(&frame.components)
                {
                    let lines = grid.blocks.chunks(grid.stride).skip(band * component.down);
                    let wanted = plane.blocks_for(&self.columns);
                    for (row, line) in (0..component.down).zip(lines) {
                        let line = BlockRow::new(&line[wanted.clone()]);
                        plane.put_blocks(*backend, line, &grid.quantisers, (wanted.start, row));
                    }
                }
            }
            Source::Samples(Samples(samples)) => {
                for (plane, samples) in self.planes.iter_mut().zip(samples) {
                    plane.put_samples(samples);
                }
            }
            Source::Failed(error) => return Err(error.clone()),
        }
        self.planes.iter_mut().for_each(Plane::end);
        self.next_band += 1;
        Ok(())
    }

    /// Upsamples the next row and converts its colour.
    fn convert(&mut self, out: &mut [u8]) {
        let (y, Decoder { backend, space, .. }) = (self.next_row, self.decoder);
        match &mut self.planes[..] {
            [grey] => out.copy_from_slice(&grey.row(y)[..out.len()]),
            [luma, blue, red] if space.is_ycc => {
                let Range { start, end } = self.columns;
                let (luma, out) = (&luma.row(y)[start..], &mut out[3 * start..3 * end]);
                match (blue.halved(y, start), red.halved(y, start)) {
                    (Some(blue), Some(red)) => backend.ycc(luma, Chroma::Halved([blue, red]), out),
                    _ => backend.ycc(
                        luma,
                        Chroma::Full([blue, red].map(|it| &it.row(y)[start..])),
                        out,
                    ),
                }
            }
            planes => {
                let channels = planes.len();
                for (channel, plane) in planes.iter_mut().enumerate() {
                    for (pixel, &sample) in out.chunks_exact_mut(channels).zip(plane.row(y)) {
                        pixel[channel] = sample;
                    }
                }
                if space.is_ycc && space.colour == Colour::Cmyk {
                    for [a, b, c, _] in out.as_chunks_mut().0 {
                        [*a, *b, *c] = rgb(*a, *b, *c).map(|light| !light);
                    }
                }
            }
        }
    }
}

impl fmt::Debug for Rows<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rows")
            .field("next_row", &self.next_row)
            .finish_non_exhaustive()
    }
}

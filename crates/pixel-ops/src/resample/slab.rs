//! The lines of a canvas that are normalised at once, and the order of their values.

use super::aligned::Aligned;
use crate::buffer::{Blank, filled};
use crate::kernel::BLOCK;
use crate::orientation::Orientation;
use crate::{Backend, Element, Error, Layout, Levels, View};

/// The most columns of a tile that are written at once. Whole rows of a tile are written in the
/// order of memory, which is much faster than pieces of them.
const TILE_COLUMNS: usize = 512;

/// Patches of more bytes than this would not stay in the cache, and are written past it.
const MOST_CACHED: usize = 16 << 20;

/// Neighbouring lines in upright order, each of three planes.
pub(super) struct Slab<T> {
    layout: Layout,
    orientation: Orientation,
    /// The length of a plane.
    width: usize,
    height: usize,
    /// The lines, and enough after them that any short run or block can be read as a whole one.
    bytes: Vec<u8>,
    /// A patch, or a few rows of a tile, in the order of the output. It has spare bytes too.
    gathered: Aligned<u8>,
    /// Room for one frame of a patch, if the output is spooled.
    frame: Option<Aligned<T>>,
    /// Room for the pixels of a patch, if its channels go last.
    packed: Option<Aligned<u8>>,
}

/// The number that the lines of a band must be a multiple of.
pub(super) fn granule(layout: Layout) -> usize {
    match layout {
        Layout::Tiles { .. } => 1,
        Layout::Patches { patch, merge, .. } => (patch * merge) as usize,
    }
}

impl<T: Element> Slab<T> {
    pub fn new(view: &View, channels_last: bool, orientation: Orientation) -> Result<Self, Error> {
        let (height, gathered) = match view.layout {
            Layout::Tiles { tile } if orientation.transposed => {
                let height = TILE_COLUMNS.min(tile.width as usize);
                (height, height * BLOCK)
            }
            Layout::Tiles { .. } => (1, 0),
            Layout::Patches { patch, .. } => {
                let patch = patch as usize;
                (granule(view.layout), patch * (3 * patch + BLOCK))
            }
        };
        let (frame, packed) = match view.layout {
            Layout::Patches { patch, .. } if channels_last => (
                None,
                Some(Aligned::within_page(3 * (patch as usize).pow(2))?),
            ),
            Layout::Patches { patch, .. } if view.len()? > MOST_CACHED / size_of::<T>() => {
                (Some(Aligned::within_page((patch as usize).pow(2))?), None)
            }
            _ => (None, None),
        };
        let width = orientation.turn(view.canvas).width as usize;
        let spare_lines = if orientation.transposed { BLOCK } else { 0 };
        Ok(Self {
            layout: view.layout,
            orientation,
            width,
            height,
            bytes: filled(0, (height + spare_lines) * 3 * width + BLOCK)?,
            gathered: Aligned::within_page(gathered + BLOCK)?,
            frame,
            packed,
        })
    }

    /// The most lines that it holds.
    pub fn height(&self) -> usize {
        self.height
    }

    pub fn lines_mut(&mut self) -> impl Iterator<Item = &mut [u8]> {
        let lines = self.bytes.chunks_exact_mut(3 * self.width);
        lines.take(self.height)
    }

    /// The place of the `index`th of `count` lines, in the order in which they come.
    pub fn line_mut(&mut self, index: usize, count: usize) -> &mut [u8] {
        let slot = match self.orientation.upside_down {
            true => count - 1 - index,
            false => index,
        };
        &mut self.bytes[slot * 3 * self.width..][..3 * self.width]
    }

    /// Normalises `count` lines into the runs of their [region](super::region).
    pub fn write(
        &mut self,
        count: usize,
        levels: &Levels<T>,
        backend: Backend,
        runs: &mut [Blank<T>],
    ) {
        match self.layout {
            Layout::Tiles { tile } if self.orientation.transposed => {
                self.write_tile_columns(tile.height as usize, count, levels, backend, runs);
            }
            Layout::Tiles { tile } => {
                let tile_width = tile.width as usize;
                for (plane, run) in runs.iter_mut().enumerate() {
                    let (tile, channel) = (plane / 3, plane % 3);
                    let row = &self.bytes[channel * self.width + tile * tile_width..];
                    backend.normalise(&row[..tile_width], &levels.channels[channel], run);
                }
            }
            Layout::Patches {
                patch,
                merge,
                frames,
            } => {
                let shape = [patch, merge, frames].map(|n| n as usize);
                self.write_patches(shape, levels, backend, runs);
            }
        }
    }

    fn write_tile_columns(
        &mut self,
        tile_height: usize,
        count: usize,
        levels: &Levels<T>,
        backend: Backend,
        runs: &mut [Blank<T>],
    ) {
        for (plane, runs) in runs.chunks_exact_mut(tile_height).enumerate() {
            let (tile, channel) = (plane / 3, plane % 3);
            let columns = &self.bytes[channel * self.width + tile * tile_height..];
            for (y, runs) in (0..).step_by(BLOCK).zip(runs.chunks_mut(BLOCK)) {
                let (from, shape) = (&columns[y..], [count, runs.len()]);
                transpose(backend, from, 3 * self.width, shape, &mut self.gathered);
                for (row, run) in self.gathered.chunks_exact(count).zip(runs) {
                    backend.normalise(row, &levels.channels[channel], run);
                }
            }
        }
    }

    fn write_patches(
        &mut self,
        [patch, merge, frames]: [usize; 3],
        levels: &Levels<T>,
        backend: Backend,
        runs: &mut [Blank<T>],
    ) {
        if let Some(mut packed) = self.packed.take() {
            self.for_each_patch(patch, merge, backend, |run, planes| {
                backend.join(planes, &mut packed);
                backend.normalise_packed(&packed, levels, &mut runs[run]);
            });
            self.packed = Some(packed);
        } else if let Some(mut frame) = self.frame.take() {
            backend.spool(runs, |spool| {
                self.for_each_patch(patch, merge, backend, |run, planes| {
                    for (bytes, levels) in planes.into_iter().zip(&levels.channels) {
                        let frame = backend.normalise(bytes, levels, &mut Blank::from(&mut *frame));
                        (0..frames).for_each(|_| spool.push(run, frame));
                    }
                });
            });
            self.frame = Some(frame);
        } else {
            self.for_each_patch(patch, merge, backend, |run, planes| {
                for (bytes, levels) in planes.into_iter().zip(&levels.channels) {
                    let frame = backend.normalise(bytes, levels, &mut runs[run]);
                    (1..frames).for_each(|_| runs[run].push(frame));
                }
            });
        }
    }

    /// Gives `write` the run and the three planes of each patch, in order.
    fn for_each_patch(
        &mut self,
        patch: usize,
        merge: usize,
        backend: Backend,
        mut write: impl FnMut(usize, [&[u8]; 3]),
    ) {
        let (width, area, transposed) = (self.width, patch * patch, self.orientation.transposed);
        let [right, down] = self.orientation.axes([patch, patch * 3 * width]);
        for (square, start) in (0..width).step_by(patch * merge).enumerate() {
            let corners = (0..merge)
                .flat_map(|row| (0..merge).map(move |column| start + row * down + column * right));
            for corner in corners {
                for channel in 0..3 {
                    let plane = &self.bytes[corner + channel * width..];
                    let gathered = &mut self.gathered[channel * area..];
                    match transposed {
                        true => transpose(backend, plane, 3 * width, [patch; 2], gathered),
                        false => backend.gather(plane, 3 * width, patch, gathered),
                    }
                }
                let planes = [0, 1, 2].map(|channel| &self.gathered[channel * area..][..area]);
                write(if transposed { square } else { 0 }, planes);
            }
        }
    }
}

/// Writes `columns` of `len` bytes each, which are `stride` apart, to `out` as packed rows.
fn transpose(
    backend: Backend,
    from: &[u8],
    stride: usize,
    [columns, len]: [usize; 2],
    out: &mut [u8],
) {
    for y in (0..len).step_by(BLOCK) {
        // The last block of a row may spill into the next row, so it goes first.
        for x in (0..columns.div_ceil(BLOCK)).rev().map(|x| x * BLOCK) {
            let (from, out) = (&from[x * stride + y..], &mut out[y * columns + x..]);
            backend.transpose(from, stride, out, columns);
        }
    }
}

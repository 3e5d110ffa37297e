//! From strips of a canvas to their final place in the output.

use std::ops::Range;

use super::canvas::SLACK;
use crate::buffer::{Blank, filled, with_room};
use crate::{Backend, Element, Error, Layout, Levels, View};

/// The part of a view's output that one band of canvas rows is written to.
pub(super) struct Writer<'a, T> {
    /// The rows that are left.
    rows: Range<usize>,
    width: usize,
    order: Order<'a, T>,
}

enum Order<'a, T> {
    Tiles {
        tile_width: usize,
        tile_height: usize,
        first_tile_row: usize,
        /// What is left of each channel of each tile that the band touches.
        planes: Vec<Blank<'a, T>>,
    },
    Patches {
        patch: usize,
        merge: usize,
        frames: usize,
        out: Blank<'a, T>,
        /// The bytes of one patch, and then [`SLACK`].
        gathered: Vec<u8>,
    },
}

/// The `index`th of `count` nearly equal parts of `0..len`.
pub(super) fn share(len: usize, index: usize, count: usize) -> Range<usize> {
    let edge = |index: usize| (len as u64 * index as u64 / count as u64) as usize;
    edge(index)..edge(index + 1)
}

impl<'a, T: Element> Writer<'a, T> {
    /// Divides `out`, which is as long as `view`, among `count` bands. Some may have no row.
    pub fn bands(view: &View, mut out: Blank<'a, T>, count: usize) -> Result<Vec<Self>, Error> {
        let (width, height) = (view.canvas.width as usize, view.canvas.height as usize);
        let mut bands = Vec::with_capacity(count);
        match view.layout {
            Layout::Tiles { tile } => {
                let (tile_width, tile_height) = (tile.width as usize, tile.height as usize);
                let planes_across = 3 * width / tile_width;
                let plane_count = out.len() / (tile_width * tile_height);
                let mut whole = with_room(plane_count)?;
                whole.resize_with(plane_count, || out.split_off(tile_width * tile_height));
                for rows in (0..count).map(|band| share(height, band, count)) {
                    let tile_rows = rows.start / tile_height..rows.end.div_ceil(tile_height);
                    let mut planes = with_room(tile_rows.len() * planes_across)?;
                    for tile_row in tile_rows.clone() {
                        let top = tile_row * tile_height;
                        let shared = rows.end.min(top + tile_height) - rows.start.max(top);
                        let across = &mut whole[tile_row * planes_across..][..planes_across];
                        planes.extend(
                            across
                                .iter_mut()
                                .map(|plane| plane.split_off(shared * tile_width)),
                        );
                    }
                    let order = Order::Tiles {
                        tile_width,
                        tile_height,
                        first_tile_row: tile_rows.start,
                        planes,
                    };
                    bands.push(Self { rows, width, order });
                }
            }
            Layout::Patches {
                patch,
                merge,
                frames,
            } => {
                let [patch, merge, frames] = [patch, merge, frames].map(|n| n as usize);
                let side = patch * merge;
                for squares in (0..count).map(|band| share(height / side, band, count)) {
                    let rows = squares.start * side..squares.end * side;
                    let out = out.split_off(rows.len() * width * 3 * frames);
                    let gathered = filled(0, 3 * patch * patch + SLACK)?;
                    let order = Order::Patches {
                        patch,
                        merge,
                        frames,
                        out,
                        gathered,
                    };
                    bands.push(Self { rows, width, order });
                }
            }
        }
        Ok(bands)
    }

    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// The rows that [`Writer::write`] takes at once.
    pub fn strip_height(&self) -> usize {
        match self.order {
            Order::Tiles { .. } => 1,
            Order::Patches { patch, merge, .. } => patch * merge,
        }
    }

    /// Normalises the band's next strip into place.
    pub fn write(&mut self, strip: &[u8], levels: &Levels<T>, backend: Backend) {
        let (width, row) = (self.width, self.rows.start);
        self.rows.start += self.strip_height();
        match &mut self.order {
            Order::Tiles {
                tile_width,
                tile_height,
                first_tile_row,
                planes,
            } => {
                let across = width / *tile_width;
                let tiles = &mut planes.as_chunks_mut::<3>().0
                    [(row / *tile_height - *first_tile_row) * across..];
                for (column, tile) in tiles[..across].iter_mut().enumerate() {
                    for (channel, plane) in tile.iter_mut().enumerate() {
                        let bytes = &strip[channel * width + column * *tile_width..][..*tile_width];
                        backend.normalise(bytes, &levels.channels[channel], plane);
                    }
                }
            }
            Order::Patches {
                patch,
                merge,
                frames,
                out,
                gathered,
            } => {
                let (patch, merge) = (*patch, *merge);
                let area = patch * patch;
                for corner in patch_corners(width, patch, merge) {
                    for channel in 0..3 {
                        let plane = &strip[corner + channel * width..];
                        gather(plane, 3 * width, patch, &mut gathered[channel * area..]);
                    }
                    for (bytes, levels) in gathered.chunks_exact(area).zip(&levels.channels) {
                        let frame = backend.normalise(bytes, levels, out);
                        for _ in 1..*frames {
                            out.push(frame);
                        }
                    }
                }
            }
        }
    }
}

/// Where in a strip each patch starts, in the order of the output.
fn patch_corners(width: usize, patch: usize, merge: usize) -> impl Iterator<Item = usize> {
    (0..width).step_by(patch * merge).flat_map(move |left| {
        (0..merge).flat_map(move |row| {
            (0..merge).map(move |column| left + (row * 3 * width + column) * patch)
        })
    })
}

/// Copies a square of `side` bytes, whose rows are `stride` apart, to the front of `out`.
fn gather(from: &[u8], stride: usize, side: usize, out: &mut [u8]) {
    for row in 0..side {
        let (from, out) = (&from[row * stride..], &mut out[row * side..]);
        if side <= SLACK {
            // One move instead of a call. The next row overwrites the excess.
            out[..SLACK].copy_from_slice(&from[..SLACK]);
        } else {
            out[..side].copy_from_slice(&from[..side]);
        }
    }
}

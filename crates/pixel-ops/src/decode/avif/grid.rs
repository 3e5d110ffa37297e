//! An image as rows of tiles, each of which is an AV1 stream. Most images are a single tile.

use std::io::{BufRead, Seek};

use super::container::{Extents, File};
use super::planes::Planes;
use super::sequence::Sequence;
use super::{av1, obu};
use crate::decode::Fault;
use crate::{Limits, Size};

/// How far into a stream libavif looks for the sequence header.
const HEADER_WITHIN: u64 = 4096;

/// The shortest side that the standard allows the tiles of a grid.
const SHORTEST_SIDE: u32 = 64;

pub(super) struct Tile {
    pub extents: Extents,
    /// The size, and whether there is only luma, according to the container.
    pub size: Size,
    pub grey: bool,
    /// Which layers of the stream to decode.
    pub operating_point: u8,
    /// Which of those to show, if not the last.
    pub layer: Option<u8>,
}

pub(super) struct Grid {
    /// The last column and the last row of tiles may reach beyond it.
    pub size: Size,
    pub columns: u32,
    /// Row by row. There is at least one.
    pub tiles: Vec<Tile>,
    /// Whether the file calls this a grid, which must then keep the rules for one.
    pub cut_into_tiles: bool,
}

impl Grid {
    pub fn single(tile: Tile) -> Self {
        Self {
            size: tile.size,
            columns: 1,
            tiles: vec![tile],
            cut_into_tiles: false,
        }
    }

    /// Reads the sequence header that all tiles must share, and applies the limits to them.
    pub fn check(
        &self,
        file: &mut File<impl BufRead + Seek>,
        limits: &Limits,
    ) -> Result<Sequence, Fault> {
        // Tiles may share their bytes, so that a small file has much to decode.
        let lens = self.tiles.iter().map(|tile| tile.extents.len());
        limits.check_bytes(lens.fold(0, u64::saturating_add))?;

        let mut sequence_of = |tile: &Tile| {
            let start = file.read(&tile.extents, HEADER_WITHIN)?;
            Sequence::parse(obu::sequence_header(&start)?)
        };
        let (size, sequence) = (self.tiles[0].size, sequence_of(&self.tiles[0])?);
        for tile in &self.tiles[1..] {
            if (tile.size, sequence_of(tile)?) != (size, sequence) {
                return Err(Fault::damaged("its tiles differ in size or in format"));
            }
        }
        limits.check_pixels(self.covered_by(sequence.largest))?;
        if sequence.largest.area() > av1::MOST_PIXELS {
            return Err(Fault::unsupported(format_args!(
                "a frame of {}",
                sequence.largest
            )));
        }

        // Of several layers, one that is smaller than the largest may be the one to show.
        let fits = size.width <= sequence.largest.width && size.height <= sequence.largest.height;
        if size != sequence.largest && !(sequence.layered && fits) {
            return Err(to_be_scaled(sequence.largest, size));
        }
        if self.cut_into_tiles {
            self.check_tiling(size, sequence.chroma.halved())?;
        }
        Ok(sequence)
    }

    /// Decodes the tiles, for which [`check`](Self::check) has given `sequence`, and joins them.
    pub fn decode(
        &self,
        file: &mut File<impl BufRead + Seek>,
        sequence: &Sequence,
    ) -> Result<Planes, Fault> {
        let mut planes = Planes::new(self.size, sequence.chroma)?;
        for (index, tile) in (0..).zip(&self.tiles) {
            let stream = file.read(&tile.extents, u64::MAX)?;
            let packets = obu::essentials(&stream)?;
            let frame = av1::decode(&packets, sequence.largest, tile.operating_point, tile.layer)?;
            let size = Size::new(frame.width(), frame.height());
            if size != tile.size {
                return Err(to_be_scaled(size, tile.size));
            }
            let (column, row) = (index % self.columns, index / self.columns);
            planes.paste(&frame, column * tile.size.width, row * tile.size.height);
        }
        Ok(planes)
    }

    /// The size of all tiles together, if each is of size `tile`.
    fn covered_by(&self, tile: Size) -> Size {
        let rows = self.tiles.len() as u32 / self.columns;
        Size::new(tile.width * self.columns, tile.height * rows)
    }

    fn check_tiling(&self, tile: Size, halved: [bool; 2]) -> Result<(), Fault> {
        let covered = self.covered_by(tile);
        let is_tiled = |side: u32, tile: u32, covered: u32, halved: bool| {
            let whole_chroma = !halved || (side | tile) & 1 == 0;
            tile >= SHORTEST_SIDE && (covered - tile + 1..=covered).contains(&side) && whole_chroma
        };
        match is_tiled(self.size.width, tile.width, covered.width, halved[0])
            && is_tiled(self.size.height, tile.height, covered.height, halved[1])
        {
            true => Ok(()),
            false => Err(Fault::damaged(format_args!(
                "{} tiles of {tile} make no valid grid of {}",
                self.tiles.len(),
                self.size
            ))),
        }
    }
}

/// libavif resamples such a frame, with a choice of filters that depends on the processor.
fn to_be_scaled(coded: Size, shown: Size) -> Fault {
    Fault::unsupported(format_args!("a frame of {coded} to be scaled to {shown}"))
}

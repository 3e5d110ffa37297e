//! The boxes that describe one item or one track.

use super::Extents;
use super::boxes::{Children, Kind};
use crate::Size;
use crate::decode::Fault;
use crate::decode::avif::grid::Tile;
use crate::decode::avif::sequence::Signal;

/// Those that libavif knows. Pillow applies neither the crop of `clap` nor the stretch of `pasp`.
pub(super) const KNOWN: [&Kind; 13] = [
    b"a1lx", b"a1op", b"auxC", b"av1C", b"clap", b"clli", b"colr", b"imir", b"irot", b"ispe",
    b"lsel", b"pasp", b"pixi",
];

const ALPHA_NAMES: [&[u8]; 2] = [
    b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha",
    b"urn:mpeg:hevc:2015:auxid:1",
];

pub(super) struct Properties<'a>(pub Children<'a>);

impl Properties<'_> {
    pub fn size(&self) -> Result<Size, Fault> {
        let mut ispe = self.0.require(b"ispe")?;
        ispe.version(0)?;
        Ok(Size::new(ispe.number(4)?, ispe.number(4)?))
    }

    /// The AV1 stream in `extents`, which these properties describe.
    pub fn tile(&self, extents: Extents, size: Size) -> Result<Tile, Fault> {
        const MONOCHROME: u32 = 0x10;
        const ANY_LAYER: u32 = 0xffff;
        let operating_point = self.number(b"a1op", 1)?.unwrap_or(0);
        let layer = self.number(b"lsel", 2)?.filter(|&layer| layer != ANY_LAYER);
        if operating_point > 31 || layer > Some(3) {
            return Err(Fault::damaged("it selects a layer that AV1 cannot have"));
        }
        Ok(Tile {
            extents,
            size,
            grey: self.0.require(b"av1C")?.number(3)? & MONOCHROME != 0,
            operating_point: operating_point as u8,
            layer: layer.map(|layer| layer as u8),
        })
    }

    /// Whether the box of `kind`, if there is one, says that an auxiliary image is opacity.
    pub fn is_opacity(&self, kind: &'static Kind) -> Result<Option<bool>, Fault> {
        let Some(mut body) = self.0.find(kind) else {
            return Ok(None);
        };
        body.version(0)?;
        Ok(Some(ALPHA_NAMES.contains(&body.text()?)))
    }

    /// A `colr` box may hold an ICC profile instead, which Pillow does not apply.
    pub fn signal(&self) -> Result<Option<Signal>, Fault> {
        let mut boxes = self.0.all(b"colr");
        let Some(mut colr) = boxes.find(|colr| colr.rest.starts_with(b"nclx")) else {
            return Ok(None);
        };
        colr.take(4)?;
        let (primaries, _transfer) = (colr.number(2)?, colr.take(2)?);
        Ok(Some(Signal {
            primaries,
            matrix: colr.number(2)?,
            full_range: colr.number(1)? & 0x80 != 0,
        }))
    }

    /// The EXIF orientation that does what `irot` and then `imir` do, whatever their order here.
    pub fn orientation_code(&self) -> Result<u32, Fault> {
        let quarter_turns = self.number(b"irot", 1)?.unwrap_or(0) & 3;
        let codes = match self.number(b"imir", 1)?.map(|axis| axis & 1) {
            None => [1, 8, 3, 6],
            Some(0) => [4, 5, 2, 7],
            Some(_) => [2, 7, 4, 5],
        };
        Ok(codes[quarter_turns as usize])
    }

    /// The first field of the box of `kind`.
    fn number(&self, kind: &'static Kind, len: usize) -> Result<Option<u32>, Fault> {
        let body = self.0.find(kind);
        body.map(|mut body| body.number(len)).transpose()
    }
}

//! The `moov` box of an animation, as far as it leads to the first frame.

use std::io::{BufRead, Seek};

use super::boxes::{Body, Children};
use super::items::Items;
use super::properties::Properties;
use super::{Contents, Extents, Reader};
use crate::Size;
use crate::decode::Fault;
use crate::decode::avif::grid::Grid;

/// The fields of a visual sample entry that come before its boxes.
const ENTRY_FIELDS: usize = 78;

/// A track of AV1 frames.
struct Track<'a> {
    id: u32,
    size: Size,
    auxiliary_of: Option<u32>,
    premultiplied_by: Option<u32>,
    properties: Properties<'a>,
    tables: Children<'a>,
    meta: Option<Body<'a>>,
}

pub(super) fn first_frame(
    moov: Body,
    reader: &mut Reader<impl BufRead + Seek>,
) -> Result<Contents, Fault> {
    let mut tracks = Vec::new();
    for trak in moov.children()?.all(b"trak") {
        tracks.extend(Track::parse(trak.children()?)?);
    }
    let colour = tracks.iter().find(|track| track.auxiliary_of.is_none());
    let colour = colour.ok_or_else(|| Fault::damaged("it has no AV1 track"))?;
    let mut opacity = None;
    for track in &tracks {
        if track.auxiliary_of == Some(colour.id)
            && track.properties.is_opacity(b"auxi")? != Some(false)
        {
            opacity = opacity.or(Some(track));
        }
    }

    let items = colour.meta.map(Items::parse).transpose()?;
    let code = colour.properties.orientation_code()?;
    let first_frame = |track: &Track| track.first_frame(reader.file.len);
    Ok(Contents {
        colour: first_frame(colour)?,
        opacity: opacity.map(first_frame).transpose()?,
        premultiplied: opacity.is_some_and(|track| colour.premultiplied_by == Some(track.id)),
        signal: colour.properties.signal()?,
        orientation: reader.orientation(code, items.unwrap_or_default().list.iter())?,
    })
}

impl<'a> Track<'a> {
    /// Gives nothing for a track of another kind, such as sound.
    fn parse(trak: Children<'a>) -> Result<Option<Self>, Fault> {
        let tables = trak.within(b"mdia")?.within(b"minf")?.within(b"stbl")?;
        let Some(mut stsd) = tables.find(b"stsd") else {
            return Ok(None);
        };
        stsd.version(1)?;
        let entries = (0..stsd.number(4)?).map(|_| stsd.child());
        let entries = Children(entries.collect::<Result<_, _>>()?);
        let Some(mut entry) = entries.find(b"av01") else {
            return Ok(None);
        };
        entry.take(ENTRY_FIELDS)?;

        let mut tkhd = trak.require(b"tkhd")?;
        let time_len = if tkhd.version(1)?.0 == 0 { 4 } else { 8 };
        tkhd.take(2 * time_len)?;
        let id = tkhd.number(4)?;
        // The duration, and among other things a matrix, which libavif does not apply.
        tkhd.take(time_len + 56)?;
        let size = Size::new(tkhd.number(4)? >> 16, tkhd.number(4)? >> 16);

        let references = trak.within(b"tref")?;
        let target = |kind| references.find(kind).map(|mut body| body.number(4));
        Ok(Some(Self {
            id,
            size,
            auxiliary_of: target(b"auxl").transpose()?,
            premultiplied_by: target(b"prem").transpose()?,
            properties: Properties(entry.children()?),
            tables,
            meta: trak.find(b"meta"),
        }))
    }

    /// Pillow opens no animation of which any frame is missing, so all of them are located.
    fn first_frame(&self, file_len: u64) -> Result<Grid, Fault> {
        let (mut offsets, offset_len) = match self.tables.find(b"co64") {
            Some(co64) => (co64, 8),
            None => (self.tables.require(b"stco")?, 4),
        };
        let (mut runs, mut lens) = (self.tables.require(b"stsc")?, self.tables.require(b"stsz")?);
        for table in [&mut offsets, &mut runs, &mut lens] {
            table.version(0)?;
        }
        let (common_len, _count) = (lens.wide(4)?, lens.take(4)?);
        let mut runs_left = runs.number(4)?;

        // Frames lie one after another in chunks, and a run of chunks has the same number in each.
        let (mut first, mut frames) = (None, 0);
        for chunk in 1..=offsets.number(4)? {
            while runs_left > 0 && { runs }.number(4)? <= chunk {
                (_, frames, _) = (runs.take(4)?, runs.wide(4)?, runs.take(4)?);
                runs_left -= 1;
            }
            let mut at = offsets.wide(offset_len)?;
            let (steps, frames_a_step) = match common_len {
                0 => (frames, 1),
                _ => (frames.min(1), frames),
            };
            for _ in 0..steps {
                let len = match common_len {
                    0 => lens.wide(4)?,
                    len => len,
                };
                first.get_or_insert(at..at.saturating_add(len));
                at = at.saturating_add(len * frames_a_step);
            }
            if at > file_len {
                return Err(Fault::Truncated);
            }
        }
        let first = first.ok_or_else(|| Fault::damaged("its track has no frame"))?;
        let tile = self.properties.tile(Extents::one(first), self.size)?;
        Ok(Grid::single(tile))
    }
}

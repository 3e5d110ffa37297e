//! The HEIF container, which holds a still image as items and an animation as tracks.

mod boxes;
mod file;
mod items;
mod primary;
mod properties;
mod tracks;

use std::io::{BufRead, Seek};

use self::boxes::{Body, Kind, missing};
pub(super) use self::file::{Extents, File};
use self::items::{Item, Items};
use super::grid::Grid;
use super::sequence::Signal;
use crate::Limits;
use crate::decode::{Fault, metadata};
use crate::orientation::Orientation;

/// What the container says about the image.
pub(super) struct Contents {
    pub colour: Grid,
    pub opacity: Option<Grid>,
    /// Whether the colour has been multiplied by the opacity.
    pub premultiplied: bool,
    /// It overrides that of the AV1 stream.
    pub signal: Option<Signal>,
    pub orientation: Orientation,
}

impl Contents {
    pub fn read(file: &mut File<impl BufRead + Seek>, limits: &Limits) -> Result<Self, Fault> {
        let mut reader = Reader {
            file,
            limits,
            bytes_read: 0,
        };
        let (kind, bytes, at) = reader.index()?;
        let body = Body::new(kind, &bytes, at);
        match &kind {
            b"moov" => tracks::first_frame(body, &mut reader),
            _ => primary::image(&Items::parse(body)?, &mut reader),
        }
    }
}

/// Reads metadata, within the limit on all of it together.
struct Reader<'a, R> {
    file: &'a mut File<R>,
    limits: &'a Limits,
    bytes_read: u64,
}

impl<R: BufRead + Seek> Reader<'_, R> {
    fn read(&mut self, extents: &Extents) -> Result<Vec<u8>, Fault> {
        self.bytes_read = self.bytes_read.saturating_add(extents.len());
        self.limits.check_metadata(self.bytes_read)?;
        self.file.read(extents, u64::MAX)
    }

    /// The kind and the body of the top-level box at `at`, which then moves past it.
    fn next_box(&mut self, at: &mut u64) -> Result<(Kind, Extents), Fault> {
        const LONGEST_HEADER: u64 = 16;
        let mut bytes = self
            .file
            .read(&Extents::one(*at..self.file.len), LONGEST_HEADER)?;
        // A header that is cut short then announces a body beyond the end.
        bytes.resize(LONGEST_HEADER as usize, u8::MAX);
        let mut header = Body::new(*b"file", &bytes, *at);
        let (kind, len) = header.child_header()?;
        let start = header.range().start;
        *at = len.map_or(self.file.len, |len| start.saturating_add(len));
        match start.max(*at) > self.file.len {
            true => Err(Fault::Truncated),
            false => Ok((kind, Extents::one(start..*at))),
        }
    }

    /// The box that describes the image, `meta` or `moov`: its kind, its body and where that is.
    ///
    /// libavif reads on until it has seen the boxes that the brands promise. It then prefers tracks
    /// to items, unless the major brand is that of a still image.
    fn index(&mut self) -> Result<(Kind, Vec<u8>, u64), Fault> {
        let mut at = 0;
        let (_, ftyp) = self.next_box(&mut at)?;
        let ftyp = self.read(&ftyp)?;
        let mut ftyp = Body::new(*b"ftyp", &ftyp, 0);
        let (major, _minor_version) = (ftyp.four_letters()?, ftyp.take(4)?);
        let has = |brand: &Kind| major == *brand || ftyp.rest.as_chunks().0.contains(brand);
        let (still, animated) = (has(b"avif"), has(b"avis"));

        let (mut meta, mut moov) = (None, None);
        while still && meta.is_none() || animated && moov.is_none() {
            match self.next_box(&mut at)? {
                (kind, body) if &kind == b"meta" => meta = Some(body),
                (kind, body) if &kind == b"moov" => moov = Some(body),
                _ => {}
            }
        }
        let (kind, body) = match moov {
            Some(moov) if &major != b"avif" => (*b"moov", moov),
            _ => (*b"meta", meta.ok_or_else(|| missing(b"meta"))?),
        };
        Ok((kind, self.read(&body)?, body.0[0].start))
    }

    /// The orientation of an image that `items` describe and whose properties amount to `code`.
    ///
    /// Pillow writes that code over the one in EXIF. Only where there is neither a turn nor such a
    /// tag does `exif_transpose` go on to XMP.
    fn orientation<'a>(
        &mut self,
        code: u32,
        items: impl Iterator<Item = &'a Item<'a>> + Clone,
    ) -> Result<Orientation, Fault> {
        let mut last = |wanted: fn(&Item) -> bool| {
            let items = items.clone().filter(|item| item.extents.len() > 0);
            let item = items.filter(|item| wanted(item)).last();
            item.map_or(Ok(Vec::new()), |item| self.read(&item.extents))
        };
        let exif = last(|item| &item.kind == b"Exif")?;
        let xmp = last(|item| item.content_type == b"application/rdf+xml")?;
        // The first four bytes give the length of the prefix, which is recognised without them.
        let tagged = exif.get(4..).and_then(metadata::exif_code).is_some();
        Ok(match code != 1 || tagged {
            true => Orientation::from_code(code),
            false => metadata::orientation(None, Some(&xmp)),
        })
    }
}

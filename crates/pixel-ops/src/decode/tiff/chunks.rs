//! Where the strips or tiles of a page are. Either is called a chunk.

use std::io::{Read, Seek};
use std::ops::Range;

use super::directory::{Directory, Tag};
use super::layout::Layout;
use crate::buffer::with_room;
use crate::decode::Fault;
use crate::{Limits, Size};

pub(super) struct Chunks {
    /// The size of each. The last of a row or a column may stick out of the image.
    pub size: Size,
    /// The bytes of a row of one, uncompressed.
    pub stride: usize,
    /// Left to right, then top to bottom, then plane by plane. Each lies within the file.
    ranges: Vec<Range<usize>>,
    in_a_plane: usize,
}

impl Chunks {
    pub fn read(
        tags: &mut Directory<impl Read + Seek>,
        image: Size,
        layout: &Layout,
        is_compressed: bool,
        limits: &Limits,
    ) -> Result<Self, Fault> {
        let (size, offsets, lengths) = match [Tag::StripOffsets, Tag::TileWidth]
            .map(|tag| tags.count(tag) > 0)
        {
            [false, true] => {
                let tile = Size::new(tags.side(Tag::TileWidth)?, tags.side(Tag::TileLength)?);
                // Tiles are decoded whole, however far they stick out of the image.
                let (width, height) = (tile.width.max(image.width), tile.height.max(image.height));
                limits.check_pixels(Size::new(width, height))?;
                (tile, Tag::TileOffsets, Tag::TileByteCounts)
            }
            // Pillow would take these for strips, and libtiff, which it decompresses with, for tiles.
            [true, true] if is_compressed => {
                return Err(Fault::damaged("it has both strips and tiles"));
            }
            _ => {
                let rows = match tags.count(Tag::RowsPerStrip) {
                    0 => image.height,
                    _ => tags.side(Tag::RowsPerStrip)?,
                };
                let strip = Size::new(image.width, rows);
                (strip, Tag::StripOffsets, Tag::StripByteCounts)
            }
        };
        let (planes, samples) = layout.planes();
        let stride = (u64::from(size.width) * samples as u64 * u64::from(layout.bits)).div_ceil(8);
        let across = u64::from(image.width.div_ceil(size.width));
        let in_a_plane = across * u64::from(image.height.div_ceil(size.height));
        let count = in_a_plane.saturating_mul(planes as u64);

        let offsets = one_for_each(tags, offsets, count)?;
        // As in Pillow, only compressed chunks need lengths, and a lone one can do without.
        let lengths = match is_compressed && (count > 1 || tags.count(lengths) > 0) {
            true => one_for_each(tags, lengths, count)?,
            false => Vec::new(),
        };
        let mut ranges = with_room(offsets.len())?;
        // Chunks may share their data, but the work must not grow with the square of the file.
        let mut allowance = tags.file_len;
        for (index, &start) in offsets.iter().enumerate() {
            let top = index as u64 % in_a_plane / across * u64::from(size.height);
            let rows = (u64::from(image.height) - top).min(size.height.into());
            let plain_len = stride.saturating_mul(rows);
            let len = match lengths.get(index) {
                _ if !is_compressed => plain_len,
                None | Some(0) if count == 1 => tags.file_len.saturating_sub(start),
                len => len.copied().unwrap_or(0),
            };
            if len == 0 && start < tags.file_len {
                return Err(Fault::damaged("it has an empty strip or tile"));
            } else if len == 0 || start.saturating_add(len) > tags.file_len {
                return Err(Fault::Truncated);
            }
            allowance = (allowance.saturating_add(plain_len).checked_sub(len))
                .ok_or_else(|| Fault::damaged("its strips or tiles overlap"))?;
            ranges.push(start as usize..(start + len) as usize);
        }
        Ok(Self {
            size,
            stride: stride as usize,
            ranges,
            in_a_plane: in_a_plane as usize,
        })
    }

    /// Where a chunk is in the file.
    pub fn range(&self, plane: usize, index: usize) -> Range<usize> {
        self.ranges[plane * self.in_a_plane + index].clone()
    }
}

fn one_for_each(
    tags: &mut Directory<impl Read + Seek>,
    tag: Tag,
    chunks: u64,
) -> Result<Vec<u64>, Fault> {
    match tags.count(tag) {
        0 => Err(tag.missing()),
        count if count == chunks => tags.numbers(tag, count),
        count => Err(Fault::damaged(format_args!(
            "its {tag:?} tag has {count} values instead of {chunks}"
        ))),
    }
}

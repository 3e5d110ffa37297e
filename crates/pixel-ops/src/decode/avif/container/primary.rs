//! Finding a still image among the items: the primary one, its tiles and its opacity.

use std::collections::{HashMap, HashSet};
use std::io::{BufRead, Seek};

use super::boxes::{Body, missing};
use super::items::{Item, Items};
use super::{Contents, Reader};
use crate::Size;
use crate::decode::Fault;
use crate::decode::avif::grid::{Grid, Tile};
use crate::decode::fault::check_size;

pub(super) fn image(
    items: &Items,
    reader: &mut Reader<impl BufRead + Seek>,
) -> Result<Contents, Fault> {
    let primary = items.get(items.primary.ok_or_else(|| missing(b"pitm"))?)?;
    let colour = grid(items, primary, reader)?;
    let properties = items.properties(primary);
    let code = properties.orientation_code()?;

    let opacities = opacities(items)?;
    let own = opacities.get(&primary.id);
    let opacity = match own {
        Some(item) if ![1, code].contains(&items.properties(item).orientation_code()?) => {
            return Err(Fault::unsupported("alpha with an orientation of its own"));
        }
        Some(item) => Some(grid(items, item, reader)?),
        None if &primary.kind == b"grid" => {
            // Each tile may have its own instead, which counts if all of them do.
            let each = primary.derived_from.iter().map(|id| opacities.get(id));
            match each.collect::<Option<Vec<_>>>() {
                Some(each) => {
                    let tiles = each.into_iter().map(|item| tile(items, item));
                    let tiles = tiles.collect::<Result<_, _>>()?;
                    Some(Grid { tiles, ..colour })
                }
                None => None,
            }
        }
        None => None,
    };

    let descriptions = items.list.iter();
    let descriptions = descriptions.filter(|item| item.describes == Some(primary.id));
    Ok(Contents {
        colour,
        opacity,
        premultiplied: own.is_some_and(|item| primary.premultiplied_by == Some(item.id)),
        signal: properties.signal()?,
        orientation: reader.orientation(code, descriptions)?,
    })
}

/// The item that holds the opacity of each id. libavif passes over those that it cannot read.
fn opacities<'a>(items: &'a Items) -> Result<HashMap<u32, &'a Item<'a>>, Fault> {
    let mut found = HashMap::new();
    for item in &items.list {
        if let Some(id) = item.auxiliary_of
            && matches!(&item.kind, b"av01" | b"grid")
            && item.extents.len() > 0
            && items.unknown_essential(item).is_none()
            && items.properties(item).is_opacity(b"auxC")? == Some(true)
        {
            found.entry(id).or_insert(item);
        }
    }
    Ok(found)
}

fn grid(
    items: &Items,
    item: &Item,
    reader: &mut Reader<impl BufRead + Seek>,
) -> Result<Grid, Fault> {
    if &item.kind != b"grid" {
        return tile(items, item).map(Grid::single);
    }
    let size = size(items, item)?;
    let bytes = reader.read(&item.extents)?;
    let mut body = Body::new(item.kind, &bytes, 0);
    // The last two bytes of what would be the flags are the counts.
    let [_, flags, last_row, last_column] = body.version(0)?.1.to_be_bytes();
    let (rows, columns) = (u32::from(last_row) + 1, u32::from(last_column) + 1);
    let len = if flags & 1 == 0 { 2 } else { 4 };
    check_size(size, Size::new(body.number(len)?, body.number(len)?))?;

    let ids = &item.derived_from;
    if ids.len() != (rows * columns) as usize || HashSet::<_>::from_iter(ids).len() != ids.len() {
        return Err(Fault::damaged(format_args!(
            "its grid does not have {columns}x{rows} different tiles"
        )));
    }
    let tiles = ids.iter().map(|&id| tile(items, items.get(id)?));
    Ok(Grid {
        size,
        columns,
        tiles: tiles.collect::<Result<_, _>>()?,
        cut_into_tiles: true,
    })
}

fn tile(items: &Items, item: &Item) -> Result<Tile, Fault> {
    if &item.kind != b"av01" {
        let kind = item.kind.escape_ascii();
        return Err(Fault::unsupported(format_args!("an image of type {kind}")));
    }
    let properties = items.properties(item);
    properties.tile(item.extents.clone(), size(items, item)?)
}

/// The size of an item, provided that nothing unknown changes its meaning.
fn size(items: &Items, item: &Item) -> Result<Size, Fault> {
    match items.unknown_essential(item) {
        Some(kind) => Err(Fault::unsupported(format_args!(
            "the essential property {}",
            kind.escape_ascii()
        ))),
        None => items.properties(item).size(),
    }
}

//! The `meta` box, whose tables each say one thing about every item.

use std::collections::HashMap;
use std::ops::Range;

use super::Extents;
use super::boxes::{Body, Children, Kind};
use super::properties::{self, Properties};
use crate::decode::Fault;

/// An item takes far more memory here than in the file. The largest grid with alpha has 2^17.
const MOST_ITEMS: usize = 1 << 18;

/// An image, a tile or a piece of metadata.
#[derive(Default)]
pub(super) struct Item<'a> {
    pub id: u32,
    pub kind: Kind,
    pub content_type: &'a [u8],
    pub extents: Extents,
    /// Indices into the properties of all items, each with whether a reader must understand it.
    associations: Vec<(u16, bool)>,
    /// The tiles, if this is a grid.
    pub derived_from: Vec<u32>,
    pub auxiliary_of: Option<u32>,
    pub describes: Option<u32>,
    pub premultiplied_by: Option<u32>,
}

#[derive(Default)]
pub(super) struct Items<'a> {
    /// In the order in which the file first names them, which decides between rivals.
    pub list: Vec<Item<'a>>,
    places: HashMap<u32, usize>,
    properties: Vec<Body<'a>>,
    pub primary: Option<u32>,
}

impl<'a> Items<'a> {
    pub fn parse(mut meta: Body<'a>) -> Result<Self, Fault> {
        meta.version(0)?;
        let tables = meta.children()?;
        let idat = tables.find(b"idat").map(|idat| idat.range());
        let mut items = Self::default();
        for mut table in tables.0 {
            match &table.kind {
                b"pitm" => {
                    let (version, _) = table.version(1)?;
                    items.primary = Some(table.number(id_len(version > 0))?);
                }
                b"iinf" => items.read_kinds(table)?,
                b"iloc" => items.read_locations(table, idat.clone())?,
                b"iref" => items.read_references(table)?,
                b"iprp" => items.read_properties(table.children()?)?,
                _ => {}
            }
        }
        Ok(items)
    }

    pub fn get(&self, id: u32) -> Result<&Item<'a>, Fault> {
        let item = self.places.get(&id).map(|&place| &self.list[place]);
        item.ok_or_else(|| Fault::damaged(format_args!("it lacks item {id}")))
    }

    pub fn properties(&self, item: &Item) -> Properties<'a> {
        let associations = item.associations.iter();
        let bodies = associations.map(|&(index, _)| self.properties[usize::from(index)]);
        Properties(Children(bodies.collect()))
    }

    /// A property without which the item cannot be shown, and which libavif does not know.
    pub fn unknown_essential(&self, item: &Item) -> Option<Kind> {
        let essential = item.associations.iter().filter(|(_, essential)| *essential);
        essential
            .map(|&(index, _)| self.properties[usize::from(index)].kind)
            .find(|kind| !properties::KNOWN.contains(&kind))
    }

    fn entry(&mut self, id: u32) -> Result<&mut Item<'a>, Fault> {
        let place = *self.places.entry(id).or_insert(self.list.len());
        if place == MOST_ITEMS {
            return Err(Fault::unsupported(format_args!("over {MOST_ITEMS} items")));
        }
        if place == self.list.len() {
            self.list.push(Item {
                id,
                ..Item::default()
            });
        }
        Ok(&mut self.list[place])
    }

    fn read_kinds(&mut self, mut iinf: Body<'a>) -> Result<(), Fault> {
        let (version, _) = iinf.version(1)?;
        for _ in 0..iinf.number(id_len(version > 0))? {
            let mut infe = iinf.child()?;
            let (version, _) = infe.version(3)?;
            if &infe.kind != b"infe" || version < 2 {
                return Err(iinf.damaged("has an entry that gives no type"));
            }
            let item = self.entry(infe.number(id_len(version > 2))?)?;
            let _protection = infe.take(2)?;
            item.kind = infe.four_letters()?;
            if &item.kind == b"mime" {
                let _name = infe.text()?;
                item.content_type = infe.text()?;
            }
        }
        Ok(())
    }

    fn read_locations(&mut self, mut iloc: Body, idat: Option<Range<u64>>) -> Result<(), Fault> {
        let (version, _) = iloc.version(2)?;
        let nibbles = iloc.number(2)? as usize & if version == 0 { 0xfff0 } else { 0xffff };
        let lens = [12, 8, 4, 0].map(|shift| nibbles >> shift & 15);
        if lens.iter().any(|len| ![0, 4, 8].contains(len)) {
            return Err(iloc.damaged("has fields of a forbidden length"));
        }
        let [offset_len, length_len, base_len, index_len] = lens;
        if length_len == 0 {
            return Err(Fault::unsupported("items of unstated length"));
        }
        for _ in 0..iloc.number(id_len(version > 1))? {
            let item = self.entry(iloc.number(id_len(version > 1))?)?;
            if !item.extents.0.is_empty() {
                return Err(iloc.damaged("lists an item twice"));
            }
            let within = match iloc.number(if version == 0 { 0 } else { 2 })? {
                0 => 0..u64::MAX,
                1 => idat.clone().unwrap_or_default(),
                _ => return Err(Fault::unsupported("items that are stored in other items")),
            };
            let _data_reference = iloc.take(2)?;
            let base = within.start.saturating_add(iloc.wide(base_len)?);
            for _ in 0..iloc.number(2)? {
                iloc.take(index_len)?;
                let start = base.saturating_add(iloc.wide(offset_len)?);
                let end = start.saturating_add(iloc.wide(length_len)?);
                if end > within.end {
                    return Err(iloc.damaged("points outside the idat box"));
                }
                item.extents.0.push(start..end);
            }
        }
        Ok(())
    }

    fn read_references(&mut self, mut iref: Body) -> Result<(), Fault> {
        let len = id_len(iref.version(1)?.0 > 0);
        for mut reference in iref.children()?.0 {
            let item = self.entry(reference.number(len)?)?;
            for _ in 0..reference.number(2)? {
                let target = reference.number(len)?;
                match &reference.kind {
                    b"dimg" => item.derived_from.push(target),
                    b"auxl" => item.auxiliary_of = Some(target),
                    b"cdsc" => item.describes = Some(target),
                    b"prem" => item.premultiplied_by = Some(target),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn read_properties(&mut self, iprp: Children<'a>) -> Result<(), Fault> {
        self.properties.extend(iprp.within(b"ipco")?.0);
        let count = self.properties.len();
        for mut ipma in iprp.all(b"ipma") {
            let (version, flags) = ipma.version(1)?;
            let len = 1 + (flags & 1) as usize;
            let essential = 1 << (8 * len - 1);
            for _ in 0..ipma.number(4)? {
                let item = self.entry(ipma.number(id_len(version > 0))?)?;
                if !item.associations.is_empty() {
                    return Err(ipma.damaged("lists an item twice"));
                }
                for _ in 0..ipma.number(1)? {
                    let field = ipma.number(len)? as u16;
                    // Properties are counted from 1, and 0 stands for none.
                    match (field & !essential).checked_sub(1) {
                        Some(index) if usize::from(index) >= count => {
                            return Err(ipma.damaged("names a property that does not exist"));
                        }
                        Some(index) => item.associations.push((index, field & essential != 0)),
                        None => {}
                    }
                }
            }
        }
        Ok(())
    }
}

/// The bytes of an item's id or of a count of items, which newer versions of each box widen.
fn id_len(wide: bool) -> usize {
    if wide { 4 } else { 2 }
}

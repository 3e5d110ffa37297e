//! Where the images or videos of a batch lie in one tensor.

use std::{fmt, ops::Range, sync::Arc};

use pixel_ops::{Layout, Size, View};

use super::{Row, item::Item};
use crate::{
    PixelType,
    error::{Error, Result},
    family::{PatchForm, Stacking},
    model::Modality,
    recipe::{cells, values},
};

/// Counts are `u64` and saturate, so that an absurd plan can be measured and then refused.
#[derive(Clone, Debug)]
pub(crate) struct Stack {
    /// That of the first image, or else of the first video. The others have one that gives the same kind of tensor.
    pub modality: Arc<Modality>,
    pub pixel_type: PixelType,
    shape: Vec<u64>,
    /// The place of each piece of each item in a [lane](Self::lanes). What is in none is padding.
    places: Vec<Range<u64>>,
}

impl Stack {
    /// `None` if the rows have no item for this tensor.
    pub fn new(tensor: &str, rows: &[Row], packed: bool) -> Result<Option<Self>> {
        let all = || rows.iter().flat_map(|row| row.items_in(tensor));
        let Some(first) = all().min_by_key(|item| item.modality.kind.type_id()) else {
            return Ok(None);
        };
        let form = Form::of(first);
        if let Some(other) = all().find(|item| Form::of(item) != form) {
            let problem = format!(
                "and {} do not make one tensor: the settings give them {} and {form}",
                first.source.name(),
                Form::of(other)
            );
            return Err(Error::request(other.source.name(), problem));
        }
        let (stacking, frames) = (first.modality.vision.stacking, first.recipe.repeats());
        if stacking == Stacking::ByEqualItem
            && let Some(other) = all().find(|item| item.recipe.repeats() != frames)
        {
            let problem = format!(
                "and {} do not make one tensor: they have {} and {frames} frames; give both the same num_frames",
                first.source.name(),
                other.recipe.repeats()
            );
            return Err(Error::request(other.source.name(), problem));
        }
        let groups = groups(stacking, rows, tensor, packed);
        let rooms = all().map(|item| item.recipe.room);
        let shape = form.shape(stacking, &groups, rooms.fold(0, u64::max));
        let mut stack = Self {
            modality: first.modality.clone(),
            pixel_type: form.pixel_type,
            shape,
            places: Vec::new(),
        };
        stack.place(&groups);
        Ok(Some(stack))
    }

    /// Gives each group an equal share of the tensor, in which its pieces follow one another.
    fn place(&mut self, groups: &[Vec<View>]) {
        let len = self.shape.iter().copied().fold(1, u64::saturating_mul);
        let (share, lanes) = (len / groups.len() as u64, self.lanes() as u64);
        for (group, number) in groups.iter().zip(0..) {
            let mut at = share.saturating_mul(number);
            for view in group {
                let end = at.saturating_add(match self.modality.vision.stacking {
                    Stacking::TopLeft => share,
                    _ => values(view) / lanes,
                });
                self.places.push(at..end);
                at = end;
            }
        }
    }

    pub fn shape(&self) -> Vec<usize> {
        let side = |&side: &u64| side.try_into().unwrap_or(usize::MAX);
        self.shape.iter().map(side).collect()
    }

    /// The number of equal parts of the tensor, in each of which every piece has the same place.
    /// There is one, unless the pieces lie side by side.
    pub fn lanes(&self) -> usize {
        match self.modality.vision.stacking {
            Stacking::SideBySide => (self.shape[1] * self.shape[2]) as usize,
            _ => 1,
        }
    }

    pub fn places(&self) -> impl Iterator<Item = Range<usize>> {
        self.places
            .iter()
            .map(|place| place.start as usize..place.end as usize)
    }
}

/// The pieces of each entry on the tensor's first axis, or of the whole if that axis is the cells'.
fn groups(stacking: Stacking, rows: &[Row], tensor: &str, packed: bool) -> Vec<Vec<View>> {
    let pieces = |item: &Item| Vec::from_iter(item.recipe.pieces().map(|(view, _)| view));
    let of_row = |row: &Row| Vec::from_iter(row.items_in(tensor).flat_map(pieces));
    let items = rows.iter().flat_map(|row| row.items_in(tensor));
    match stacking {
        Stacking::ByImage | Stacking::ByEqualItem | Stacking::TopLeft => {
            items.map(pieces).collect()
        }
        Stacking::ByPiece => items.flat_map(pieces).map(|view| vec![view]).collect(),
        Stacking::ByRow if !packed => rows.iter().map(of_row).collect(),
        _ => vec![items.flat_map(pieces).collect()],
    }
}

/// What the items of a stack must have in common, whatever settings their requests gave.
#[derive(PartialEq)]
struct Form {
    /// The shape of a tile or a patch.
    cell: Vec<u64>,
    pixel_type: PixelType,
    companion: Option<&'static str>,
}

impl Form {
    fn of(item: &Item) -> Self {
        let vision = &item.modality.vision;
        let cell = match (item.recipe.main().view.layout, vision.patch_form) {
            _ if vision.stacking == Stacking::TopLeft => Vec::new(),
            (Layout::Tiles { tile }, _) => vec![3, tile.height.into(), tile.width.into()],
            (Layout::Patches { patch, frames, .. }, PatchForm::Planes) => {
                [3 * frames, patch, patch].map(u64::from).into()
            }
            (Layout::Patches { patch, frames, .. }, _) => {
                vec![3 * u64::from(frames) * Size::square(patch).area()]
            }
        };
        Self {
            cell,
            pixel_type: item.pixel_type,
            companion: vision.companion.map(|(name, _)| name),
        }
    }

    /// The shape of a tensor in which each group has at least so much `room` for cells.
    fn shape(&self, stacking: Stacking, groups: &[Vec<View>], room: u64) -> Vec<u64> {
        let count = |group: &Vec<View>| {
            let each = group.iter().map(|view| cells(view).area());
            each.fold(0, u64::saturating_add)
        };
        let (outer, most) = (
            groups.len() as u64,
            groups.iter().map(count).fold(room, u64::max),
        );
        match (stacking, &self.cell[..]) {
            (Stacking::Flat, cell) => [&[most], cell].concat(),
            (Stacking::TopLeft, _) => {
                let sizes = || groups.iter().flatten().map(|view| view.canvas);
                let height = sizes().fold(0, |most, size| size.height.max(most));
                let width = sizes().fold(0, |most, size| size.width.max(most));
                vec![outer, 3, height.into(), width.into()]
            }
            (Stacking::SideBySide, &[channels, height, width]) => {
                vec![1, channels, height, most.saturating_mul(width)]
            }
            (_, cell) => [&[outer, most], cell].concat(),
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.pixel_type, self.cell)?;
        self.companion
            .map_or(Ok(()), |name| write!(f, " with {name}"))
    }
}

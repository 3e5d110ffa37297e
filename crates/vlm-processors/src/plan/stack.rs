//! Where the items of one kind lie in their tensor.

use std::{ops::Range, sync::Arc};

use super::{Row, item::Item};
use crate::{family::Stacking, model::Modality};

/// Counts are `u64` and saturate, so that an absurd plan can be measured and then refused.
#[derive(Clone, Debug)]
pub(crate) struct Stack {
    pub modality: Arc<Modality>,
    shape: Vec<u64>,
    /// The values of each item. Those in no range are padding.
    places: Vec<Range<u64>>,
}

impl Stack {
    /// `None` if the rows have no item of this kind.
    pub fn new(modality: &Arc<Modality>, rows: &[Row], packed: bool) -> Option<Self> {
        let (kind, stacking) = (modality.kind, modality.vision.stacking);
        let all = || rows.iter().flat_map(|row| row.items_of(kind));
        let cell_shape = all().next()?.recipe.cell_shape();
        let groups: Vec<Vec<&Item>> = match stacking {
            Stacking::ByImage => all().map(|item| vec![item]).collect(),
            Stacking::ByRow if !packed => rows
                .iter()
                .map(|row| row.items_of(kind).collect())
                .collect(),
            _ => vec![all().collect()],
        };
        let cells = |group: &Vec<&Item>| {
            let cells = group.iter().map(|item| item.recipe.cells());
            cells.fold(0, u64::saturating_add)
        };
        let most = groups.iter().map(cells).max()?;
        let stride = cell_shape.iter().copied().fold(most, u64::saturating_mul);

        let mut places = Vec::new();
        for (group, number) in groups.iter().zip(0..) {
            let mut at = stride.saturating_mul(number);
            for item in group {
                let end = at.saturating_add(item.recipe.values());
                places.push(at..end);
                at = end;
            }
        }
        let outer = (stacking != Stacking::Flat).then_some(groups.len() as u64);
        Some(Self {
            modality: modality.clone(),
            shape: outer.into_iter().chain([most]).chain(cell_shape).collect(),
            places,
        })
    }

    pub fn shape(&self) -> Vec<usize> {
        let side = |&side: &u64| side.try_into().unwrap_or(usize::MAX);
        self.shape.iter().map(side).collect()
    }

    pub fn places(&self) -> impl Iterator<Item = Range<usize>> {
        self.places
            .iter()
            .map(|place| place.start as usize..place.end as usize)
    }
}

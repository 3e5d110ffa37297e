//! Where each image lies in `pixel_values`.

use std::ops::Range;

use super::{PlannedImage, Row};
use crate::family::Stacking;

/// Counts are `u64` and saturate, so that an absurd plan can be measured and then refused.
#[derive(Clone, Debug)]
pub(crate) struct Stack {
    shape: Vec<u64>,
    /// The values of each image. Those in no range are padding.
    places: Vec<Range<u64>>,
}

impl Stack {
    pub fn new(stacking: Stacking, rows: &[Row], packed: bool) -> Option<Self> {
        let all = || rows.iter().flat_map(Row::images);
        let cell_shape = all().next()?.recipe.cell_shape();
        let groups: Vec<Vec<&PlannedImage>> = match stacking {
            Stacking::ByImage => all().map(|image| vec![image]).collect(),
            Stacking::ByRow { .. } if !packed => rows
                .iter()
                .map(|row| row.images().iter().collect())
                .collect(),
            _ => vec![all().collect()],
        };
        let cells = |group: &Vec<&PlannedImage>| {
            group
                .iter()
                .map(|image| image.recipe.cells())
                .fold(0, u64::saturating_add)
        };
        let most = groups.iter().map(cells).max()?;
        let stride = cell_shape.iter().copied().fold(most, u64::saturating_mul);

        let mut places = Vec::new();
        for (group, number) in groups.iter().zip(0..) {
            let mut at = stride.saturating_mul(number);
            for image in group {
                let end = at.saturating_add(image.recipe.values());
                places.push(at..end);
                at = end;
            }
        }
        let outer = (stacking != Stacking::Flat).then_some(groups.len() as u64);
        Some(Self {
            shape: outer.into_iter().chain([most]).chain(cell_shape).collect(),
            places,
        })
    }

    pub fn values(&self) -> u64 {
        self.shape.iter().copied().fold(1, u64::saturating_mul)
    }

    pub fn shape(&self) -> Vec<usize> {
        self.shape.iter().map(|&side| side as usize).collect()
    }

    pub fn places(&self) -> impl Iterator<Item = Range<usize>> {
        self.places
            .iter()
            .map(|place| place.start as usize..place.end as usize)
    }
}

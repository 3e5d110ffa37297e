//! The tensors that tell the pixels of a stack from its padding.

use encoding_core::Tensor;
use pixel_ops::Size;

use super::{room_for, shaped};
use crate::{
    Output, Plan, error::Result, family::Companion, memory::reserve, plan::Stack, recipe::cells,
};

impl Plan {
    pub(super) fn companion(
        &self,
        output: &Output,
        what: Companion,
        stack: &Stack,
    ) -> Result<Tensor> {
        let pieces = self
            .stacked(stack)
            .flat_map(|(_, item)| item.recipe.pieces());
        let grids = pieces.map(|(view, _)| cells(&view));
        let per_piece = output.len() / output.shape()[0];
        Ok(match what {
            Companion::PixelMask => {
                let mut mask = room_for(output)?;
                for place in stack.places() {
                    mask.resize(place.start / 3, 0);
                    mask.resize(place.end / 3, 1);
                }
                mask.resize(output.len(), 0);
                shaped(output, mask).into()
            }
            Companion::Ones => {
                let mut mask = room_for(output)?;
                mask.resize(output.len(), 1);
                shaped(output, mask).into()
            }
            Companion::PatchMask => {
                let mut mask: Vec<i32> = reserve(output.len())?;
                for grid in grids {
                    mask.extend((0..per_piece as u64).map(|at| i32::from(at < grid.area())));
                }
                shaped(output, mask).into()
            }
            Companion::PatchPositions => {
                let mut positions = room_for(output)?;
                for Size { width, height } in grids {
                    let end = positions.len() + per_piece;
                    for row in 0..height.into() {
                        positions.extend((0..width.into()).flat_map(|column| [column, row]));
                    }
                    positions.resize(end, output.padding());
                }
                shaped(output, positions).into()
            }
        })
    }
}

//! Deals the memory of a stack out to its pieces, and makes zeros of its padding.

use pixel_ops::{Blank, Element, Layout, Out, Size, View};

use crate::{
    Row,
    error::Result,
    family::{PatchForm, Stacking},
    plan::{Item, Stack},
};

/// The share of a piece in each lane of its stack.
pub(super) struct Place<'a, T>(Vec<Blank<'a, T>>);

/// The place of each piece of each item.
pub(super) fn deal<'a, T: Element>(stack: &Stack, mut out: Blank<'a, T>) -> Vec<Place<'a, T>> {
    let mut places = Vec::from_iter(stack.places().map(|_| Place(Vec::new())));
    let lane_len = stack.shape().into_iter().product::<usize>() / stack.lanes();
    for _ in 0..stack.lanes() {
        let (mut lane, mut done) = (out.split_off(lane_len), 0);
        for (range, place) in stack.places().zip(&mut places) {
            lane.split_off(range.start - done).clear();
            place.0.push(lane.split_off(range.len()));
            done = range.end;
        }
        lane.clear();
    }
    places
}

/// Writes an item's `places` in `stack` from the `values` of the stack in which it is alone.
pub(super) fn copy<T: Element>(
    item: &Item,
    values: &[T],
    stack: &Stack,
    places: Vec<Place<T>>,
) -> Result<()> {
    let vision = &item.modality.vision;
    let own = Stack::new(vision.tensor, &[Row::of_item(item)], false)?.expect("it has the item");
    let pieces = item.recipe.pieces().zip(own.places());
    for (((mut view, _), range), place) in pieces.zip(places) {
        let (blanks, run) = match vision.stacking {
            Stacking::TopLeft => match place.for_view(stack, &mut view) {
                Out::Rows(rows) => (rows, view.canvas.width as usize),
                Out::Whole(whole) | Out::ChannelsLast(whole) => (vec![whole], range.len()),
            },
            _ => (place.0, range.len()),
        };
        let lanes = values.chunks(values.len() / own.lanes());
        let runs = lanes.flat_map(|lane| lane[range.clone()].chunks(run));
        (blanks.into_iter().zip(runs)).for_each(|(mut blank, run)| blank.push(run));
    }
    Ok(())
}

impl<'a, T: Element> Place<'a, T> {
    /// The memory for `view`, whose layout changes where that is needed to describe it.
    pub fn for_view(mut self, stack: &Stack, view: &mut View) -> Out<'a, T> {
        let (vision, Size { width, height }) = (&stack.modality.vision, view.canvas);
        if let (Stacking::SideBySide, Layout::Patches { patch, .. }) =
            (vision.stacking, view.layout)
        {
            // Each row of patches goes on where the one above it ends.
            let tile = Size::new(width, patch);
            view.layout = Layout::Tiles { tile };
            let mut rows = Vec::new();
            for _ in 0..height / patch {
                rows.extend(self.0.iter_mut().map(|lane| lane.split_off(width as usize)));
            }
            return Out::Rows(rows);
        }
        let whole = self.0.pop().expect("a stack has a lane");
        match (vision.stacking, &stack.shape()[..]) {
            (Stacking::TopLeft, &[.., rows, columns]) => {
                top_left(whole, view.canvas, rows, columns)
            }
            _ if vision.patch_form == PatchForm::ChannelsLast => Out::ChannelsLast(whole),
            _ => Out::Whole(whole),
        }
    }
}

/// A corner of `size` in each of three planes of `rows` by `columns`.
fn top_left<T: Element>(mut planes: Blank<T>, size: Size, rows: usize, columns: usize) -> Out<T> {
    let (width, height) = (size.width as usize, size.height as usize);
    if (width, height) == (columns, rows) {
        return Out::Whole(planes);
    }
    let mut corner = Vec::new();
    for _ in 0..3 {
        for _ in 0..height {
            corner.push(planes.split_off(width));
            planes.split_off(columns - width).clear();
        }
        planes.split_off((rows - height) * columns).clear();
    }
    Out::Rows(corner)
}

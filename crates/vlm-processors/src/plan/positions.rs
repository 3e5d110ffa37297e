//! Positions in time, height and width.
//!
//! Text counts up on all three axes. An image stands still in time and spreads over the other two,
//! and the text after it goes on from the image's longer side.

use super::{Row, item::Item};

/// The position of each token on the three axes.
pub(crate) fn grid(row: &Row) -> Vec<[i64; 3]> {
    let (mut positions, mut next) = (Vec::with_capacity(row.len()), 0);
    let mut items = row.items().peekable();
    while positions.len() < row.len() {
        let Some(item) = items.next_if(|item| item.span.start == positions.len()) else {
            positions.push([next; 3]);
            next += 1;
            continue;
        };
        let (columns, rows) = sides(item);
        let place = |at| [next, next + at / columns, next + at % columns];
        positions.extend((0..rows * columns).map(place));
        next += rows.max(columns);
    }
    positions
}

/// The position that would come after the row, less the row's length.
pub(super) fn grid_delta(row: &Row) -> i64 {
    let delta = |(columns, rows): (i64, i64)| rows.max(columns) - rows * columns;
    row.items().map(sides).map(delta).sum()
}

fn sides(item: &Item) -> (i64, i64) {
    let grid = item.recipe.main().grid();
    (grid.width.into(), grid.height.into())
}

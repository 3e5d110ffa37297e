//! Grids of tiles, as columns by rows, and the one that suits an image.

use std::ops::RangeInclusive;

use pixel_ops::Size;

/// The most tiles that a setting may ask for. Every grid up to it is weighed for every image.
pub(crate) const MAX_TILES: u32 = 256;

/// Every grid of so many tiles, by columns and then by rows.
pub(crate) fn all(tiles: RangeInclusive<u32>) -> impl Iterator<Item = Size> {
    let (least, most) = tiles.into_inner();
    (1..=most).flat_map(move |columns| {
        (least.div_ceil(columns)..=most / columns).map(move |rows| Size::new(columns, rows))
    })
}

/// InternVL's choice: the grid with the nearest aspect ratio. `grids` come by rising number of
/// tiles, and a tie goes to the later one if the image has over half its pixels.
pub(crate) fn nearest(grids: &[Size], size: Size, tile: Size) -> Size {
    let aspect = |size: Size| f64::from(size.width) / f64::from(size.height);
    let (mut best, mut least_error) = (Size::square(1), f64::INFINITY);
    for &grid in grids {
        let error = (aspect(size) - aspect(grid)).abs();
        let fills_half = size.area() > tile.area() * grid.area() / 2;
        if error < least_error || error == least_error && fills_half {
            (best, least_error) = (grid, error);
        }
    }
    best
}

/// [`nearest`] for each lower limit on the number of tiles.
pub(crate) fn fewer(grids: &[Size], size: Size, tile: Size) -> Vec<Size> {
    let ends = (1..grids.len()).filter(|&end| grids[end].area() > grids[end - 1].area());
    let mut chosen = Vec::from_iter(ends.map(|end| nearest(&grids[..end], size, tile)));
    chosen.dedup();
    chosen
}

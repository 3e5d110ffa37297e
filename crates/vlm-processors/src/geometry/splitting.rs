//! Sizes set by one edge: LLaVA 1.5's resize, and the two resizes before Idefics3 splits an image.

use super::{Error, Size, positive, sides, size_from};

/// Idefics3 never resizes beyond this, whatever its config says.
pub(crate) const MAX_EDGE: u32 = 4096;

/// `size` scaled so that its shorter side is `edge`, the longer one rounded down.
pub fn shortest_edge(size: Size, edge: u32) -> Result<Size, Error> {
    let (width, height) = sides(size)?;
    let short = f64::from(edge);
    let long = (short * width.max(height) / width.min(height)).floor();
    if width <= height {
        size_from(short, long, size)
    } else {
        size_from(long, short, size)
    }
}

/// Idefics3's first resize: the longer side becomes `edge`, at most 4096, and the shorter one even.
pub fn longest_edge(size: Size, edge: u32) -> Result<Size, Error> {
    let (width, height) = with_long_side(
        sides(size)?,
        positive(edge, "longest_edge")?.into(),
        |short| (short + short % 2.0).max(1.0),
    );
    let (width, height) = match width.max(height) > MAX_EDGE.into() {
        true => with_long_side((width, height), MAX_EDGE.into(), |short| short.max(1.0)),
        false => (width, height),
    };
    size_from(width, height, size)
}

/// Idefics3's second resize: both sides stretched up to whole tiles, the longer one first.
pub fn whole_tiles(size: Size, tile: u32) -> Result<Size, Error> {
    let (width, height) = sides(size)?;
    let tile = f64::from(positive(tile, "the tile size")?);
    let round_up = |side: f64| (side / tile).ceil() * tile;
    let (width, height) = with_long_side((width, height), round_up(width.max(height)), round_up);
    size_from(width, height, size)
}

/// Scales to a longer side of `long`. The shorter side is rounded down and then adjusted.
fn with_long_side(
    (width, height): (f64, f64),
    long: f64,
    adjust: impl Fn(f64) -> f64,
) -> (f64, f64) {
    let aspect = width / height;
    if width >= height {
        (long, adjust((long / aspect).floor()))
    } else {
        (adjust((long * aspect).floor()), long)
    }
}

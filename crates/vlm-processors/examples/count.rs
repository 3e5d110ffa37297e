//! What an image costs in two models, from its size alone: `count WIDTH HEIGHT`.

use std::{env, error::Error};

use vlm_processors::geometry::{AnyRes, Features, Size, SmartResize};

fn main() -> Result<(), Box<dyn Error>> {
    let side = |at, default| env::args().nth(at).map_or(Ok(default), |text| text.parse());
    let size = Size::new(side(1, 1920)?, side(2, 1080)?);

    let qwen = SmartResize {
        patch_size: 14,
        merge_size: 2,
        min_pixels: 3136,
        max_pixels: 12_845_056,
    };
    println!(
        "Qwen2.5-VL: {} tokens at {}",
        qwen.tokens(size)?,
        qwen.resize(size)?
    );

    let grids = [(2, 1), (1, 2), (2, 2), (1, 3), (3, 1)];
    let pinpoints = grids.map(|(columns, rows)| Size::new(336 * columns, 336 * rows));
    let llava = AnyRes::new(pinpoints.into(), 336, Features::new(336 / 14))?;
    println!(
        "LLaVA-NeXT: {} tokens on {} tiles",
        llava.tokens(size)?,
        llava.tiling(size)?.grid
    );
    Ok(())
}

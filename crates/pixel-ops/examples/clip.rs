//! Turns an image into the input of a CLIP vision tower.
//!
//! ```sh
//! cargo run --release -p pixel-ops --example clip -- photo.jpg
//! ```

use pixel_ops::{Alpha, Filter, Layout, Levels, Limits, Normalise, Profile, Resampler, Size, View};

const SIDE: u32 = 224;
const MEAN: [f64; 3] = [0.48145466, 0.4578275, 0.40821073];
const STD: [f64; 3] = [0.26862954, 0.26130258, 0.27577711];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bytes = match std::env::args_os().nth(1) {
        Some(path) => std::fs::read(path)?,
        None => include_bytes!("../tests/fixtures/files/plain.jpg").to_vec(),
    };
    let image = pixel_ops::decode(&bytes, Alpha::White, &Limits::default())?;

    // The short side becomes 224, and the middle of the long one is kept.
    let Size { width, height } = image.size();
    let scaled =
        |side| u32::try_from(u64::from(side) * u64::from(SIDE) / u64::from(width.min(height)));
    let resized = Size::new(scaled(width)?, scaled(height)?);
    let canvas = Size::square(SIDE);
    let view = View {
        resized,
        left: -i64::from((resized.width - SIDE) / 2),
        top: -i64::from((resized.height - SIDE) / 2),
        ..View::stretched(canvas, Layout::Tiles { tile: canvas })
    };

    let steps = Normalise {
        rescale: Some(1.0 / 255.0),
        mean_std: Some((MEAN, STD)),
    };
    let levels = Levels::<f32>::new(&steps, Profile::Torchvision);
    let mut values = pixel_ops::zeroed(view.len()?)?;
    Resampler::new(Filter::Bicubic, Profile::Torchvision).write(
        &image,
        &view,
        &levels,
        &mut values,
    )?;
    println!(
        "{} to [3, {SIDE}, {SIDE}], starting {:?}",
        image.size(),
        &values[..4]
    );
    Ok(())
}

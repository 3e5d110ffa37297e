//! The samples of generated files.

use fastrand::Rng;

/// A kind of image.
#[derive(Clone, Copy, Debug)]
pub enum Content {
    /// One colour. Its data repeats, so a stream that starts blind may never fall into step.
    Flat,
    /// Slopes that wrap around, for short blocks and a few hard edges.
    Gradient,
    /// Any values, for full blocks.
    Noise,
    /// Only 0 and 255, for the largest coefficients and for clamping.
    Extremes,
    /// Tiles of slopes, with grain of every strength.
    Photo,
    /// Bands of [`Self::Photo`] between flat ones.
    PhotoOnWhite,
}

impl Content {
    /// Every kind.
    pub const ALL: [Self; 6] = [
        Self::Flat,
        Self::Gradient,
        Self::Noise,
        Self::Extremes,
        Self::Photo,
        Self::PhotoOnWhite,
    ];

    /// Packed rows of samples.
    pub(crate) fn draw(
        self,
        width: u32,
        height: u32,
        channels: usize,
        random: &mut Rng,
    ) -> Vec<u8> {
        let tiles = [(); 61].map(|()| Tile::new(random));
        let mut samples = Vec::new();
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            let tile = &tiles[(x / 21 + y / 13 * 7) as usize % tiles.len()];
            samples.extend((0..channels).map(|channel| match self {
                Self::Flat => tiles[0].slope(0, 0, channel),
                Self::Gradient => tiles[0].slope(x, y, channel),
                Self::Noise => random.u8(..),
                Self::Extremes => 255 * random.u8(..2),
                Self::PhotoOnWhite if (y * 5 / height).is_multiple_of(2) => 255,
                Self::Photo | Self::PhotoOnWhite => {
                    let grain = random.i8(-tile.grain..=tile.grain);
                    tile.slope(x, y, channel).saturating_add_signed(grain)
                }
            }));
        }
        samples
    }
}

struct Tile {
    /// For each channel: the value at the origin, and its steps across and down in quarters.
    planes: [[u32; 3]; 4],
    grain: i8,
}

impl Tile {
    fn new(random: &mut Rng) -> Self {
        Self {
            planes: [(); 4].map(|()| [random.u32(..256), random.u32(..9), random.u32(..9)]),
            grain: i8::MAX >> random.u32(..8),
        }
    }

    fn slope(&self, x: u32, y: u32, channel: usize) -> u8 {
        let [origin, across, down] = self.planes[channel];
        (origin + (x * across + y * down) / 4) as u8
    }
}

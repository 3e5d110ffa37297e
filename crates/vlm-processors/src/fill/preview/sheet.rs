//! The pixels of a preview, and what can be drawn on them.

use crate::{error::Result, memory::reserve, recipe::Shot};

pub(super) const MARGIN: usize = 12;
/// The pixels on a side of one dot of a character.
const DOT: usize = 2;
pub(super) const TEXT_HEIGHT: usize = 5 * DOT;
pub(super) const CHARACTER_WIDTH: usize = 4 * DOT;

const BACKGROUND: [u8; 3] = [200; 3];
const GRID: [u8; 3] = [255, 0, 200];
const INK: [u8; 3] = [0; 3];

/// Five rows of three dots for each digit, an octal digit to a row.
const DIGITS: [u16; 10] = [
    0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71222, 0o75757, 0o75717,
];
const POINT: u16 = 0o00002;

pub(super) struct Sheet {
    pixels: Vec<[u8; 3]>,
    width: usize,
}

impl Sheet {
    pub fn new(width: usize, height: usize) -> Result<Self> {
        let mut pixels = reserve(width * height)?;
        pixels.resize(width * height, BACKGROUND);
        Ok(Self { pixels, width })
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.pixels.into_flattened()
    }

    /// Copies a shot's three planes in, tinting the first row and column of each square.
    pub fn draw(&mut self, shot: &Shot, planes: &[u8], left: usize, top: usize) {
        let (width, area, cell) = (
            shot.view.canvas.width as usize,
            shot.view.canvas.area() as usize,
            shot.square,
        );
        for at in 0..area {
            let (x, y) = (at % width, at / width);
            let on_line =
                x > 0 && x % cell.width as usize == 0 || y > 0 && y % cell.height as usize == 0;
            self.pixels[(top + y) * self.width + left + x] = std::array::from_fn(|channel| {
                let level = planes[channel * area + at];
                if on_line {
                    level / 4 + GRID[channel] / 4 * 3
                } else {
                    level
                }
            });
        }
    }

    /// Writes a number of digits and a point.
    pub fn write(&mut self, number: &str, left: usize, top: usize) {
        for (place, character) in number.chars().enumerate() {
            let dots = character
                .to_digit(10)
                .map_or(POINT, |digit| DIGITS[digit as usize]);
            for (x, y) in (0..TEXT_HEIGHT).flat_map(|y| (0..3 * DOT).map(move |x| (x, y))) {
                if dots >> (14 - y / DOT * 3 - x / DOT) & 1 == 1 {
                    self.pixels[(top + y) * self.width + left + place * CHARACTER_WIDTH + x] = INK;
                }
            }
        }
    }
}

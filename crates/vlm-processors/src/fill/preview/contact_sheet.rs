//! The frames of a video in rows, each over its time in seconds.

use pixel_ops::Size;

use super::sheet::{CHARACTER_WIDTH, MARGIN, Sheet, TEXT_HEIGHT};
use crate::recipe::{Shot, one_tile};

/// Frames are reduced until the sheet is about so wide and high, but not below `LEAST_SIDE`.
const SIDE: u32 = 1600;
const LEAST_SIDE: u32 = 64;
/// Lines between tokens that are closer than this would hide the frame.
const LEAST_SQUARE: u32 = 12;
const MOST_CHARACTERS: usize = 7;
const GAP: usize = 3;

pub(super) struct ContactSheet {
    pub thumbnail: Shot,
    columns: usize,
    rows: usize,
}

impl ContactSheet {
    pub fn new(frame: &Shot, count: usize) -> Self {
        let (canvas, columns) = (frame.view.canvas, (count - 1).isqrt() + 1);
        let longer = canvas.width.max(canvas.height);
        let room = (SIDE / columns as u32).max(LEAST_SIDE).min(longer);
        let reduced = |size: Size| {
            let side = |side| (u64::from(side) * u64::from(room) / u64::from(longer)).max(1) as u32;
            Size::new(side(size.width), side(size.height))
        };
        let (square, grid) = match reduced(frame.square) {
            square if square.width >= LEAST_SQUARE => (square, frame.grid()),
            _ => (reduced(canvas), Size::square(1)),
        };
        let size = Size::new(grid.width * square.width, grid.height * square.height);
        Self {
            thumbnail: Shot::in_squares(one_tile(size), square),
            columns,
            rows: count.div_ceil(columns),
        }
    }

    pub fn extent(&self) -> (usize, usize) {
        let (width, height) = self.cell();
        (self.columns * width, self.rows * height)
    }

    /// Draws the frame that is the `number`th of the sheet, which starts at the row `top`.
    pub fn draw(&self, sheet: &mut Sheet, top: usize, number: usize, time: f64, planes: &[u8]) {
        let (width, height) = self.cell();
        let left = MARGIN + number % self.columns * width;
        let top = top + number / self.columns * height;
        sheet.draw(&self.thumbnail, planes, left, top);
        let below = top + self.thumbnail.view.canvas.height as usize + GAP;
        sheet.write(
            &format!("{:.MOST_CHARACTERS$}", format!("{time:.2}")),
            left,
            below,
        );
    }

    fn cell(&self) -> (usize, usize) {
        let Size { width, height } = self.thumbnail.view.canvas;
        (
            (width as usize).max(MOST_CHARACTERS * CHARACTER_WIDTH) + MARGIN,
            height as usize + GAP + TEXT_HEIGHT + MARGIN,
        )
    }
}

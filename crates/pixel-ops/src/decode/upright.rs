//! Turning an image upright in its own buffer, so that a rotated photo takes no second one.

use crate::buffer::filled;
use crate::orientation::Orientation;
use crate::{Error, Size};

type Pixel = [u8; 3];

/// The most rows that are transposed at once. They and their copy should stay in the cache.
const MOST_ROWS: usize = 64;

impl Orientation {
    pub fn apply(self, mut rgb: Vec<u8>, stored: Size) -> Result<Vec<u8>, Error> {
        let (width, height) = (stored.width as usize, stored.height as usize);
        if self.transposed {
            self.transpose(&mut rgb, width, height)?;
            return Ok(rgb);
        }
        let mut rows = rgb.as_chunks_mut::<3>().0.chunks_exact_mut(width);
        while let Some(top) = rows.next() {
            if self.mirrored {
                top.reverse();
            }
            if self.upside_down
                && let Some(bottom) = rows.next_back()
            {
                if self.mirrored {
                    bottom.reverse();
                }
                top.swap_with_slice(bottom);
            }
        }
        Ok(rgb)
    }

    /// Transposes each band of rows where it lies, which leaves runs of finished pixels, and then
    /// moves each run to its place:
    ///
    /// ```text
    /// a b c
    /// d e f      ad be cf      ad gj
    /// g h i  ─▶  gj hk il  ─▶  be hk
    /// j k l                    cf il
    /// ```
    fn transpose(self, rgb: &mut [u8], width: usize, height: usize) -> Result<(), Error> {
        // A low image is cut up too, so that the copy of a band stays small beside it.
        let run = (height / 8).clamp(1, MOST_ROWS);
        let (bands, banded) = (height / run, height / run * run);
        let (whole, left_over) = rgb.split_at_mut(3 * width * banded);
        let reversed_if = |reverse, index, len| if reverse { len - 1 - index } else { index };

        let mut copy = filled(0, 3 * run * width + 1)?;
        for band in whole.chunks_exact_mut(3 * run * width) {
            copy[..band.len()].copy_from_slice(band);
            transpose_band(&copy, band, width, run, self.upside_down);
        }
        permute(whole.as_chunks_mut().0, run, |to| {
            let band = reversed_if(self.upside_down, to % bands, bands);
            band * width + reversed_if(self.mirrored, to / bands, width)
        })?;
        if left_over.is_empty() {
            return Ok(());
        }

        // The rows after the last band become a few more pixels at one end of every row.
        copy[..left_over.len()].copy_from_slice(left_over);
        let (left_over, pixels) = (copy.as_chunks::<3>().0, rgb.as_chunks_mut().0);
        let shift = if self.upside_down { height - banded } else { 0 };
        for row in (0..width).rev() {
            pixels.copy_within(row * banded..(row + 1) * banded, row * height + shift);
            let x = reversed_if(self.mirrored, row, width);
            for y in banded..height {
                let column = reversed_if(self.upside_down, y, height);
                pixels[row * height + column] = left_over[(y - banded) * width + x];
            }
        }
        Ok(())
    }
}

/// Writes each column of `rows`, which has a spare byte at its end, as a run of `out`.
fn transpose_band(rows: &[u8], out: &mut [u8], width: usize, run: usize, upwards: bool) {
    let stride = 3 * width as isize;
    let (first, step) = if upwards {
        ((run - 1) * 3 * width, -stride)
    } else {
        (0, stride)
    };
    for (column, out) in out.chunks_exact_mut(3 * run).enumerate() {
        let mut from = first + 3 * column;
        // Four bytes move faster than three, and the next pixel overwrites the excess.
        for to in 0..run - 1 {
            out[3 * to..3 * to + 4].copy_from_slice(&rows[from..from + 4]);
            from = from.wrapping_add_signed(step);
        }
        out[3 * (run - 1)..].copy_from_slice(&rows[from..from + 3]);
    }
}

/// Gives each run of `run` pixels the contents of run number `source(its own number)`.
fn permute(pixels: &mut [Pixel], run: usize, source: impl Fn(usize) -> usize) -> Result<(), Error> {
    let mut done = filled(0_u64, (pixels.len() / run).div_ceil(64))?;
    let mut held = [[0; 3]; MOST_ROWS];
    for first in 0..pixels.len() / run {
        if done[first / 64] >> (first % 64) & 1 == 1 {
            continue;
        }
        held[..run].copy_from_slice(&pixels[first * run..][..run]);
        let (mut to, mut from) = (first, source(first));
        while from != first {
            pixels.copy_within(from * run..(from + 1) * run, to * run);
            done[from / 64] |= 1 << (from % 64);
            (to, from) = (from, source(from));
        }
        pixels[to * run..][..run].copy_from_slice(&held[..run]);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The stored column and row of an upright pixel, from the EXIF standard's table.
    fn stored_at(code: u32, x: u32, y: u32, stored: Size) -> (u32, u32) {
        let (right, bottom) = (stored.width - 1, stored.height - 1);
        match code {
            2 => (right - x, y),
            3 => (right - x, bottom - y),
            4 => (x, bottom - y),
            5 => (y, x),
            6 => (y, bottom - x),
            7 => (right - y, bottom - x),
            8 => (right - y, x),
            _ => (x, y),
        }
    }

    #[test]
    fn turning_in_place_moves_every_pixel_where_the_standard_says() {
        let sides = [1, 2, 7, 16, 17, 64, 131, 577];
        let pixel = |(x, y): (u32, u32)| [x as u8, y as u8, (x >> 8 << 4 | y >> 8) as u8];
        let places =
            |size: Size| (0..size.height).flat_map(move |y| (0..size.width).map(move |x| (x, y)));
        for stored in sides
            .into_iter()
            .flat_map(|w| sides.map(|h| Size::new(w, h)))
        {
            for code in 1..=8 {
                let orientation = Orientation::from_code(code);
                let turned = orientation.apply(places(stored).flat_map(pixel).collect(), stored);
                let expected = places(orientation.turn(stored))
                    .flat_map(|(x, y)| pixel(stored_at(code, x, y, stored)));
                assert!(
                    turned.unwrap().into_iter().eq(expected),
                    "code {code} on {stored}"
                );
            }
        }
    }
}

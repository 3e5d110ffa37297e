use std::ops::Range;

use crate::Size;

/// What makes a stored image upright, in the order of the fields.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Orientation {
    pub upside_down: bool,
    pub mirrored: bool,
    pub transposed: bool,
}

impl Orientation {
    /// From the EXIF code. One outside 1 to 8 changes nothing.
    #[cfg_attr(not(feature = "decode"), allow(dead_code))]
    pub fn from_code(code: u32) -> Self {
        Self {
            upside_down: matches!(code, 3 | 4 | 6 | 7),
            mirrored: matches!(code, 2 | 3 | 7 | 8),
            transposed: matches!(code, 5..=8),
        }
    }

    /// The upright size of a stored one, or the stored size of an upright one.
    pub fn turn(self, size: Size) -> Size {
        let [width, height] = self.axes([size.width, size.height]);
        Size::new(width, height)
    }

    /// [`turn`](Self::turn) for anything that has a horizontal and a vertical part.
    pub fn axes<T>(self, [x, y]: [T; 2]) -> [T; 2] {
        if self.transposed { [y, x] } else { [x, y] }
    }
}

/// `range` counted from the other end of `0..len`, if `reversed`.
pub(crate) fn reversed_if(reversed: bool, range: Range<usize>, len: usize) -> Range<usize> {
    match reversed {
        true => len - range.end..len - range.start,
        false => range,
    }
}

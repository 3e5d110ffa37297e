//! The decoded samples of a whole image, before they are converted to RGB.

use re_rav1d::Picture;

use super::sequence::Chroma;
use crate::buffer::filled;
use crate::{Error, Size};

pub(super) struct Planes {
    pub size: Size,
    pub luma: Plane,
    /// The blue and the red difference, unless the image is grey.
    pub chroma: Option<[Plane; 2]>,
}

pub(super) struct Plane {
    samples: Vec<u16>,
    width: usize,
    height: usize,
    /// 1 where a sample stands for two pixels, and otherwise 0: across, and down.
    pub shifts: [u32; 2],
}

impl Planes {
    pub fn new(size: Size, chroma: Chroma) -> Result<Self, Error> {
        let plane = || Plane::new(size, chroma.halved().map(u32::from));
        Ok(Self {
            size,
            luma: Plane::new(size, [0, 0])?,
            chroma: match chroma {
                Chroma::Absent => None,
                _ => Some([plane()?, plane()?]),
            },
        })
    }

    /// Copies as much of `frame` as fits, with its corner at a pixel of the image.
    pub fn paste(&mut self, frame: &Picture, left: u32, top: u32) {
        let chroma = self.chroma.iter_mut().flatten();
        for (index, plane) in [&mut self.luma].into_iter().chain(chroma).enumerate() {
            let [left, top] = [left >> plane.shifts[0], top >> plane.shifts[1]];
            let width = frame.width().div_ceil(1 << plane.shifts[0]) as usize;
            let (bytes, stride) = (frame.plane(index.into()), frame.stride(index.into()));
            let rows = plane
                .samples
                .chunks_exact_mut(plane.width)
                .skip(top as usize);
            for (to, from) in rows.zip(bytes.chunks_exact(stride as usize)) {
                let to = to[left as usize..].iter_mut();
                if frame.bit_depth() == 8 {
                    to.zip(&from[..width])
                        .for_each(|(to, &byte)| *to = byte.into());
                } else {
                    let pairs = &from.as_chunks().0[..width];
                    to.zip(pairs)
                        .for_each(|(to, &pair)| *to = u16::from_ne_bytes(pair));
                }
            }
        }
    }
}

impl Plane {
    fn new(image: Size, shifts: [u32; 2]) -> Result<Self, Error> {
        let size = Size::new(
            image.width.div_ceil(1 << shifts[0]),
            image.height.div_ceil(1 << shifts[1]),
        );
        Ok(Self {
            samples: filled(0, size.values(1)?)?,
            width: size.width as usize,
            height: size.height as usize,
            shifts,
        })
    }

    /// The row that covers row `y` of the image.
    pub fn row(&self, y: usize) -> &[u16] {
        &self.samples[(y >> self.shifts[1]) * self.width..][..self.width]
    }

    /// The row that is second nearest to row `y` of the image.
    pub fn next_nearest_row(&self, y: usize) -> &[u16] {
        let row = next_nearest(y, self.shifts[1], self.height);
        &self.samples[row * self.width..][..self.width]
    }
}

/// Which of `len` samples is second nearest to a pixel. It is the nearest again at an edge, and
/// along an axis that is not halved.
pub(super) fn next_nearest(pixel: usize, shift: u32, len: usize) -> usize {
    match (shift, pixel % 2) {
        (0, _) => pixel,
        (_, 0) => (pixel / 2).saturating_sub(1),
        _ => (pixel / 2 + 1).min(len - 1),
    }
}

//! A view to be written: of which part of the source, and to where.

use std::ops::Range;

use crate::orientation::reversed_if;
use crate::{Blank, Element, Error, Layout, Size, Source, View};

/// One of the things that are written from a source.
pub struct Target<'a, T> {
    /// What is made of the source.
    pub view: &'a View,
    /// The part of the source that stands for the whole, as if it had been cut out first.
    pub crop: Option<Crop>,
    /// Where the values go.
    pub out: Out<'a, T>,
}

/// A rectangle within an upright image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crop {
    /// Its first column.
    pub left: u32,
    /// Its first row.
    pub top: u32,
    /// Its size.
    pub size: Size,
}

/// The memory for a view.
pub enum Out<'a, T> {
    /// In the order of its layout.
    Whole(Blank<'a, T>),
    /// For patches of one frame, each as `[patch, patch, 3]`.
    ChannelsLast(Blank<'a, T>),
    /// For tiles: each row of each channel, in the order of the layout, wherever it lies.
    Rows(Vec<Blank<'a, T>>),
}

impl<'a, T> From<(&'a View, Blank<'a, T>)> for Target<'a, T> {
    fn from((view, out): (&'a View, Blank<'a, T>)) -> Self {
        Self {
            view,
            crop: None,
            out: Out::Whole(out),
        }
    }
}

impl<T: Element> Target<'_, T> {
    /// The number of values, once the memory is known to suit the view.
    pub(super) fn checked_len(&self) -> Result<usize, Error> {
        let (&View { canvas, layout, .. }, expected) = (self.view, self.view.len()?);
        let actual = match (&self.out, layout) {
            (Out::Whole(out), _) | (Out::ChannelsLast(out), Layout::Patches { frames: 1, .. }) => {
                out.len()
            }
            (Out::Rows(rows), Layout::Tiles { tile })
                if rows.iter().all(|row| row.len() == tile.width as usize) =>
            {
                rows.len() * tile.width as usize
            }
            _ => return Err(Error::Layout { canvas, layout }),
        };
        match actual == expected {
            true => Ok(actual),
            false => Err(Error::OutputLength { expected, actual }),
        }
    }
}

impl Crop {
    /// All of an image of `size`.
    pub fn whole(size: Size) -> Self {
        let (left, top) = (0, 0);
        Self { left, top, size }
    }

    /// The columns and rows that it covers, as `source` stores them.
    ///
    /// # Panics
    ///
    /// If it is empty or leaves the source.
    pub(super) fn stored(self, source: &Source) -> [Range<usize>; 2] {
        let (orientation, stored) = (source.orientation, source.stream.size());
        let range = |start: u32, len: u32| start as usize..start as usize + len as usize;
        let [along, down] = orientation.axes([
            range(self.left, self.size.width),
            range(self.top, self.size.height),
        ]);
        let axes = [
            (orientation.mirrored, along, stored.width as usize),
            (orientation.upside_down, down, stored.height as usize),
        ];
        axes.map(|(reversed, range, len)| {
            assert!(!range.is_empty() && range.end <= len, "a crop is inside");
            reversed_if(reversed, range, len)
        })
    }
}

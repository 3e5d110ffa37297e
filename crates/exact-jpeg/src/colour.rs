//! What the components mean, and what they are given out as.

use crate::error::{Error, Result};
use crate::syntax::{Frame, Process, marker};

/// What the bytes of a pixel are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Colour {
    /// One byte.
    Grey,
    /// Red, green and blue, from YCbCr or RGB.
    Rgb,
    /// Four inks, from CMYK or YCCK. They are as libjpeg gives them, which in files from Adobe's
    /// programs is inverted; Pillow takes every file to be so.
    Cmyk,
}

impl Colour {
    /// The bytes of a pixel.
    pub fn channels(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::Rgb => 3,
            Self::Cmyk => 4,
        }
    }
}

/// How a file stores colour.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Space {
    pub colour: Colour,
    /// Whether the first three components are luma and chroma.
    pub is_ycc: bool,
}

/// The application segments that say what the components are.
#[derive(Default)]
pub(crate) struct Labels {
    jfif: bool,
    adobe_transform: Option<u8>,
}

impl Labels {
    pub fn note(&mut self, code: u8, body: &[u8]) {
        match code {
            marker::APP0 if body.len() >= 14 && body.starts_with(b"JFIF\0") => self.jfif = true,
            marker::APP14 if body.len() >= 12 && body.starts_with(b"Adobe") => {
                self.adobe_transform = Some(body[11]);
            }
            _ => {}
        }
    }

    /// libjpeg-turbo's guess, since the format itself does not say.
    pub fn space(&self, frame: &Frame) -> Result<Space> {
        let is_lossless = frame.process == Process::Lossless;
        let transformed = self.adobe_transform.map(|transform| transform != 0);
        let (colour, is_ycc) = match frame.components[..] {
            [_] => (Colour::Grey, false),
            [a, b, c] => {
                let by_ids = !is_lossless && [a.id, b.id, c.id] != *b"RGB";
                (Colour::Rgb, self.jfif || transformed.unwrap_or(by_ids))
            }
            _ => (Colour::Cmyk, transformed.unwrap_or(false)),
        };
        match is_lossless && is_ycc {
            true => Err(Error::Unsupported("lossless coding of YCbCr")),
            false => Ok(Space { colour, is_ycc }),
        }
    }
}

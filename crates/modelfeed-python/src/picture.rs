//! Images that are in Python's memory. Each is copied once, into a buffer that a plan can own.

use modelfeed::{
    Options,
    vision::{
        Alpha, Image, ImageSource,
        pixel_ops::{Error, Limits, Size, zeroed},
    },
};
use numpy::{
    PyReadonlyArray2, PyReadonlyArray3,
    ndarray::{ArrayView3, Axis},
};
use pyo3::{
    prelude::*,
    sync::PyOnceLock,
    types::{PyBytes, PyIterator},
};

use crate::error::{ImageError, of_image, refuse};

/// An image as Rust holds it.
#[pyclass(frozen, module = "modelfeed._native")]
pub(crate) struct Picture(ImageSource);

/// Copies images out of Python's memory, under a processor's options.
#[pyclass(frozen, module = "modelfeed._native")]
#[derive(Clone, Copy)]
pub(crate) struct Intake {
    alpha: Alpha,
    limits: Limits,
}

impl Intake {
    pub fn new(options: &Options) -> Self {
        Self {
            alpha: options.alpha,
            limits: options.limits.image,
        }
    }

    /// Python knows its libraries' objects, and hands their pixels to one of the methods below.
    pub fn take(self, object: &Bound<PyAny>) -> PyResult<ImageSource> {
        static TO_PICTURE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let to_picture = TO_PICTURE.import(object.py(), "modelfeed._images", "to_picture")?;
        let picture = to_picture.call1((object, self))?.cast_into::<Picture>()?;
        Ok(picture.get().0.clone())
    }

    /// A file of this size would be refused before it was decoded, and so is a copy.
    fn allow(&self, width: usize, height: usize) -> PyResult<Size> {
        let size = Size::new(width.try_into()?, height.try_into()?);
        self.limits.check_pixels(size).map_err(of_image)?;
        Ok(size)
    }
}

#[pymethods]
impl Intake {
    /// The bytes of a file.
    fn encoded(&self, bytes: &[u8]) -> Picture {
        Picture(bytes.into())
    }

    /// The upright size alone, which is enough for a plan.
    fn sized(&self, width: u32, height: u32) -> Picture {
        Picture(Size::new(width, height).into())
    }

    /// An array of rows, columns and channels, with any strides.
    fn array(&self, py: Python, array: PyReadonlyArray3<u8>) -> PyResult<Picture> {
        let view = array.as_array();
        let size = self.allow(view.dim().1, view.dim().0)?;
        decoded(py.detach(|| from_view(size, view, self.alpha)))
    }

    /// Packed rows of 16-bit grey, with the level that is transparent.
    fn grey16(&self, levels: PyReadonlyArray2<u16>, key: Option<u16>) -> PyResult<Picture> {
        let (height, width) = levels.as_array().dim();
        let size = self.allow(width, height)?;
        decoded(Image::from_grey16(
            size,
            levels.as_slice()?,
            key,
            self.alpha,
        ))
    }

    /// The same for grey from 0 to 255 in a wider type.
    fn wide_grey(&self, levels: PyReadonlyArray2<f32>, key: Option<u16>) -> PyResult<Picture> {
        let (height, width) = levels.as_array().dim();
        let size = self.allow(width, height)?;
        decoded(Image::from_wide_grey(
            size,
            levels.as_slice()?,
            key,
            self.alpha,
        ))
    }

    /// Packed pixels that come a few rows at a time, so that they pass through the cache and not
    /// through a second buffer of the image's size.
    fn strips(
        &self,
        py: Python,
        size: (usize, usize),
        channels: usize,
        strips: Bound<PyIterator>,
    ) -> PyResult<Picture> {
        let size = self.allow(size.0, size.1)?;
        let len = usize::try_from(size.area())?.saturating_mul(channels);
        let mut pixels = zeroed::<u8>(len).map_err(of_image)?;
        let mut rest = pixels.as_mut_slice();
        for strip in strips {
            let strip = strip?.cast_into::<PyBytes>()?;
            let strip = strip.as_bytes();
            rest.split_off_mut(..strip.len())
                .ok_or_else(|| refuse::<ImageError>("it grew while it was read"))?
                .copy_from_slice(strip);
        }
        decoded(match channels {
            3 => Image::new(size, pixels),
            _ => py.detach(|| Image::from_channels(size, &pixels, channels, self.alpha)),
        })
    }
}

fn decoded(image: Result<Image<'static>, Error>) -> PyResult<Picture> {
    Ok(Picture(image.map_err(of_image)?.into()))
}

fn from_view(size: Size, view: ArrayView3<u8>, alpha: Alpha) -> Result<Image<'static>, Error> {
    let planes = view.axis_iter(Axis(2)).map(|plane| plane.to_slice());
    // torch keeps each channel in a plane of its own.
    if let [Some(red), Some(green), Some(blue)] = planes.collect::<Vec<_>>()[..] {
        let mut pixels = zeroed::<u8>(view.len())?;
        let colours = red.iter().zip(green).zip(blue);
        for (pixel, ((&r, &g), &b)) in pixels.as_chunks_mut().0.iter_mut().zip(colours) {
            *pixel = [r, g, b];
        }
        return Image::new(size, pixels);
    }
    let packed = view.as_standard_layout();
    let bytes = packed.as_slice().expect("a standard layout is one slice");
    Image::from_channels(size, bytes, view.len_of(Axis(2)), alpha)
}

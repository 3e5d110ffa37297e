//! Pictures that are in Python's memory. Each is copied once, into a buffer that a plan can own.

use modelfeed::vision::{
    Alpha, Image, ImageSource,
    pixel_ops::{Error, Size, zeroed},
};
use numpy::{
    PyReadonlyArray3,
    ndarray::{ArrayView3, Axis},
};
use pyo3::{
    prelude::*,
    types::{PyBytes, PyIterator},
};

use crate::{
    error::{ImageError, refuse},
    processor::Processor,
};

/// What takes the place of an image part's source.
#[pyclass(frozen, module = "modelfeed._native")]
pub(crate) struct Picture(pub ImageSource);

#[pymethods]
impl Picture {
    /// The bytes of a file.
    #[staticmethod]
    fn encoded(bytes: &[u8]) -> Self {
        Self(bytes.into())
    }

    /// The upright size alone, which is enough for a plan.
    #[staticmethod]
    fn sized(width: u32, height: u32) -> Self {
        Self(Size::new(width, height).into())
    }

    /// An array of rows, columns and channels, with any strides.
    #[staticmethod]
    fn array(py: Python, processor: &Processor, array: PyReadonlyArray3<u8>) -> PyResult<Self> {
        let (view, alpha) = (array.as_array(), processor.options().alpha);
        let (height, width, _) = view.dim();
        let size = Size::new(width.try_into()?, height.try_into()?);
        check_area(size, processor)?;
        Self::decoded(py.detach(|| from_view(size, view, alpha)))
    }

    /// Packed pixels that come a few rows at a time, so that they pass through the cache and not
    /// through a second buffer of the picture's size.
    #[staticmethod]
    fn strips(
        py: Python,
        processor: &Processor,
        size: (u32, u32),
        channels: usize,
        strips: Bound<PyIterator>,
    ) -> PyResult<Self> {
        let size = Size::new(size.0, size.1);
        check_area(size, processor)?;
        let len = usize::try_from(size.area())?.saturating_mul(channels);
        let mut pixels = zeroed::<u8>(len).map_err(refuse::<ImageError>)?;
        let mut rest = pixels.as_mut_slice();
        for strip in strips {
            let strip = strip?.cast_into::<PyBytes>()?;
            let strip = strip.as_bytes();
            rest.split_off_mut(..strip.len())
                .ok_or_else(|| refuse::<ImageError>("it grew while it was read"))?
                .copy_from_slice(strip);
        }
        let alpha = processor.options().alpha;
        Self::decoded(match channels {
            3 => Image::new(size, pixels),
            _ => py.detach(|| Image::from_channels(size, &pixels, channels, alpha)),
        })
    }
}

impl Picture {
    fn decoded(image: Result<Image<'static>, Error>) -> PyResult<Self> {
        Ok(Self(image.map_err(refuse::<ImageError>)?.into()))
    }
}

/// A file of this size would be refused before it was decoded, and so is a copy.
fn check_area(size: Size, processor: &Processor) -> PyResult<()> {
    let limits = &processor.options().limits.image;
    limits.check_pixels(size).map_err(refuse::<ImageError>)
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

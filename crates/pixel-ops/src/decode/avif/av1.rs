//! Decoding an AV1 stream with `re_rav1d`.
//!
//! Its safe wrapper can neither stop the decoder from logging to stderr nor tell the layer of a
//! frame, so this calls the C-shaped interface beneath. Either way each call is `extern "C"`, which
//! a panic cannot cross: see [`essentials`](super::obu::essentials).
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::slice;

use re_rav1d::Dav1dResult;
use re_rav1d::include::dav1d::data::Dav1dData;
use re_rav1d::include::dav1d::dav1d::{Dav1dContext, Dav1dLogger, Dav1dSettings};
use re_rav1d::include::dav1d::headers::{DAV1D_PIXEL_LAYOUT_I420, DAV1D_PIXEL_LAYOUT_I444};
use re_rav1d::include::dav1d::picture::Dav1dPicture;
use re_rav1d::src::lib as dav1d;

use crate::decode::Fault;
use crate::decode::fault::check_room;
use crate::{Error, Size};

/// Three planes of two bytes a sample, before and after film grain is added.
const BYTES_A_PIXEL: u64 = 12;

/// Decodes `stream` on this thread, as far as the frame of `layer`, or else of the last layer.
///
/// A frame with more pixels than `largest` is an error before anything is allocated for it.
pub(super) fn decode(
    stream: &[u8],
    largest: Size,
    operating_point: u8,
    layer: Option<u8>,
) -> Result<Frame, Fault> {
    check_room(largest.values(BYTES_A_PIXEL)?)?;
    let mut decoder = Decoder::open(largest, operating_point, layer.is_some())?;
    decoder.send(stream)?;
    loop {
        let frame = decoder.next_frame()?;
        if layer.is_none() || layer == frame.layer() {
            return Ok(frame);
        }
    }
}

/// Holds a context from `dav1d_open` until it is dropped.
struct Decoder(Option<Dav1dContext>);

impl Decoder {
    fn open(largest: Size, operating_point: u8, all_layers: bool) -> Result<Self, Fault> {
        let mut settings = MaybeUninit::<Dav1dSettings>::uninit();
        // SAFETY: The call is given room for the settings, and writes all of them.
        let mut settings = unsafe {
            dav1d::dav1d_default_settings(NonNull::from(&mut settings).cast());
            settings.assume_init()
        };
        (settings.n_threads, settings.max_frame_delay) = (1, 1);
        settings.frame_size_limit = largest.area().try_into().unwrap_or(u32::MAX);
        settings.operating_point = operating_point.into();
        settings.all_layers = all_layers.into();
        // SAFETY: There is no callback, so nothing is ever called.
        settings.logger = unsafe { Dav1dLogger::new(None, None) };

        let mut decoder = Self(None);
        // SAFETY: Both pointers come from references that outlive the call.
        check(unsafe { dav1d::dav1d_open(pointer(&mut decoder.0), pointer(&mut settings)) })?;
        Ok(decoder)
    }

    /// Hands over a whole stream, which is not empty. A new decoder takes all of it at once.
    fn send(&mut self, stream: &[u8]) -> Result<(), Fault> {
        let mut data = Dav1dData::default();
        // SAFETY: `data` can be written, and holds nothing that would leak.
        let copy = unsafe { dav1d::dav1d_data_create(pointer(&mut data), stream.len()) };
        if copy.is_null() {
            let bytes = stream.len() as u64;
            return Err(Error::OutOfMemory { bytes }.into());
        }
        // SAFETY: `copy` is a new buffer of this length, which `data` owns. The context is open.
        // Sending leaves in `data` only what is still to be released, whether or not it succeeds.
        check(unsafe {
            copy.copy_from_nonoverlapping(stream.as_ptr(), stream.len());
            let result = dav1d::dav1d_send_data(self.0, pointer(&mut data));
            dav1d::dav1d_data_unref(pointer(&mut data));
            result
        })
    }

    fn next_frame(&mut self) -> Result<Frame, Fault> {
        let mut frame = Frame(Dav1dPicture::default());
        // SAFETY: The context is open, and the picture can be written and holds nothing.
        check(unsafe { dav1d::dav1d_get_picture(self.0, pointer(&mut frame.0)) })?;
        Ok(frame)
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        // SAFETY: The context is from `dav1d_open` or is `None`, and is not used again.
        unsafe { dav1d::dav1d_close(pointer(&mut self.0)) }
    }
}

/// A decoded frame, which keeps its samples alive after the decoder is closed.
pub(super) struct Frame(Dav1dPicture);

/// A row of one plane.
pub(super) enum Row<'a> {
    Bytes(&'a [u8]),
    Words(&'a [u16]),
}

impl Frame {
    pub fn size(&self) -> Size {
        Size::new(self.0.p.w as u32, self.0.p.h as u32)
    }

    fn layer(&self) -> Option<u8> {
        // SAFETY: The picture holds a reference to the header that it points at.
        (self.0.frame_hdr).map(|header| unsafe { header.as_ref() }.spatial_id)
    }

    /// The rows of luma (0) or of a chroma plane (1 or 2). A grey frame has none of the latter.
    pub fn rows(&self, plane: usize) -> impl Iterator<Item = Row<'_>> {
        let (picture, is_chroma) = (&self.0, plane > 0);
        let side = |luma: i32, halved: bool| (luma as usize).div_ceil(1 << u8::from(halved));
        let layout = picture.p.layout;
        let width = side(picture.p.w, is_chroma && layout != DAV1D_PIXEL_LAYOUT_I444);
        let height = side(picture.p.h, is_chroma && layout == DAV1D_PIXEL_LAYOUT_I420);
        let stride = picture.stride[usize::from(is_chroma)];
        let first = picture.data[plane].filter(|_| stride != 0);
        (0..height).map_while(move |y| {
            // SAFETY: The plane has `height` aligned rows of `width` decoded samples, `stride`
            // bytes apart. It lives as long as `self`, and nothing writes to a finished frame.
            Some(unsafe {
                let start = first?.byte_offset(y as isize * stride).as_ptr();
                match picture.p.bpc {
                    8 => Row::Bytes(slice::from_raw_parts(start.cast(), width)),
                    _ => Row::Words(slice::from_raw_parts(start.cast(), width)),
                }
            })
        })
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        // SAFETY: The picture is from `dav1d_get_picture` or is empty, and is not used again.
        unsafe { dav1d::dav1d_picture_unref(pointer(&mut self.0)) }
    }
}

fn pointer<T>(value: &mut T) -> Option<NonNull<T>> {
    Some(value.into())
}

fn check(result: Dav1dResult) -> Result<(), Fault> {
    match result.0 {
        0 => Ok(()),
        _ => Err(Fault::damaged("its AV1 data does not decode to an image")),
    }
}

//! Decoding an AV1 stream with `re_rav1d`, which logs nothing unless it is asked to.
//!
//! Its Rust interface wraps `extern "C"` functions, so a panic inside it would abort the process.
//! It is therefore given only the packets that pixels depend on, under a checked sequence header.

use re_rav1d::{Decoder, Error, Picture, Settings};

use super::obu::Packet;
use crate::Size;
use crate::buffer::with_room;
use crate::decode::Fault;
use crate::decode::fault::check_room;

/// The decoder counts the bytes of a plane in 32 bits.
pub(super) const MOST_PIXELS: u64 = 1 << 30;

/// Three planes of two bytes a sample, before and after film grain is added.
const BYTES_A_PIXEL: u64 = 12;

/// Decodes `packets` on this thread, as far as the frame of `layer`, or else of the last layer.
///
/// A frame with more pixels than `largest` is an error before anything is allocated for it.
pub(super) fn decode(
    packets: &[Packet],
    largest: Size,
    operating_point: u8,
    layer: Option<u8>,
) -> Result<Picture, Fault> {
    check_room(largest.values(BYTES_A_PIXEL)?)?;
    let mut settings = Settings::new();
    settings.set_n_threads(1);
    settings.set_max_frame_delay(1);
    settings.set_frame_size_limit(largest.area().min(MOST_PIXELS) as u32);
    settings.set_operating_point(operating_point.into());
    settings.set_all_layers(layer.is_some());
    let mut decoder = Decoder::with_settings(&settings)?;

    let Some(layer) = layer else {
        send(&mut decoder, packets)?;
        return Ok(decoder.get_picture()?);
    };
    // A frame does not tell its layer, but it comes out as soon as its last packet has gone in.
    for run in packets.chunk_by(|one, next| one.layer == next.layer) {
        send(&mut decoder, run)?;
        loop {
            match decoder.get_picture() {
                Ok(frame) if run[0].layer == layer => return Ok(frame),
                Ok(_) => {}
                Err(Error::Again) => break,
                Err(error) => return Err(error.into()),
            }
        }
    }
    Err(Fault::damaged(format_args!(
        "its AV1 data has no layer {layer}"
    )))
}

/// The decoder takes all of them at once, provided that no frame is waiting to be fetched.
fn send(decoder: &mut Decoder, packets: &[Packet]) -> Result<(), Fault> {
    let mut bytes: Vec<u8> = with_room(packets.iter().map(|packet| packet.whole.len()).sum())?;
    for packet in packets {
        bytes.extend_from_slice(packet.whole);
    }
    Ok(decoder.send_data(bytes, None, None, None)?)
}

impl From<Error> for Fault {
    fn from(_: Error) -> Self {
        Self::damaged("its AV1 data does not decode to an image")
    }
}

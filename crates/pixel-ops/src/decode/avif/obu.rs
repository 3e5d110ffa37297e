//! The packets of an AV1 stream, which its standard calls OBUs.

use std::iter;

use crate::decode::Fault;

const SEQUENCE_HEADER: u8 = 1;
const TEMPORAL_DELIMITER: u8 = 2;
const FRAME_HEADER: u8 = 3;
const TILE_GROUP: u8 = 4;
const FRAME: u8 = 6;

/// A frame of a few bytes can cost as much as the whole image, which has at most four layers.
const MOST_FRAMES: usize = 16;

/// Enough for each of those to have the 4096 tiles that AV1 allows, in a packet each.
const MOST_PACKETS: usize = MOST_FRAMES * 4096;

pub(super) struct Packet<'a> {
    kind: u8,
    /// The spatial layer.
    pub layer: u8,
    pub whole: &'a [u8],
    payload: &'a [u8],
}

/// The payload of the first sequence header in `start`, which is a stream or the start of one.
pub(super) fn sequence_header(start: &[u8]) -> Result<&[u8], Fault> {
    let mut packets = packets(start).flatten();
    let header = packets.find(|packet| packet.kind == SEQUENCE_HEADER);
    let header = header.ok_or_else(|| Fault::damaged("its AV1 data has no sequence header"))?;
    Ok(header.payload)
}

/// The packets that pixels depend on, provided that they keep to the first sequence header.
pub(super) fn essentials(stream: &[u8]) -> Result<Vec<Packet<'_>>, Fault> {
    let header = sequence_header(stream)?;
    let (mut kept, mut frames) = (Vec::new(), 0);
    for packet in packets(stream) {
        let packet = packet.ok_or_else(|| Fault::damaged("its AV1 data has a broken packet"))?;
        match packet.kind {
            SEQUENCE_HEADER if packet.payload != header => {
                return Err(Fault::damaged("its AV1 data has two sequence headers"));
            }
            FRAME | FRAME_HEADER => frames += 1,
            SEQUENCE_HEADER | TEMPORAL_DELIMITER | TILE_GROUP => {}
            _ => continue,
        }
        kept.push(packet);
        if frames > MOST_FRAMES || kept.len() > MOST_PACKETS {
            return Err(Fault::unsupported(format_args!(
                "an image of over {MOST_FRAMES} frames or {MOST_PACKETS} packets"
            )));
        }
    }
    Ok(kept)
}

/// Ends with `None` at a packet that is invalid or incomplete.
fn packets(mut stream: &[u8]) -> impl Iterator<Item = Option<Packet<'_>>> {
    iter::from_fn(move || {
        let packet = (!stream.is_empty()).then(|| first_packet(stream))?;
        stream = packet.as_ref().map_or(&[], |it| &stream[it.whole.len()..]);
        Some(packet)
    })
}

fn first_packet(stream: &[u8]) -> Option<Packet<'_>> {
    const FORBIDDEN: u8 = 0x80;
    const HAS_EXTENSION: u8 = 4;
    const HAS_LENGTH: u8 = 2;
    let header = *stream.first().filter(|&header| header & FORBIDDEN == 0)?;
    let (mut start, layer) = match header & HAS_EXTENSION {
        0 => (1, 0),
        _ => (2, stream.get(1)? >> 3 & 3),
    };
    let mut payload = stream.get(start..)?;
    if header & HAS_LENGTH != 0 {
        // Seven bits a byte, the lowest first. The top bit says that more follow.
        let digits = 1 + payload.iter().take(8).position(|byte| byte & 0x80 == 0)?;
        let push = |len: u64, byte: &u8| len << 7 | u64::from(byte & 0x7f);
        let len = usize::try_from(payload[..digits].iter().rfold(0, push)).ok()?;
        (start, payload) = (start + digits, payload[digits..].get(..len)?);
    }
    Some(Packet {
        kind: header >> 3 & 15,
        layer,
        whole: &stream[..start + payload.len()],
        payload,
    })
}

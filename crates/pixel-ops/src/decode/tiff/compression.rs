//! The compressions that lose nothing.

use std::io::{ErrorKind, Read};

use flate2::bufread::ZlibDecoder;
use weezl::decode::Configuration;
use weezl::{BitOrder, LzwStatus};

use super::fax::Scheme;
use crate::decode::Fault;

#[derive(Clone, Copy)]
pub(super) enum Compression {
    None,
    Fax(Scheme),
    Lzw,
    Deflate,
    PackBits,
}

impl Compression {
    /// From the value of `Tag::Compression`, and of `Tag::T4Options` for Group 3.
    pub fn new(code: u32, t4_options: u32) -> Result<Self, Fault> {
        let name = match code {
            1 => return Ok(Self::None),
            2 => return Ok(Self::Fax(Scheme::RunLengths)),
            3 => {
                let (is_mixed, has_eols) = (t4_options & 1 == 1, None);
                return Ok(Self::Fax(Scheme::Group3 { is_mixed, has_eols }));
            }
            4 => return Ok(Self::Fax(Scheme::Group4)),
            5 => return Ok(Self::Lzw),
            8 | 32946 => return Ok(Self::Deflate),
            32773 => return Ok(Self::PackBits),
            6 => "old-style JPEG",
            34712 => "JPEG 2000",
            34925 => "LZMA",
            50000 => "Zstandard",
            50001 => "WebP",
            _ => return Err(Fault::unsupported(format_args!("compression {code}"))),
        };
        Err(Fault::unsupported(format_args!("{name} compression")))
    }

    /// Fills `out`, whose rows have `stride` bytes, from the next chunk. Data beyond that is ignored.
    pub fn expand(&mut self, data: &[u8], out: &mut [u8], stride: usize) -> Result<(), Fault> {
        match self {
            Self::None => Ok({ data }.read_exact(out)?),
            Self::Fax(scheme) => scheme.decode(data, out, stride),
            Self::Lzw => lzw(data, out),
            Self::Deflate => inflate(data, out),
            Self::PackBits => unpack(data, out).ok_or(Fault::Truncated),
        }
    }
}

fn lzw(mut data: &[u8], mut out: &mut [u8]) -> Result<(), Fault> {
    // Before TIFF 6.0 the codes were packed as in a GIF, which shows in the first one.
    let configuration = match data {
        [0, second, ..] if second & 1 == 1 => Configuration::new(BitOrder::Lsb, 8),
        _ => Configuration::with_tiff_size_switch(BitOrder::Msb, 8),
    };
    let mut decoder = configuration.with_yield_on_full_buffer(true).build();
    loop {
        let step = decoder.decode_bytes(data, out);
        (data, out) = (&data[step.consumed_in..], &mut out[step.consumed_out..]);
        match step.status {
            _ if out.is_empty() => return Ok(()),
            Ok(LzwStatus::Ok) => {}
            Ok(LzwStatus::NoProgress | LzwStatus::Done) => return Err(Fault::Truncated),
            Err(error) => return Err(Fault::damaged(error)),
        }
    }
}

fn inflate(data: &[u8], out: &mut [u8]) -> Result<(), Fault> {
    let mut decoder = ZlibDecoder::new(data);
    decoder.read_exact(out)?;
    // Reading on reaches the checksum, if there is one.
    match decoder.read(&mut [0]) {
        Err(error) if error.kind() != ErrorKind::UnexpectedEof => Err(error.into()),
        _ => Ok(()),
    }
}

fn unpack(mut data: &[u8], mut out: &mut [u8]) -> Option<()> {
    while !out.is_empty() {
        let code = *data.split_off_first()? as i8;
        if code == i8::MIN {
            continue;
        }
        let len = out.len().min(usize::from(code.unsigned_abs()) + 1);
        let run = out.split_off_mut(..len)?;
        match code {
            0.. => run.copy_from_slice(data.split_off(..len)?),
            _ => run.fill(*data.split_off_first()?),
        }
    }
    Some(())
}

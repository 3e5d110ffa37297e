//! AVIF, or the first frame of an animated one, as Pillow reads it through libavif 1.4.
//!
//! The [`container`] says where the AV1 streams of the colour and of the opacity are, and each
//! stream's [`sequence`] header says what it holds. That is all that probing reads. Decoding goes
//! on to [`av1`], joins the tiles as [`planes`], and converts their [`colour`] to RGB.

mod av1;
mod colour;
mod container;
mod grid;
mod obu;
mod planes;
mod sequence;

use std::io::{BufRead, Cursor, Seek};

use self::colour::Conversion;
use self::container::{Contents, File};
use self::grid::Grid;
use self::planes::Planes;
use self::sequence::{Chroma, Sequence};
use super::fault::check_size;
use super::{Fault, Stored};
use crate::{Alpha, Limits};

/// A file in whose headers nothing stands in the way of decoding.
struct Checked {
    stored: Stored,
    colour: (Grid, Sequence),
    opacity: Option<(Grid, Sequence)>,
    conversion: Conversion,
}

pub(super) fn header(reader: impl BufRead + Seek, limits: &Limits) -> Result<Stored, Fault> {
    Ok(check(&mut File::new(reader)?, limits)?.stored)
}

pub(super) fn pixels(bytes: &[u8], alpha: Alpha, limits: &Limits) -> Result<Vec<u8>, Fault> {
    let mut file = File::new(Cursor::new(bytes))?;
    let checked = check(&mut file, limits)?;
    let mut decode = |(grid, sequence): &(Grid, Sequence)| -> Result<Planes, Fault> {
        grid.decode(&mut file, sequence)
    };
    let colour = decode(&checked.colour)?;
    let opacity = checked.opacity.as_ref().map(decode).transpose()?;
    Ok(checked.conversion.to_rgb(&colour, opacity, alpha)?)
}

fn check(file: &mut File<impl BufRead + Seek>, limits: &Limits) -> Result<Checked, Fault> {
    let contents = Contents::read(file, limits)?;
    let size = contents.colour.size;
    limits.check_pixels(size)?;
    let sequence = contents.colour.check(file, limits)?;

    let mut opacity = None;
    if let Some(grid) = contents.opacity {
        check_size(size, grid.size)?;
        let own = grid.check(file, limits)?;
        if own.depth != sequence.depth {
            return Err(Fault::unsupported(format_args!(
                "colour of {} bits with alpha of {}",
                sequence.depth, own.depth
            )));
        }
        opacity = Some((grid, own));
    } else if contents.colour.tiles[0].grey != (sequence.chroma == Chroma::Absent) {
        // Pillow takes its mode from the one and its bytes from the other.
        return Err(Fault::damaged(
            "its av1C box and its AV1 data disagree on whether it is grey",
        ));
    }

    let conversion = Conversion::new(
        &sequence,
        contents.signal.unwrap_or(sequence.signal),
        opacity.as_ref().map(|(_, own)| own.signal),
        contents.premultiplied,
    )?;
    Ok(Checked {
        stored: Stored {
            size,
            orientation: contents.orientation,
        },
        colour: (contents.colour, sequence),
        opacity,
        conversion,
    })
}

//! Holds every backend of `exact-jpeg` to a verdict.

use exact_jpeg::{Backend, Decoder, Error, Options};
use fastrand::Rng;

use crate::{Image, Limits, Verdict};

/// The seed of a first row, and of the heights of the strips that are read from there.
#[derive(Clone, Copy, Debug)]
pub struct Strips(pub u64);

/// Decodes `file` on every backend, whole and in strips.
///
/// # Errors
/// With the first departure from the verdict, in words.
pub fn check(file: &[u8], verdict: &Verdict, limits: Limits, strips: Strips) -> Result<(), String> {
    for backend in Backend::available() {
        let mut options = Options::default();
        options.backend = backend;
        options.max_pixels = limits.max_pixels;
        options.max_scans = limits.max_scans.into();

        judge(whole(file, &options), verdict).map_err(|why| format!("{backend}, whole: {why}"))?;
        judge(in_strips(file, &options, strips), verdict)
            .map_err(|why| format!("{backend}, {strips:?}: {why}"))?;
    }
    Ok(())
}

/// An image without the pixels above `first_row`.
struct Part {
    first_row: u32,
    image: Image,
}

impl Part {
    fn blank(decoder: &Decoder, first_row: u32) -> Self {
        let image = Image {
            width: decoder.width(),
            height: decoder.height(),
            channels: decoder.colour().channels(),
            pixels: Vec::new(),
        };
        Self { first_row, image }
    }
}

fn whole(file: &[u8], options: &Options) -> Result<Part, Error> {
    let decoder = Decoder::with_options(file, options)?;
    let mut part = Part::blank(&decoder, 0);
    part.image.pixels = decoder.pixels()?;
    Ok(part)
}

fn in_strips(file: &[u8], options: &Options, Strips(seed): Strips) -> Result<Part, Error> {
    let mut random = Rng::with_seed(seed);
    let decoder = Decoder::with_options(file, options)?;
    let height = decoder.height();
    let first_row = if random.bool() {
        random.u32(..height)
    } else {
        0
    };
    let mut part = Part::blank(&decoder, first_row);
    let stride = part.image.width as usize * part.image.channels;
    // Not zeros, which a row left unwritten would too often equal.
    part.image.pixels = vec![0xA5; (height - first_row) as usize * stride];

    let tallest = 1 << random.u32(..8);
    let mut rows = decoder.rows(first_row)?;
    let mut rest = &mut part.image.pixels[..];
    while !rest.is_empty() {
        let len = rest.len().min(random.usize(..=tallest) * stride);
        let (strip, below) = rest.split_at_mut(len);
        rows.read(strip)?;
        rest = below;
    }
    rows.finish()?;
    Ok(part)
}

fn judge(result: Result<Part, Error>, verdict: &Verdict) -> Result<(), String> {
    use Verdict::{Decode, DecodeOrRefuse, DecodeUnlessCut, Open, Refuse};
    match (result, verdict) {
        (Ok(part), Decode(image) | DecodeUnlessCut(image) | DecodeOrRefuse(image)) => {
            compare(&part, image)
        }
        (Ok(_), Refuse(outcome)) => Err(format!("decoded, but C gives {outcome:?}")),
        (Err(Error::Truncated), DecodeUnlessCut(_)) => Ok(()),
        (Err(error), Decode(_) | DecodeUnlessCut(_)) => Err(format!("C decodes it, but: {error}")),
        (Err(_), DecodeOrRefuse(_) | Refuse(_)) | (_, Open) => Ok(()),
    }
}

fn compare(Part { first_row, image }: &Part, expected: &Image) -> Result<(), String> {
    let shape = |image: &Image| [image.width, image.height, image.channels as u32];
    if shape(image) != shape(expected) {
        return Err(format!("{:?}, not {:?}", shape(image), shape(expected)));
    }
    let stride = image.width as usize * image.channels;
    let skipped = *first_row as usize * stride;
    let (ours, theirs) = (&image.pixels[..], &expected.pixels[skipped..]);
    if ours == theirs {
        return Ok(());
    }
    let Some(at) = ours.iter().zip(theirs).position(|(a, b)| a != b) else {
        return Err(format!("{} bytes, not {}", ours.len(), theirs.len()));
    };
    let (x, y) = (at % stride / image.channels, (skipped + at) / stride);
    Err(format!(
        "from row {first_row}, channel {} at x {x}, y {y} is {}, not {}",
        at % image.channels,
        ours[at],
        theirs[at],
    ))
}

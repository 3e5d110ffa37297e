//! A file that is resampled as it is decoded gives what its decoded image gives.
#![cfg(feature = "decode")]

mod strategies;

use std::path::Path;

use pixel_ops::{
    Alpha, Error, Filter, Format, Image, Layout, Levels, Limits, Normalise, Profile, Resampler,
    Size, Source, View, decode,
};
use proptest::prelude::*;
use proptest::sample::select;
use strategies::{arithmetic, image, seeded, small_size, view};

const FILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/files");

fn names() -> Vec<String> {
    let entries = std::fs::read_dir(FILES).unwrap();
    let mut names =
        Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

fn file(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(FILES).join(name)).unwrap()
}

fn png(image: &Image) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, image.size().width, image.size().height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(image.as_bytes()).unwrap();
    writer.finish().unwrap();
    bytes
}

fn open(bytes: &[u8]) -> Result<Source<'_>, Error> {
    Source::open(bytes, Alpha::White, &Limits::default())
}

fn written(
    (filter, profile): (Filter, Profile),
    source: Source,
    view: &View,
) -> Result<Vec<u8>, Error> {
    let levels = Levels::new(&Normalise::default(), profile);
    let mut out = vec![0x55; view.len()?];
    let targets = vec![(view, out.as_mut_slice().into())];
    Resampler::new(filter, profile).write_blanks(source, &levels, targets)?;
    Ok(out)
}

fn check(arithmetic: (Filter, Profile), bytes: &[u8], view: &View) {
    let image = decode(bytes, Alpha::White, &Limits::default()).unwrap();
    let source = open(bytes).unwrap();
    assert_eq!(source.size(), image.size());
    source.check().unwrap();
    let found = written(arithmetic, source, view).unwrap();
    let expected = written(arithmetic, Source::from(&image), view).unwrap();
    assert_eq!(found.iter().zip(expected).position(|(&a, b)| a != b), None);
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn every_kind_of_file_streams_its_own_pixels(
        arithmetic in arithmetic(),
        name in select(names()),
        view in view(),
    ) {
        check(arithmetic, &file(&name), &view);
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_png_can_be_entered_at_any_strip(
        arithmetic in arithmetic(),
        image in image(small_size()),
        view in view(),
    ) {
        check(arithmetic, &png(&image), &view);
    }
}

#[test]
fn a_cut_file_is_refused_even_if_a_crop_hides_its_end() {
    let tile = Size::square(2);
    let corner = View {
        resized: Size::square(200),
        ..View::stretched(tile, Layout::Tiles { tile })
    };
    let tall = Size::new(50, 4000);
    let ramp = Vec::from_iter((0..3 * tall.area()).map(|at| (at * at % 251) as u8));
    let files = [
        (file("444.jpg"), Format::Jpeg),
        (file("grey.jpg"), Format::Jpeg),
        (png(&Image::new(tall, ramp).unwrap()), Format::Png),
    ];
    for (bytes, expected) in files {
        let cut = &bytes[..bytes.len() - 30];
        let write =
            |source| written((Filter::Bilinear, Profile::Pillow), source, &corner).map(drop);
        for outcome in [
            open(cut).and_then(write),
            open(cut).and_then(|source| source.check()),
        ] {
            let refused = matches!(outcome, Err(Error::Truncated { format }) if format == expected);
            assert!(refused, "{expected}: {outcome:?}");
        }
    }
}

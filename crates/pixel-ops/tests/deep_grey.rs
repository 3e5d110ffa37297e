//! Grey of more than 8 bits, given in memory.

use pixel_ops::{Alpha, Error, Image, Size};

const SIZE: Size = Size::new(2, 2);

fn grey(levels: [u8; 4]) -> Image<'static> {
    Image::from_channels(SIZE, &levels, 1, Alpha::Drop).unwrap()
}

#[test]
fn sixteen_bits_give_their_high_byte_which_meets_the_low_byte_of_the_key() {
    let levels = [0x00ff, 0x1234, 0x3412, 0xfeff];
    for (key, alpha, expected) in [
        (None, Alpha::White, [0, 0x12, 0x34, 0xfe]),
        (Some(0x1234), Alpha::White, [0, 0x12, 255, 0xfe]),
        (Some(0x1234), Alpha::Drop, [0, 0x12, 0x34, 0xfe]),
    ] {
        let image = Image::from_grey16(SIZE, &levels, key, alpha).unwrap();
        assert_eq!(image.as_bytes(), grey(expected).as_bytes());
    }
}

#[test]
#[cfg(feature = "decode")]
fn sixteen_bits_in_memory_equal_their_png() {
    let (size, levels) = (Size::square(256), Vec::from_iter(0..=u16::MAX));
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size.width, size.height);
    encoder.set_depth(png::BitDepth::Sixteen);
    encoder.set_trns(&[0x12, 0x34]);
    let samples = Vec::from_iter(levels.iter().flat_map(|level| level.to_be_bytes()));
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(&samples).unwrap();
    writer.finish().unwrap();
    for alpha in [Alpha::White, Alpha::Drop] {
        assert_eq!(
            Image::from_grey16(size, &levels, Some(0x1234), alpha).unwrap(),
            pixel_ops::decode(&file, alpha, &Default::default()).unwrap()
        );
    }
}

#[test]
fn wide_grey_loses_its_fractions() {
    let levels = [-0.0, 7.9, 254.5, 255.0];
    for (key, expected) in [(None, [0, 7, 254, 255]), (Some(0x107), [0, 255, 254, 255])] {
        let image = Image::from_wide_grey(SIZE, &levels, key, Alpha::White).unwrap();
        assert_eq!(image.as_bytes(), grey(expected).as_bytes());
    }
}

#[test]
fn wide_grey_beyond_a_byte_is_refused() {
    for bad in [-0.5, 255.5, f32::INFINITY, f32::NAN] {
        let error = Image::from_wide_grey(SIZE, &[0.0, 1.0, 2.0, bad], None, Alpha::White);
        let error = error.unwrap_err();
        assert!(matches!(error, Error::LevelRange { level } if level.to_bits() == bad.to_bits()));
    }
}

#[test]
fn a_wrong_length_is_refused() {
    assert!(matches!(
        Image::from_grey16(SIZE, &[0; 5], None, Alpha::White),
        Err(Error::InputLength {
            size: SIZE,
            expected: 8,
            actual: 10
        })
    ));
}

//! An image of the `image` crate gives what its file gives.

use std::{io::Cursor, sync::Arc};

use image::{ColorType, DynamicImage, ImageBuffer, ImageFormat, RgbImage, Rgba};
use vlm_processors::{Alpha, Batch, Error, ImageError, ImageSource, Options, Processor};

fn encode(source: impl Into<ImageSource>, alpha: Alpha) -> Result<Batch, Error> {
    let folder = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/models/qwen2-vl"
    );
    let mut options = Options::default();
    options.alpha = alpha;
    let processor = Processor::from_path(folder)?.with_options(options)?;
    processor.plan_images([source])?.encode()
}

fn deep() -> DynamicImage {
    let pixel =
        |x: u32, y: u32| Rgba([x * 1601, y * 2003, x * y * 53, (x + y) * 907].map(|it| it as u16));
    DynamicImage::ImageRgba16(ImageBuffer::from_fn(40, 32, pixel))
}

#[test]
fn every_integer_type_equals_its_png() {
    let image = deep();
    let types: [DynamicImage; 8] = [
        image.to_luma8().into(),
        image.to_luma_alpha8().into(),
        image.to_rgb8().into(),
        image.to_rgba8().into(),
        image.to_luma16().into(),
        image.to_luma_alpha16().into(),
        image.to_rgb16().into(),
        image,
    ];
    for image in types.map(Arc::new) {
        let mut file = Cursor::new(Vec::new());
        image.write_to(&mut file, ImageFormat::Png).unwrap();
        for alpha in [Alpha::White, Alpha::Drop] {
            let expected = encode(&file.get_ref()[..], alpha).unwrap();
            assert!(
                encode(image.clone(), alpha).unwrap() == expected,
                "{:?}",
                image.color()
            );
        }
    }
}

#[test]
fn rgb_keeps_its_buffer_even_one_with_bytes_to_spare() {
    let exact = deep().to_rgb8();
    let bytes = [exact.as_raw(), &[7; 5][..]].concat();
    let start = bytes.as_ptr();
    let source = ImageSource::from(RgbImage::from_raw(40, 32, bytes).unwrap());
    assert!(matches!(&source, ImageSource::Dynamic(it) if it.as_bytes().as_ptr() == start));
    assert!(encode(source, Alpha::White).unwrap() == encode(exact, Alpha::White).unwrap());
}

#[test]
fn floats_and_empty_images_are_refused() {
    let cause = |image| match encode(image, Alpha::White) {
        Err(Error::Image { cause, .. }) => cause,
        other => panic!("{other:?}"),
    };
    let floats = cause(DynamicImage::new(9, 9, ColorType::Rgb32F));
    assert!(matches!(floats, ImageError::FloatSamples));
    let empty = cause(DynamicImage::new(0, 9, ColorType::Rgb8));
    assert!(empty.to_string().contains("0x9"), "{empty}");
}

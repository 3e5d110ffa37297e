//! Any picture, view and arithmetic: every backend writes what the scalar one does.

#![no_main]

use half::{bf16, f16};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use libfuzzer_sys::fuzz_target;
use pixel_ops::{
    Backend, Element, Filter, Image, Layout, Levels, Normalise, Profile, Resampler, Size, View,
};

/// Mostly small, at times long and thin.
fn size(input: &mut Unstructured) -> Result<Size> {
    let (width, height) = *input.choose(&[(8, 8), (70, 70), (200, 40), (3000, 3), (3, 3000)])?;
    Ok(Size::new(
        input.int_in_range(1..=width)?,
        input.int_in_range(1..=height)?,
    ))
}

fn view(input: &mut Unstructured) -> Result<View> {
    let resized = size(input)?;
    let [a, b, c, across, down] = input.arbitrary::<[u8; 5]>()?.map(u32::from);
    let (patch, merge, frames) = (1 + a % 18, 1 + b % 3, 1 + c % 2);
    let tile = Size::new(1 + a % 80, 1 + b % 40);
    let (layout, cell) = match input.int_in_range(0..=2)? {
        0 => return Ok(View::stretched(resized, Layout::Tiles { tile: resized })),
        1 => (Layout::Tiles { tile }, tile),
        _ => (
            Layout::Patches {
                patch,
                merge,
                frames,
            },
            Size::square(patch * merge),
        ),
    };
    let canvas = Size::new(cell.width * (1 + across % 3), cell.height * (1 + down % 2));
    let mut view = View::stretched(canvas, layout);
    (view.resized, view.fill) = (resized, input.arbitrary()?);
    (view.left, view.top) = (input.int_in_range(-40..=40)?, input.int_in_range(-40..=40)?);
    Ok(view)
}

fn compare<T: Element>(scalar: Resampler, image: &Image, view: &View, levels: Levels<T>) {
    let write = |resampler: Resampler| {
        let mut out = vec![T::default(); view.len().unwrap()];
        resampler.write(image, view, &levels, &mut out).unwrap();
        (out, resampler.resize(image, view.resized).unwrap())
    };
    let expected = write(scalar);
    for backend in Backend::available().filter(|&backend| backend != Backend::SCALAR) {
        assert!(
            write(scalar.with_backend(backend)) == expected,
            "{backend}: {image:?} {view:?}"
        );
    }
}

fn run(mut input: Unstructured) -> Result<()> {
    let (size, view) = (size(&mut input)?, view(&mut input)?);
    let filter = *input.choose(&[Filter::Bilinear, Filter::Bicubic, Filter::Lanczos])?;
    let profile = *input.choose(&[Profile::Torchvision, Profile::Pillow, Profile::Pillow12])?;
    // A thin picture stretched the other way would take the time of thousands of other inputs.
    if profile.between_passes(size, view.resized).area() > 30_000 {
        return Ok(());
    }
    let fractions = |bytes: [u8; 3]| bytes.map(|byte| (f64::from(byte) + 1.0) / 257.0);
    let mean_std: Option<([u8; 3], [u8; 3])> = input.arbitrary()?;
    let mut steps = Normalise::default();
    steps.rescale = *input.choose(&[None, Some(1.0 / 255.0), Some(1.0 / 127.5)])?;
    steps.mean_std = mean_std.map(|(mean, std)| (fractions(mean), fractions(std)));
    let element = input.int_in_range(0..=3)?;

    // The rest of the input is repeated, in an allocation with no byte to spare.
    let pattern = [input.take_rest(), &[0, 255]].concat();
    let mut pixels = Vec::with_capacity(3 * size.area() as usize);
    pixels.extend(pattern.iter().cycle().take(pixels.capacity()));
    let image = Image::new(size, pixels).unwrap();

    let scalar = Resampler::new(filter, profile).with_backend(Backend::SCALAR);
    match element {
        0 => compare(scalar, &image, &view, Levels::<f32>::new(&steps, profile)),
        1 => compare(scalar, &image, &view, Levels::<bf16>::new(&steps, profile)),
        2 => compare(scalar, &image, &view, Levels::<f16>::new(&steps, profile)),
        _ => compare(scalar, &image, &view, Levels::<u8>::new(&steps, profile)),
    }
    Ok(())
}

fuzz_target!(|bytes: &[u8]| {
    let _ = run(Unstructured::new(bytes));
});

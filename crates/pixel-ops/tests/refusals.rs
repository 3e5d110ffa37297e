//! Sizes, views and buffers that are refused, with the words for each.

use pixel_ops::{
    Alpha, Error, Filter, Image, Layout, Levels, Normalise, Profile, Resampler, Size, View, zeroed,
};

const SIZE: Size = Size::new(4, 2);
const WHOLE: Layout = Layout::Tiles { tile: SIZE };

#[track_caller]
fn check<T: std::fmt::Debug>(outcome: Result<T, Error>, message: &str) {
    assert_eq!(outcome.unwrap_err().to_string(), message);
}

#[test]
fn pictures() {
    check(
        Image::new(Size::new(0, 3), vec![]),
        "a size of 0x3 holds no pixel",
    );
    check(
        Image::new(SIZE, vec![0; 23]),
        "a picture of 4x2 takes 24 bytes but 23 were given",
    );
    let from_channels = |channels| Image::from_channels(SIZE, &[0; 40], channels, Alpha::White);
    check(
        from_channels(4),
        "a picture of 4x2 takes 32 bytes but 40 were given",
    );
    check(from_channels(5), "a picture has 1 to 4 channels, not 5");
    check(
        Image::new(Size::square(u32::MAX), vec![]),
        "a size of 4294967295x4294967295 holds more values than this machine can address",
    );
}

#[test]
fn views() {
    let view = View::stretched(SIZE, WHOLE);
    check(
        View {
            resized: Size::new(5, 0),
            ..view
        }
        .len(),
        "a size of 5x0 holds no pixel",
    );
    check(
        View {
            canvas: Size::new(0, 2),
            ..view
        }
        .len(),
        "a size of 0x2 holds no pixel",
    );
    check(
        View {
            layout: Layout::Tiles {
                tile: Size::new(3, 2),
            },
            ..view
        }
        .len(),
        "a canvas of 4x2 cannot be cut into whole tiles of 3x2",
    );
    let patches = |patch, merge, frames| Layout::Patches {
        patch,
        merge,
        frames,
    };
    let empty_tile = Layout::Tiles {
        tile: Size::new(0, 2),
    };
    for layout in [
        empty_tile,
        patches(0, 1, 1),
        patches(1, 0, 1),
        patches(1, 1, 0),
        patches(2, 2, 1),
        patches(u32::MAX, u32::MAX, 1),
    ] {
        assert!(
            matches!(View { layout, ..view }.len(), Err(Error::Layout { .. })),
            "{layout}"
        );
    }
}

#[test]
fn a_wrong_buffer_leaves_the_others_unwritten() {
    let image = Image::new(SIZE, vec![9; 24]).unwrap();
    let view = View::stretched(SIZE, WHOLE);
    let levels = Levels::<u8>::new(&Normalise::default(), Profile::Pillow);
    let (mut right, mut long) = ([0; 24], [0; 25]);
    let resampler = Resampler::new(Filter::Bilinear, Profile::Pillow);
    check(
        resampler.write_all(
            &image,
            &levels,
            &mut [(&view, &mut right), (&view, &mut long)],
        ),
        "the view has 24 values but the output buffer holds 25",
    );
    assert_eq!(right, [0; 24]);
}

#[test]
fn allocations() {
    assert_eq!(zeroed::<f32>(0).unwrap(), []);
    assert!(
        zeroed::<f32>(3 << 20)
            .unwrap()
            .iter()
            .all(|value| value.to_bits() == 0)
    );
    assert!(matches!(
        zeroed::<f32>(usize::MAX),
        Err(Error::OutOfMemory { .. })
    ));
    let most = isize::MAX as usize;
    check(
        zeroed::<u8>(most),
        &format!("out of memory: {most} bytes could not be allocated"),
    );
}

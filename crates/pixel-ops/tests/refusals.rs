//! Sizes, views and buffers that are refused, with the words for each.

mod refused;

use std::hint::black_box;

use pixel_ops::{
    Alpha, Error, Filter, Image, Layout, Levels, Normalise, Profile, Resampler, Size, View,
    uncleared, zeroed,
};
use refused::assert_refused;

const SIZE: Size = Size::new(4, 2);
const WHOLE: Layout = Layout::Tiles { tile: SIZE };

#[test]
fn pictures() {
    assert_refused!(
        Image::new(Size::new(0, 3), vec![]),
        Error::EmptySize { .. },
        "a size of 0x3 holds no pixel",
    );
    assert_refused!(
        Image::new(SIZE, vec![0; 23]),
        Error::InputLength { .. },
        "an image of 4x2 takes 24 bytes but 23 were given",
    );
    let from_channels = |channels| Image::from_channels(SIZE, &[0; 40], channels, Alpha::White);
    assert_refused!(
        from_channels(4),
        Error::InputLength { .. },
        "an image of 4x2 takes 32 bytes but 40 were given",
    );
    assert_refused!(
        from_channels(5),
        Error::Channels { .. },
        "an image has 1 to 4 channels, not 5"
    );
    assert_refused!(
        Image::new(Size::square(u32::MAX), vec![]),
        Error::TooLarge { .. },
        "a size of 4294967295x4294967295 holds more values than this machine can address",
    );
}

#[test]
fn views() {
    let view = View::stretched(SIZE, WHOLE);
    assert_refused!(
        View {
            resized: Size::new(5, 0),
            ..view
        }
        .len(),
        Error::EmptySize { .. },
        "a size of 5x0 holds no pixel",
    );
    assert_refused!(
        View {
            canvas: Size::new(0, 2),
            ..view
        }
        .len(),
        Error::EmptySize { .. },
        "a size of 0x2 holds no pixel",
    );
    assert_refused!(
        View {
            layout: Layout::Tiles {
                tile: Size::new(3, 2),
            },
            ..view
        }
        .len(),
        Error::Layout { .. },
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
    assert_refused!(
        resampler.write_all(
            &image,
            &levels,
            &mut [(&view, &mut right), (&view, &mut long)],
        ),
        Error::OutputLength { .. },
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
    assert_refused!(
        zeroed::<u8>(most),
        Error::OutOfMemory { .. },
        &format!("out of memory: {most} bytes could not be allocated"),
    );
}

#[test]
fn a_new_buffer_shows_nothing_of_a_freed_one() {
    // Once a large block has been freed, glibc reuses the memory of the next ones.
    for len in [100, 5000, 1 << 20, 1 << 20, 1 << 20] {
        drop(black_box(vec![0xa5_u8; len]));
        assert!(uncleared::<u8>(len).unwrap().iter().all(|&byte| byte == 0));
    }
}

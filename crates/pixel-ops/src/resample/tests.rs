//! Writing a stream as it is stored equals turning it upright, taking each step, and then writing.
//!
//! These are unit tests so that a stream can be in any orientation, and claim to be worth any
//! number of threads however small it is.

#[path = "../../tests/strategies/mod.rs"]
mod strategies;

use proptest::prelude::*;

use self::strategies::{arithmetic, image, seeded, small_size, view};
use super::*;
use crate::orientation::Orientation;
use crate::source::{Cost, Reader};
use crate::{Layout, Normalise};

/// An image that can only be had through readers.
struct Streamed<'a> {
    image: &'a Image<'a>,
    /// What skipping a row costs, in hundredths of reading it.
    skip: u64,
    /// Whether its end is damaged.
    cut: bool,
}

impl Stream for Streamed<'_> {
    fn size(&self) -> Size {
        self.image.size()
    }

    fn cost(&self) -> Cost {
        let (read, skip) = (100 << 30, self.skip << 30);
        Cost { read, skip }
    }

    fn reader(&self, first_row: usize) -> Result<Box<dyn Reader + '_>, Error> {
        assert!(first_row < self.size().height as usize);
        let width = self.size().width as usize;
        Ok(Box::new(Rows {
            inner: self.image.reader(first_row)?,
            width,
            columns: 0..width,
            cut: self.cut,
        }))
    }
}

struct Rows<'a> {
    inner: Box<dyn Reader + 'a>,
    width: usize,
    /// It spoils the others, as a decoder may.
    columns: Range<usize>,
    cut: bool,
}

impl Reader for Rows<'_> {
    fn narrow(&mut self, columns: Range<usize>) {
        self.columns = columns;
    }

    fn read(&mut self, rows: &mut [u8]) -> Result<(), Error> {
        self.inner.read(rows)?;
        for row in rows.chunks_exact_mut(3 * self.width) {
            row[..3 * self.columns.start].fill(99);
            row[3 * self.columns.end..].fill(99);
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<(), Error> {
        match self.cut {
            true => Err(Error::Channels { channels: 0 }),
            false => Ok(()),
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Resize(Size),
    Pad([u8; 3]),
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        small_size().prop_map(Step::Resize),
        any::<[u8; 3]>().prop_map(Step::Pad)
    ];
    prop_oneof![Just(Vec::new()), prop::collection::vec(step, 1..3)]
}

fn drawn(size: Size, pixel: impl Fn(u32, u32) -> [u8; 3]) -> Image<'static> {
    let places = (0..size.height).flat_map(|y| (0..size.width).map(move |x| (x, y)));
    Image::new(size, Vec::from_iter(places.flat_map(|(x, y)| pixel(x, y)))).unwrap()
}

fn pixel(image: &Image, x: u32, y: u32) -> Option<[u8; 3]> {
    let Size { width, height } = image.size();
    (x < width && y < height).then(|| image.as_bytes().as_chunks().0[(y * width + x) as usize])
}

fn upright(stored: &Image, orientation: Orientation) -> Image<'static> {
    let Size { width, height } = stored.size();
    let flip = |flipped, at, len| if flipped { len - 1 - at } else { at };
    drawn(orientation.turn(stored.size()), |x, y| {
        let [x, y] = orientation.axes([x, y]);
        let x = flip(orientation.mirrored, x, width);
        pixel(stored, x, flip(orientation.upside_down, y, height)).unwrap()
    })
}

fn padded(image: &Image, colour: [u8; 3]) -> Image<'static> {
    let Size { width, height } = image.size();
    let side = width.max(height);
    let inside = |at: u32, len: u32| at.wrapping_sub((side - len) / 2);
    drawn(Size::square(side), |x, y| {
        pixel(image, inside(x, width), inside(y, height)).unwrap_or(colour)
    })
}

/// The values of each view, written over a value that no level has.
fn written(
    resampler: Resampler,
    mut source: Source,
    steps: &[Step],
    views: &[View],
) -> Result<Vec<Vec<f32>>, Error> {
    for &step in steps {
        source = match step {
            Step::Resize(size) => resampler.resized(source, size)?,
            Step::Pad(colour) => source.padded_to_square(colour),
        };
    }
    let channels_apart = Normalise {
        rescale: None,
        mean_std: Some(([0.0, -256.0, -512.0], [1.0; 3])),
    };
    let levels = Levels::new(&channels_apart, resampler.profile);
    let mut outputs = Vec::from_iter(views.iter().map(|view| vec![-1.0; view.len().unwrap()]));
    let blanks = outputs.iter_mut().map(|out| out.as_mut_slice().into());
    resampler.write_blanks(source, &levels, views.iter().zip(blanks))?;
    Ok(outputs)
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn streaming_and_orientation_change_no_value(
        (filter, profile) in arithmetic(),
        stored in image(small_size()),
        code in 1..=8_u32,
        steps in steps(),
        views in prop::collection::vec((view(), any::<[bool; 4]>()), 1..3),
        (threads, skip) in (1..5_usize, prop::option::weighted(0.8, 0..60_u64)),
    ) {
        let orientation = Orientation::from_code(code);
        let plain = Resampler::new(filter, profile).with_backend(Backend::SCALAR);
        let image = steps.iter().fold(upright(&stored, orientation), |image, step| match *step {
            Step::Resize(size) => plain.resize(&image, size).unwrap(),
            Step::Pad(colour) => padded(&image, colour),
        });
        // Now and then an axis stays, and its pass is skipped.
        let views = Vec::from_iter(views.into_iter().map(|(mut view, coins)| {
            if coins[0] && coins[1] {
                view.resized.width = image.size().width;
            }
            if coins[2] && coins[3] {
                view.resized.height = image.size().height;
            }
            view
        }));
        let expected = written(plain, Source::from(&image), &[], &views).unwrap().concat();

        for backend in Backend::available() {
            let resampler = plain.with_backend(backend).with_threads(threads.try_into().unwrap());
            let source = match skip {
                Some(skip) => Source::new(Streamed { image: &stored, skip, cut: false }, orientation),
                None => Source::new(stored.view(), orientation),
            };
            let found = written(resampler, source, &steps, &views).unwrap().concat();
            let difference = found.iter().zip(&expected).position(|(a, b)| a != b);
            prop_assert_eq!(difference, None, "on {}", backend);
        }
    }
}

/// The values of a view of `crop`, written row by row or with channels last, and then put in order.
fn written_apart(
    resampler: Resampler,
    source: Source,
    crop: Crop,
    view: &View,
    levels: &Levels<f32>,
) -> Vec<f32> {
    let mut values = vec![-1.0; view.len().unwrap()];
    let out = match view.layout {
        Layout::Tiles { tile } => {
            let rows = values.chunks_exact_mut(tile.width as usize);
            Out::Rows(rows.map(Blank::from).collect())
        }
        Layout::Patches { .. } => Out::ChannelsLast(values.as_mut_slice().into()),
    };
    let crop = Some(crop);
    (resampler.write_blanks(source, levels, [Target { view, crop, out }])).unwrap();
    let Layout::Patches { patch, .. } = view.layout else {
        return values;
    };
    let patches = values.chunks_exact(3 * (patch * patch) as usize);
    let planes = patches.flat_map(|patch| (0..3).map(move |at| patch[at..].iter().step_by(3)));
    planes.flatten().copied().collect()
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_crop_is_resampled_as_if_cut_out_and_values_may_lie_apart(
        (filter, profile) in arithmetic(),
        stored in image(small_size()),
        code in 1..=8_u32,
        edges in any::<[u32; 4]>(),
        (mut view, coins) in (view(), any::<[bool; 3]>()),
        threads in 1..5_usize,
    ) {
        let orientation = Orientation::from_code(code);
        let image = upright(&stored, orientation);
        let Size { width, height } = image.size();
        let (left, top) = (edges[0] % width, edges[1] % height);
        let size = Size::new(1 + edges[2] % (width - left), 1 + edges[3] % (height - top));
        let cut_out = drawn(size, |x, y| pixel(&image, left + x, top + y).unwrap());
        if let Layout::Patches { frames, .. } = &mut view.layout {
            *frames = 1;
        }
        view.resized.width = if coins[0] { size.width } else { view.resized.width };
        view.resized.height = if coins[1] { size.height } else { view.resized.height };
        let mean_std = coins[2].then_some(([0.0, -256.0, -512.0], [1.0; 3]));
        let levels = Levels::new(&Normalise { rescale: None, mean_std }, profile);
        let plain = Resampler::new(filter, profile).with_backend(Backend::SCALAR);
        let mut expected = vec![-1.0; view.len().unwrap()];
        plain.write(&cut_out, &view, &levels, &mut expected).unwrap();

        for backend in Backend::available() {
            let resampler = plain.with_backend(backend).with_threads(threads.try_into().unwrap());
            let source = Source::new(Streamed { image: &stored, skip: 10, cut: false }, orientation);
            let found = written_apart(resampler, source, Crop { left, top, size }, &view, &levels);
            let difference = found.iter().zip(&expected).position(|(a, b)| a != b);
            prop_assert_eq!(difference, None, "on {}", backend);
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn damage_shows_whatever_the_views_hide(
        (filter, profile) in arithmetic(),
        stored in image(small_size()),
        code in 1..=8_u32,
        steps in steps(),
        views in prop::collection::vec(view(), 0..3),
        threads in 1..5_usize,
    ) {
        let stream = Streamed { image: &stored, skip: 0, cut: true };
        let source = Source::new(stream, Orientation::from_code(code));
        let resampler = Resampler::new(filter, profile).with_threads(threads.try_into().unwrap());
        let outcome = written(resampler, source, &steps, &views);
        let refused = matches!(outcome, Err(Error::Channels { .. }));
        prop_assert!(refused);
    }
}

/// The generated views are too small for a tile to be written in parts, or patches past the cache.
#[test]
fn large_views_are_turned_like_small_ones() {
    let stored = drawn(Size::new(40, 30), |x, y| {
        [6 * x, 8 * y, x * y].map(|level| level as u8)
    });
    let tile = Size::new(530, 20);
    let patches = Layout::Patches {
        patch: 14,
        merge: 2,
        frames: 8,
    };
    let views = [
        View::stretched(Size::new(1060, 40), Layout::Tiles { tile }),
        View::stretched(Size::new(448, 420), patches),
    ];
    let resampler = Resampler::new(Filter::Bicubic, Profile::Torchvision);
    for code in 2..=8 {
        let orientation = Orientation::from_code(code);
        let image = upright(&stored, orientation);
        let [found, expected] = [
            Source::new(stored.view(), orientation),
            Source::from(&image),
        ]
        .map(|source| written(resampler, source, &[], &views).unwrap());
        assert!(found == expected, "code {code}");
    }
}

#[test]
fn a_watched_source_stops_at_the_next_strip() {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    let image = drawn(Size::new(20, 2000), |x, y| [x, y, 0].map(|it| it as u8));
    let tile = Size::square(50);
    let views = [View::stretched(tile, Layout::Tiles { tile })];
    let resampler = Resampler::new(Filter::Bicubic, Profile::Torchvision);
    let steps: [fn(Source<'_>) -> Source<'_>; 3] = [
        |source| source,
        |source| source.padded_to_square([0; 3]),
        |source| {
            let resampler = Resampler::new(Filter::Bilinear, Profile::Pillow);
            resampler.resized(source, Size::square(90)).unwrap()
        },
    ];
    for step in steps {
        let asked = AtomicUsize::new(0);
        let source = Source::from(&image).watched(|| asked.fetch_add(1, Relaxed) == 3);
        let outcome = written(resampler, step(source), &[], &views);
        assert!(matches!(outcome, Err(Error::Stopped)));
        assert_eq!(asked.into_inner(), 4);
    }
}

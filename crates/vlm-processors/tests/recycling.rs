//! No value of an earlier output shows in a later one. The pool is the process's, so these tests
//! have a binary of their own, and take turns.

use std::{
    fs,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use vlm_processors::{
    ErrorKind, Message, Options, Part, PixelType, Plan, Processor, Request, Side, Tensor, pool,
};

const MODELS: [&str; 7] = [
    "qwen2-vl",
    "qwen3.5",
    "llava-next",
    "granite-4",
    "llava-onevision",
    "llava-1.5",
    "idefics3",
];

/// The size from which a buffer is recycled.
const LARGE: usize = 1 << 20;

fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn fixture(name: impl AsRef<Path>) -> PathBuf {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    fixtures.join(name)
}

fn processor(model: &str, change: impl FnOnce(&mut Options)) -> Processor {
    let mut options = Options::default();
    change(&mut options);
    let processor = Processor::from_path(fixture("models").join(model)).unwrap();
    processor.with_options(options).unwrap()
}

fn file(name: &str) -> Vec<u8> {
    fs::read(fixture("pictures").join(name)).unwrap()
}

/// Rows that differ in their images' number and shape, so that they need padding. There are enough
/// for `pixel_values` to be large.
fn uneven_rows(processor: &Processor) -> Vec<Request> {
    let row = |names: &[&str]| {
        let images = names.iter().map(|name| Part::image(file(name)));
        Request::new([
            Message::new("user", images.chain([Part::text("What?")])),
            Message::new("assistant", [Part::text("That.")]),
        ])
    };
    let rows = [
        row(&["large.jpg", "strip.png", "turned.jpg"]),
        row(&["tall.png"]),
        row(&["dot.png", "wide.png"]),
    ];
    let plan = processor.plan(&rows).unwrap();
    let mut outputs = plan.outputs().iter();
    let pixels = outputs.find(|it| it.name() == "pixel_values").unwrap();
    let count = rows.len() * LARGE.div_ceil(pixels.bytes() as usize);
    rows.into_iter().cycle().take(count).collect()
}

/// Leaves the pool holding only a slightly larger buffer of poison for each large tensor of
/// `like`, and returns their addresses.
fn poison(like: &Plan) -> Vec<*const u8> {
    pool::set_limit(0);
    pool::set_limit(pool::DEFAULT_LIMIT);
    // The pool keeps only element types that it has been asked for.
    let batch = Vec::from_iter(like.encode().unwrap());
    let poisoned = |(_, tensor): &(_, Tensor)| {
        let (dtype, bytes) = (tensor.dtype(), tensor.as_bytes().len());
        let bytes = (bytes >= LARGE).then(|| vec![0xA5; bytes + 4096])?;
        let poison = Tensor::from_bytes(dtype, &[bytes.len() / dtype.size()], &bytes).unwrap();
        let address = poison.as_bytes().as_ptr();
        pool::recycle(poison);
        Some(address)
    };
    batch.iter().filter_map(poisoned).collect()
}

/// Checks that poisoned buffers give the bytes of new ones, and names the tensors that got one.
fn recycled_tensors(plan: &Plan, case: &str) -> Vec<String> {
    pool::set_limit(0);
    let expected = plan.encode().unwrap();
    let poisoned = poison(plan);
    let found = plan.encode().unwrap();
    let mut names = Vec::new();
    for (name, tensor) in &found {
        let (found, expected) = (tensor.as_bytes(), expected[name].as_bytes());
        assert!(found == expected, "{name} differs for {case}");
        if poisoned.contains(&found.as_ptr()) {
            names.push(name.to_owned());
        }
    }
    names
}

#[test]
fn pixels_and_their_padding_overwrite_a_poisoned_buffer() {
    let _turn = turn();
    let dtypes = [
        (PixelType::F32, 1),
        (PixelType::Bf16, 2),
        (PixelType::F16, 1),
        (PixelType::U8, 3),
    ];
    for model in MODELS {
        for (dtype, threads) in dtypes {
            let processor = processor(model, |options| {
                (options.dtype, options.threads) = (Some(dtype), NonZeroUsize::new(threads));
            });
            let plan = processor.plan(&uneven_rows(&processor)).unwrap();
            let case = format!("{model} as {dtype:?}");
            let names = recycled_tensors(&plan, &case);
            assert!(names.contains(&"pixel_values".into()), "{case}");
            if model == "idefics3" && dtype == PixelType::U8 {
                assert!(names.contains(&"pixel_attention_mask".into()));
            }
        }
    }
}

#[test]
fn tokens_and_their_padding_overwrite_a_poisoned_buffer() {
    let _turn = turn();
    for side in [Side::Left, Side::Right] {
        let processor = processor("qwen2-vl", |options| {
            (options.labels, options.positions) = (true, true);
            options.padding_side = Some(side);
            options.pad_to_multiple_of = NonZeroUsize::new(LARGE / 16);
        });
        let plan = processor.plan(&uneven_rows(&processor)[..2]).unwrap();
        let per_token = plan.outputs().iter().filter(|it| it.is_per_token());
        assert_eq!(
            recycled_tensors(&plan, &format!("{side:?}")),
            Vec::from_iter(per_token.map(|it| it.name()))
        );
    }
}

#[test]
fn a_half_written_buffer_is_freed() {
    let _turn = turn();
    let processor = processor("qwen2-vl", |_| ());
    let mut rows = uneven_rows(&processor);
    let jpeg = file("large.jpg");
    let ask = |bytes: &[u8]| Request::user([Part::image(bytes), Part::text("What?")]);
    let whole = [&rows[..], &[ask(&jpeg)]].concat();
    assert_eq!(poison(&processor.plan(&whole).unwrap()).len(), 1);

    rows.push(ask(&jpeg[..jpeg.len() - 200]));
    let error = processor.plan(&rows).unwrap().encode().unwrap_err();
    assert_eq!((error.kind(), pool::held()), (ErrorKind::Media, 0));
}

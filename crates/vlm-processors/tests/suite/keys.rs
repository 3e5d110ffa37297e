//! An item's key, and the cache that goes by it.

use std::{collections::HashMap, fs, num::NonZeroUsize, sync::Arc, thread};

use proptest::prelude::*;
use serde_json::json;
use vlm_processors::{
    Alpha, Batch, ErrorKind, ImageSource, Key, Message, Options, Overflow, Part, PixelType, Plan,
    Processor, Profile, Request, Side, VideoPart, geometry::Size,
};

use crate::{
    MODELS, any_job, assert_refused, edited, fixture, frames, other_settings, picture, processor,
    seeded,
};

fn keys(processor: &Processor, request: Request) -> Vec<Key> {
    let plan = processor.plan(&[request]).unwrap();
    let images = plan.images().map(|it| it.key());
    let all = images.chain(plan.videos().map(|it| it.key()));
    all.map(|key| key.unwrap().unwrap()).collect()
}

fn key(processor: &Processor, part: Part) -> Key {
    keys(processor, Request::user([part]))[0]
}

fn file(name: &str) -> Part {
    Part::image(fixture("pictures").join(name))
}

fn keyed_tensors(plan: &Plan) -> Vec<(Key, Arc<Batch>)> {
    let images = plan.images().map(|it| (it.key(), plan.encode_image(it)));
    let videos = plan.videos().map(|it| (it.key(), plan.encode_video(it)));
    let unwrapped = |(key, tensors): (Result<Option<Key>, _>, Result<_, _>)| {
        (key.unwrap().unwrap(), tensors.unwrap())
    };
    images.chain(videos).map(unwrapped).collect()
}

/// It is the same on every machine and in every release that gives the same tensors.
#[test]
fn a_key_never_changes() {
    let key = key(&processor("qwen2-vl", |_| ()), file("wide.png"));
    assert_eq!(
        key.to_string(),
        "c5734d80ca5f3b664ba7f863b749cfbba68f254add162338d7bb012835c2af92"
    );
    assert_eq!(
        key.as_bytes()[0],
        u8::from_str_radix(&key.to_string()[..2], 16).unwrap()
    );
}

#[test]
fn what_changes_the_tensors_changes_the_key() {
    let with = |change: fn(&mut Options)| processor("qwen2-vl", change);
    let config = |edit| edited("qwen2-vl", json!({"preprocessor_config.json": edit})).unwrap();
    let processors = [
        with(|_| ()),
        with(|it| it.dtype = Some(PixelType::Bf16)),
        with(|it| it.dtype = Some(PixelType::F16)),
        with(|it| it.dtype = Some(PixelType::U8)),
        with(|it| it.resampler = Some(Profile::Pillow)),
        with(|it| it.alpha = Alpha::Drop),
        with(|it| (it.pixels.min, it.pixels.max) = (Some(9000), Some(20_000))),
        with(|it| (it.max_tokens, it.overflow) = (Some(22), Overflow::ShrinkImages)),
        config(json!({"resample": 2})),
        config(json!({"image_mean": [0.1, 0.2, 0.3]})),
        processor("llava-next", |_| ()),
    ];
    let mut all = Vec::from_iter(processors.iter().map(|it| key(it, file("clear.png"))));
    all.push(key(&processors[0], file("wide.png")));
    for (at, key) in all.iter().enumerate() {
        assert_eq!(all.iter().position(|other| other == key), Some(at));
    }
}

#[test]
fn nothing_else_does() {
    let bytes = fs::read(fixture("pictures/wide.png")).unwrap();
    for model in MODELS {
        let other = processor(model, |options| {
            options.threads = NonZeroUsize::new(3);
            (options.positions, options.labels) = (true, true);
            (options.padding_side, options.max_tokens) = (Some(Side::Left), Some(1 << 20));
        });
        let first = Request::user([file("wide.png"), file("tall.png")]);
        let named = Part::image(ImageSource::Named("wide.png".into()));
        let later = Request::new([
            Message::new("user", [file("tall.png"), Part::text("Look")]),
            Message::text("assistant", "Yes"),
            Message::new("user", [Part::image(bytes.clone()), named]),
            Message::text("assistant", "No"),
        ]);
        let first = keys(&processor(model, |_| ()), first);
        assert_eq!(
            keys(&other, later),
            [first[1], first[0], first[0]],
            "{model}"
        );
    }
}

#[test]
fn a_videos_key_has_its_frames_and_the_rate_that_its_tensors_tell() {
    let video = |count, fps, num_frames| {
        let mut video = VideoPart::new(frames(count, Size::new(40, 24)));
        (video.metadata.fps, video.sampling.num_frames) = (Some(fps), Some(num_frames));
        Part::Video(video)
    };
    let timed = edited("qwen2-vl", json!({"processor_config.json": {"processor_class": "Qwen2_5_VLProcessor"}, "preprocessor_config.json": {"processor_class": "Qwen2_5_VLProcessor"}})).unwrap();
    let usual = key(&timed, video(8, 4.0, 4));
    assert_eq!(key(&timed, video(8, 4.0, 4)), usual);
    for other in [video(8, 8.0, 4), video(8, 4.0, 2), video(16, 8.0, 4)] {
        assert_ne!(key(&timed, other), usual);
    }
}

#[test]
fn a_file_that_changes_after_its_key_is_refused() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("a.png");
    let bytes = fs::read(fixture("pictures/wide.png")).unwrap();
    fs::write(&path, &bytes).unwrap();
    let processor = processor("qwen2-vl", |_| ()).with_cache(1 << 20);
    let plan = || {
        processor
            .plan(&[Request::user([Part::image(path.as_path())])])
            .unwrap()
    };
    let (keyed, unread) = (plan(), plan());
    keyed.images().next().unwrap().key().unwrap();
    fs::write(&path, [&bytes[..], b"more"].concat()).unwrap();
    assert_refused(keyed.encode(), ErrorKind::Media, &["a.png", "changed"]);
    assert_eq!(processor.cache_stats().unwrap().items, 0);
    fs::remove_file(&path).unwrap();
    let gone = unread.images().next().unwrap().key();
    assert_refused(gone, ErrorKind::Media, &["a.png"]);
}

proptest! {
    #![proptest_config(seeded(150))]

    /// A few sizes come up again and again, under each family's settings and budgets.
    #[test]
    fn equal_keys_have_equal_tensors(
        model in prop::sample::select(&MODELS[..]),
        chats in prop::collection::vec((prop::collection::vec(0..3usize, 1..4), any::<bool>(), 60..400usize), 2..6),
    ) {
        let mut seen = HashMap::new();
        for (images, own, budget) in chats {
            let sizes = [Size::new(90, 40), Size::new(40, 90), Size::square(60)];
            let mut request = Request::user(images.into_iter().map(|it| picture(sizes[it])));
            if own {
                request.mm_processor_kwargs = other_settings(model);
            }
            let processor = processor(model, |it| (it.max_tokens, it.overflow) = (Some(budget), Overflow::ShrinkImages));
            for (key, tensors) in processor.plan(&[request]).iter().flat_map(keyed_tensors) {
                prop_assert!(*seen.entry(key).or_insert(tensors.clone()) == tensors);
            }
        }
    }

    #[test]
    fn a_cache_changes_no_value_and_keeps_its_bound(job in any_job(), max_bytes in prop_oneof![1..400_000u64, Just(1 << 30)], packed: bool) {
        let cached = job.processor.with_cache(max_bytes);
        let plan = |processor| Some(job.plan(processor)).map(|it| if packed { it.pack().unwrap() } else { it }).unwrap();
        let (plain, mut misses) = (plan(&job.processor), None);
        for _ in 0..2 {
            let plan = plan(&cached);
            prop_assert!(plan.encode().unwrap() == plain.encode().unwrap());
            prop_assert!(keyed_tensors(&plan) == keyed_tensors(&plain));
            let stats = cached.cache_stats().unwrap();
            prop_assert!(stats.bytes <= max_bytes);
            prop_assert!(max_bytes < 1 << 30 || *misses.get_or_insert(stats.misses) == stats.misses);
        }
        // A buffer of another type is not served from it.
        let len = plain.pixel_shape().map_or(0, |shape| shape.iter().product());
        let [mut found, mut expected] = [vec![1u8; len], vec![2u8; len]];
        plan(&cached).encode_into(&mut found).unwrap();
        plain.encode_into(&mut expected).unwrap();
        prop_assert!(found == expected);
    }
}

#[test]
fn a_later_turn_skips_the_earlier_images() {
    let processor = processor("qwen2-vl", |_| ()).with_cache(1 << 24);
    let mut chat = Request::default();
    for turn in 0..5 {
        let photo = picture(Size::new(40 + turn, 30));
        chat.messages.push(Message::new("user", [photo]));
        let for_request = processor.with_options(Options::default()).unwrap();
        for_request.encode(&[chat.clone()]).unwrap();
        chat.messages.push(Message::text("assistant", "Next"));
    }
    let stats = processor.cache_stats().unwrap();
    assert_eq!((stats.misses, stats.hits, stats.items), (5, 10, 5));
    assert_eq!(processor.with_cache(0).cache_stats(), None);
}

#[test]
fn the_item_used_longest_ago_goes_first() {
    let encode = |processor: &Processor, number: u32| {
        let plan = processor.plan_images([ImageSource::from(
            vlm_processors::Image::new(Size::square(9), vec![number as u8; 243]).unwrap(),
        )]);
        keyed_tensors(&plan.unwrap()).remove(0).1
    };
    let plain = processor("clip", |_| ());
    let each = encode(&plain, 0)["pixel_values"].as_bytes().len() as u64;
    let cached = plain.with_cache(3 * each - 1);
    let [first, second] = [0, 1].map(|number| encode(&cached, number));
    encode(&cached, 0);
    encode(&cached, 2);
    assert_eq!(cached.cache_stats().unwrap().bytes, 2 * each);
    assert!(Arc::ptr_eq(&encode(&cached, 0), &first));
    assert!(!Arc::ptr_eq(&encode(&cached, 1), &second));
}

#[test]
fn threads_share_a_cache_that_is_too_small_for_them() {
    let plain = processor("llava-next", |_| ());
    let chat = |number: u32| [Request::user([picture(Size::new(30 + number % 7, 50))])];
    let expected = Vec::from_iter((0..7).map(|it| plain.encode(&chat(it)).unwrap()));
    let max_bytes = 3 * expected[0]["pixel_values"].as_bytes().len() as u64 + 100;
    let cached = plain.with_cache(max_bytes);
    thread::scope(|scope| {
        for step in 1..9 {
            let (cached, expected) = (&cached, &expected);
            scope.spawn(move || {
                for number in (0..40).map(|it| it * step / 3) {
                    assert!(cached.encode(&chat(number)).unwrap() == expected[number as usize % 7]);
                }
            });
        }
    });
    let stats = cached.cache_stats().unwrap();
    assert_eq!(stats.hits + stats.misses, 320);
    assert!(stats.hits > 0 && stats.bytes <= max_bytes);
}

#[cfg(feature = "ffmpeg-tests")]
#[test]
fn video_files_have_keys_of_their_bytes_and_frames() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("a.mp4");
    let mut bytes = fs::read(fixture("../../../video-frames/tests/clips/plain.mp4")).unwrap();
    // An MP4 may end with a box that means nothing.
    bytes.extend(b"\0\0\0\x09free0");
    fs::write(&path, &bytes).unwrap();
    let taking = |count| processor("qwen3.5", |it| it.sampling.num_frames = Some(count));
    let (video, usual) = (Part::video(path.as_path()), taking(4));
    let expected = key(&usual, video.clone());
    assert_eq!(key(&usual, Part::video(bytes.clone())), expected);
    assert_ne!(key(&taking(3), video.clone()), expected);

    let (cached, chat) = (usual.with_cache(1 << 24), [Request::user([video])]);
    for _ in 0..2 {
        assert!(cached.encode(&chat).unwrap() == usual.encode(&chat).unwrap());
    }
    assert_eq!(cached.cache_stats().unwrap().hits, 1);

    // Neither its length nor its date shows this change.
    let plan = usual.plan(&chat).unwrap();
    plan.videos().next().unwrap().key().unwrap();
    let date = path.metadata().unwrap().modified().unwrap();
    *bytes.last_mut().unwrap() = b'1';
    fs::write(&path, &bytes).unwrap();
    let file = fs::File::options().write(true).open(&path).unwrap();
    file.set_modified(date).unwrap();
    assert_refused(plan.encode(), ErrorKind::Media, &["since its key"]);
}

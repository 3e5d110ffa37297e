//! What a server gains from the cache and from the streaming decoder, as ratios on one thread.

mod inputs;

use std::{
    hint::black_box,
    num::NonZeroUsize,
    time::{Duration, Instant},
};

use modelfeed::{Message, Options, Part, Processor, Request, text::EncodeOptions};

const ROUNDS: usize = 15;
const TURNS: usize = 10;

fn main() {
    let mut options = Options::default();
    options.threads = Some(NonZeroUsize::MIN);
    let processor = Processor::from_path(inputs::model()).unwrap();
    let processor = processor.with_options(options).unwrap();
    tenth_turn(&processor);
    streaming(&processor);
}

fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    black_box(work());
    start.elapsed()
}

/// The best time of each contender, over rounds in which they take turns.
fn race<const N: usize>(mut round: impl FnMut() -> [Duration; N]) -> [f64; N] {
    let rounds = Vec::from_iter((0..ROUNDS).map(|_| round()));
    std::array::from_fn(|at| rounds.iter().map(|it| it[at]).min().unwrap().as_secs_f64())
}

/// Each call gets a last photo that no cache has seen: the same file with other bytes after its end.
fn tenth_turn(plain: &Processor) {
    let (file, mut unseen) = (inputs::picture(), TURNS..);
    let mut chat = || {
        let turn = |number: usize| {
            let photo = Part::image([&file[..], &number.to_le_bytes()].concat());
            [
                Message::new("user", [photo, Part::text("What is in this one?")]),
                Message::text("assistant", "It shows a street on a sunny day."),
            ]
        };
        let numbers = (1..TURNS).chain(unseen.next());
        [Request::new(numbers.flat_map(turn).take(2 * TURNS - 1))]
    };
    let in_parts = |processor: &Processor, chat: &[Request]| {
        let plan = processor.plan(chat).unwrap();
        let images = plan.images().map(|it| plan.encode_image(it).unwrap());
        (plan.encode_tokens().unwrap(), Vec::from_iter(images))
    };
    // It is full, as a server's is, so each new photo evicts an old one.
    let sample = chat();
    let images = in_parts(plain, &sample).1;
    let tensors = images.iter().flat_map(|image| image.iter());
    let bytes: usize = tensors.map(|(_, it)| it.as_bytes().len()).sum();
    let cached = plain.with_cache(bytes as u64 * 12 / 10);
    drop(images);
    for _ in 0..2 {
        assert!(cached.encode(&sample).unwrap() == plain.encode(&sample).unwrap());
    }

    let [whole, parts, cached_whole, cached_parts] = race(|| {
        let chats: [_; 4] = std::array::from_fn(|_| chat());
        [
            timed(|| plain.encode(&chats[0]).map(drop).unwrap()),
            timed(|| drop(in_parts(plain, &chats[1]))),
            timed(|| cached.encode(&chats[2]).map(drop).unwrap()),
            timed(|| drop(in_parts(&cached, &chats[3]))),
        ]
    });
    let without = whole.min(parts);
    println!("Tenth turn, without the cache: {:.1} ms", without * 1e3);
    for (name, time) in [("in parts", cached_parts), ("one batch", cached_whole)] {
        let (ms, ratio) = (time * 1e3, without / time);
        println!("Tenth turn, with the cache, {name}: {ms:.1} ms, {ratio:.1} times as fast");
    }
}

fn streaming(processor: &Processor) {
    let ours = processor.tokenizer();
    let theirs = tokenizers::Tokenizer::from_file(inputs::model().join("tokenizer.json")).unwrap();
    let text = [include_str!("../README.md"), "图片里有一只猫 🐈。"].concat();
    let once = ours.ids(&text, &EncodeOptions::default()).unwrap();
    for count in [1_000, 100_000] {
        let ids = Vec::from_iter(once.iter().copied().cycle().take(count));
        let mut texts = [String::new(), String::new()];
        let [own, other] = race(|| {
            texts.iter_mut().for_each(String::clear);
            let mut own = ours.decode_stream(&[], false).unwrap();
            let mut other = theirs.decode_stream(false);
            [
                timed(|| ids.iter().for_each(|&id| texts[0] += own.step(id).unwrap())),
                timed(|| texts[1].extend(ids.iter().filter_map(|&id| other.step(id).unwrap()))),
            ]
        });
        assert!(texts[0] == texts[1]);
        let [own_ns, other_ns] = [own, other].map(|time| time * 1e9 / count as f64);
        println!(
            "Streaming {count} ids: {own_ns:.0} ns an id, tokenizers {other_ns:.0}, {:.1} times as fast",
            other / own
        );
    }
}

//! The tests of the `processor` feature, in one binary.

mod budgets;
mod configs;
mod errors;
mod laws;
mod media;
mod reference;
mod requests;
mod templates;
mod text_only;

use std::{
    collections::{BTreeMap, HashMap},
    fmt::Debug,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use vlm_processors::{
    Batch, Error, ErrorKind, Folder, Image, LocalMedia, Message, Options, Part, Processor, Request,
    geometry::Size,
};

const MODELS: [&str; 8] = [
    "qwen2-vl",
    "qwen3.5",
    "llava-next",
    "granite-4",
    "llava-onevision",
    "llava-1.5",
    "idefics3",
    "qwen-vl",
];

const TEXT_MODELS: [&str; 2] = ["text/llama", "text/qwen"];

fn fixture(name: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures")
        .join(name)
}

/// The files of a fixture folder, with keys set in them. The value "absent" removes a key.
fn files(folder: &str, edits: &Value) -> BTreeMap<String, String> {
    let folder = Folder::open(fixture(folder)).unwrap();
    let read = |name: &str| {
        let text = folder.text(name).unwrap()?;
        let Some(keys) = edits[name].as_object() else {
            return Some((name.into(), text.into()));
        };
        let mut file: serde_json::Map<_, _> = serde_json::from_str(&text).unwrap();
        file.extend(keys.clone());
        file.retain(|_, value| value != "absent");
        Some((name.into(), Value::from(file).to_string()))
    };
    let names = Processor::files_of(&folder).unwrap();
    names.iter().map(String::as_str).filter_map(read).collect()
}

fn load(files: BTreeMap<String, String>) -> Result<Processor, Error> {
    let processor = Processor::from_folder(&Folder::in_memory("model", files))?;
    Ok(processor.with_media(LocalMedia::confined(fixture("pictures")).unwrap()))
}

fn edited(model: &str, edits: Value) -> Result<Processor, Error> {
    load(files(&format!("models/{model}"), &edits))
}

fn processor(model: &str, change: impl FnOnce(&mut Options)) -> Processor {
    static ALL: LazyLock<HashMap<&str, Processor>> = LazyLock::new(|| {
        let vision = MODELS.map(|model| (model, edited(model, json!({})).unwrap()));
        let text = TEXT_MODELS.map(|model| (model, load(files(model, &json!({}))).unwrap()));
        vision.into_iter().chain(text).collect()
    });
    let mut options = Options::default();
    change(&mut options);
    ALL[model].with_options(options).unwrap()
}

fn request(json: Value) -> Request {
    Request::from_value(json).unwrap()
}

fn values(batch: &Batch, name: &str) -> Vec<i64> {
    batch.array::<i64>(name).unwrap().iter().copied().collect()
}

/// The kind says whose fault it is, and the words that the message names the place and the cause.
#[track_caller]
fn assert_refused<T: Debug>(result: Result<T, Error>, kind: ErrorKind, words: &[&str]) {
    let error = result.map(drop).expect_err(&words.join(" "));
    let message = error.to_string();
    assert_eq!(error.kind(), kind, "{message}");
    assert!(
        words.iter().all(|word| message.contains(word)),
        "{message:?} lacks one of {words:?}"
    );
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn picture(size: Size) -> Part {
    let bytes: Vec<_> = (0..size.area() * 3)
        .map(|at| (at * 37 % 251) as u8)
        .collect();
    Part::image(Image::new(size, bytes).unwrap())
}

fn any_model() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&MODELS[..])
}

/// A chat of whole exchanges. Its texts hold special tokens, and start and end with a letter.
fn any_chat() -> impl Strategy<Value = Request> {
    let words = vec![
        "picture",
        " ",
        "\n",
        "图",
        "<image>",
        "<|image_pad|>",
        "<imgpad>",
        "<|im_end|>",
        "</s>",
        "<|end|>",
        "<",
    ];
    let text = || {
        let words = prop::collection::vec(prop::sample::select(words.clone()), 0..5);
        words.prop_map(|words| Part::text(format!("Q{}Z", words.concat())))
    };
    let image =
        (1..160u32, 1..160u32).prop_map(|(width, height)| picture(Size::new(width, height)));
    let exchange = (prop::collection::vec(image, 0..3), text(), text()).prop_map(
        |(images, question, answer)| {
            [
                Message::new("user", images.into_iter().chain([question])),
                Message::new("assistant", [answer]),
            ]
        },
    );
    let system = prop::option::of(text().prop_map(|text| Message::new("system", [text])));
    (system, prop::collection::vec(exchange, 1..4)).prop_map(|(system, exchanges)| {
        Request::new(system.into_iter().chain(exchanges.into_iter().flatten()))
    })
}

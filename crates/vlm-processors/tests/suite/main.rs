//! The tests of the `processor` feature, in one binary.

mod budgets;
mod collating;
mod configs;
mod encoders;
mod errors;
mod info;
mod keys;
mod laws;
mod media;
mod parts;
mod reference;
mod requests;
mod rows;
mod settings;
mod stopping;
mod templates;
mod text_only;
mod video_requests;
mod videos;

use std::{
    collections::{BTreeMap, HashMap},
    fmt::Debug,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Map, Value, json};
use vlm_processors::{
    Batch, Error, ErrorKind, Folder, Image, LocalMedia, Message, Options, Overflow, Part,
    PixelType, Plan, Processor, Request, VideoSource, geometry::Size,
};

const MODELS: [&str; 21] = [
    "qwen2-vl",
    "qwen3.5",
    "llava-next",
    "granite-4",
    "llava-onevision",
    "llava-1.5",
    "idefics3",
    "qwen-vl",
    "gemma-3",
    "gemma-4",
    "glm-4.1v",
    "glm-5.3",
    "pixtral",
    "kimi",
    "internvl",
    "llama-4",
    "lfm2-vl",
    "paddleocr-vl",
    "minicpm-v",
    "granite-docling",
    "smolvlm2",
];

const VIDEO_MODELS: [&str; 7] = [
    "qwen2-vl",
    "qwen3.5",
    "llava-onevision",
    "internvl",
    "smolvlm2",
    "gemma-4",
    "glm-4.1v",
];

const ENCODERS: [&str; 6] = ["clip", "siglip", "vit", "dinov2", "convnext", "resnet"];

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
        let vision = (MODELS.into_iter().chain(ENCODERS))
            .map(|model| (model, edited(model, json!({})).unwrap()));
        let text = TEXT_MODELS.map(|model| (model, load(files(model, &json!({}))).unwrap()));
        vision.chain(text).collect()
    });
    let mut options = Options::default();
    change(&mut options);
    ALL[model].with_options(options).unwrap()
}

/// A video part with `"pattern": [count, width, height]` gets such [`frames`].
fn request(json: Value) -> Request {
    let messages = json["messages"].as_array().into_iter().flatten();
    let parts = messages.filter_map(|it| it["content"].as_array()).flatten();
    let videos = parts.filter(|part| part["type"] == "video");
    let patterns: Vec<Option<(u64, u32, u32)>> = videos
        .map(|part| serde_json::from_value(part["pattern"].clone()).unwrap())
        .collect();
    let mut request = Request::from_value(json).unwrap();
    for (video, pattern) in request.videos_mut().zip(patterns) {
        if let Some((count, width, height)) = pattern {
            video.source = frames(count, Size::new(width, height));
        }
    }
    request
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

/// The token that stands for the features of an image.
fn fill_id(model: &str) -> u32 {
    let processor = processor(model, |_| ());
    let token = match model {
        "gemma-3" => "<image_soft_token>",
        "llama-4" => "<|patch|>",
        _ => processor.image_token(),
    };
    processor.tokenizer().token_to_id(token).unwrap()
}

/// The number of image features that a model makes of a batch, for the families whose tensors tell
/// it without their geometry.
fn features(model: &str, batch: &Batch) -> Option<usize> {
    let entries = batch.get("pixel_values")?.shape()[0];
    let patches = |name, sides| -> usize {
        let products = values(batch, name).into_iter().map(|side| side as usize);
        Vec::from_iter(products)
            .chunks(sides)
            .map(|it| it.iter().product::<usize>())
            .sum()
    };
    Some(match model {
        _ if batch.get("image_grid_thw").is_some() => {
            assert_eq!(patches("image_grid_thw", 3), entries);
            entries / 4
        }
        "gemma-3" | "internvl" | "llama-4" => entries * 4,
        "gemma-4" => {
            values(batch, "image_position_ids")
                .iter()
                .filter(|&&at| at >= 0)
                .count()
                / 8
        }
        "pixtral" => patches("image_sizes", 2) / 64,
        "lfm2-vl" => {
            let mask = batch.array::<i32>("pixel_attention_mask").unwrap();
            assert_eq!(patches("spatial_shapes", 2), mask.sum() as usize);
            mask.sum() as usize / 4
        }
        "minicpm-v" => batch["pixel_values"].shape()[3] / 2 / 16,
        _ => return None,
    })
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

/// Frames in memory, with the pixels that the fixtures' generator gives them.
fn frames(count: u64, size: Size) -> VideoSource {
    let frame = |frame: u64| {
        let bytes = (0..size.area() * 3).map(|at| ((at * 37 + frame * 101) % 251) as u8);
        Image::new(size, Vec::from_iter(bytes)).unwrap()
    };
    (0..count).map(frame).collect()
}

/// Settings under which a family's tensors differ from its usual ones, and still stack with them.
fn other_settings(model: &str) -> Map<String, Value> {
    let settings = match model {
        "gemma-3" => json!({"do_pan_and_scan": true, "pan_and_scan_min_crop_size": 16}),
        "gemma-4" => json!({"max_soft_tokens": 70}),
        "lfm2-vl" => json!({"max_image_tokens": 25}),
        "minicpm-v" => json!({"max_slice_nums": 2}),
        "qwen-vl" => json!({}),
        _ => json!({"resample": 1}),
    };
    settings.as_object().unwrap().clone()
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
    // Pixtral would leave a thinner image without a row.
    let image = (1..160u32, 1..160u32)
        .prop_filter("too thin", |&(width, height)| {
            width.max(height) <= 110 * width.min(height)
        })
        .prop_map(|(width, height)| picture(Size::new(width, height)));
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

/// Requests for a model, with videos if it takes them, under options that change their tensors.
#[derive(Clone)]
struct Job {
    model: &'static str,
    processor: Processor,
    requests: Vec<Request>,
}

impl Job {
    fn plan(&self, processor: &Processor) -> Plan {
        processor.plan(&self.requests).unwrap()
    }
}

impl Debug for Job {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (self.model, self.processor.options(), &self.requests).fmt(f)
    }
}

/// Half of them are over a budget, and have their images and videos shrunk.
fn any_job() -> impl Strategy<Value = Job> {
    let video = prop::option::of((1..9u64, 16..70u32, 16..70u32));
    let chats = prop::collection::vec((any_chat(), video, any::<bool>()), 1..3);
    let dtype = prop::option::of(prop::sample::select(
        &[PixelType::Bf16, PixelType::F16, PixelType::U8][..],
    ));
    let share = prop::option::of(0.5..1.0f64);
    let job = |(model, chats, dtype, share): (_, Vec<(Request, _, _)>, _, Option<f64>)| {
        let request = |(mut chat, video, own): (Request, Option<_>, bool)| {
            if let Some((count, width, height)) = video.filter(|_| VIDEO_MODELS.contains(&model)) {
                let question = chat.messages.iter_mut().rfind(|it| it.role == "user");
                let video = Part::video(frames(count, Size::new(width, height)));
                question.unwrap().content.insert(0, video);
            } else if own {
                chat.mm_processor_kwargs = other_settings(model);
            }
            chat
        };
        let requests = Vec::from_iter(chats.into_iter().map(request));
        let full = processor(model, |_| ()).plan(&requests).ok()?.token_shape()[1];
        let processor = processor(model, |options| {
            (options.dtype, options.positions) = (dtype, true);
            options.max_tokens = share.map(|it| (it * full as f64) as usize);
            options.overflow = share.map_or(Overflow::Error, |_| Overflow::ShrinkImages);
        });
        processor.plan(&requests).ok()?;
        Some(Job {
            model,
            processor,
            requests,
        })
    };
    (any_model(), chats, dtype, share).prop_filter_map("the model refuses it", job)
}

//! The crate's tests, in one binary.

mod bpe;
mod differential;
mod jinja;
mod loading;
mod qwen_vl;
mod reference;
mod shield;
mod streaming;
mod templates;

use std::{collections::HashMap, fs, path::PathBuf, sync::LazyLock};

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::Value;
use text_encoder::Tokenizer;

/// The fixtures that have a `tokenizer.json`.
const KINDS: [&str; 8] = [
    "qwen",
    "granite",
    "gaps",
    "roberta",
    "llama",
    "metaspace",
    "bert",
    "unigram",
];

fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/fixtures", name]
        .iter()
        .collect()
}

fn rows(name: &str) -> Vec<Value> {
    let text = fs::read_to_string(fixture(name)).unwrap();
    assert!(!text.is_empty());
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn tokenizer(name: &str) -> &'static Tokenizer {
    static ALL: LazyLock<HashMap<&str, Tokenizer>> = LazyLock::new(|| {
        KINDS
            .into_iter()
            .chain(["qwen-vl"])
            .map(|name| (name, Tokenizer::from_path(fixture(name)).unwrap()))
            .collect()
    });
    &ALL[name]
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Text that is rich in what splitters and added tokens turn on.
fn text() -> impl Strategy<Value = String> {
    let pieces = vec![
        " ",
        "  ",
        "\n",
        "\r\n",
        "\t",
        "\u{a0}",
        "the",
        " picture",
        "It",
        "'s",
        "'LL",
        "Red",
        "red",
        "12",
        "?",
        "é",
        "e\u{301}",
        "\u{212b}",
        "图片",
        "👩‍👧",
        "_",
        "<|im_end|>",
        "<|im_",
        "<think>",
        "<s>",
        "</s>",
        "＜s＞",
        "<mask>",
        "[SEP]",
        "<NEW>",
        "\u{fdd0}",
        "\u{fdd4}1",
    ];
    let piece = prop_oneof![9 => prop::sample::select(pieces).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..14).prop_map(|pieces| pieces.concat())
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, text_encoder::Error>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

//! Folders as users have them, and as they should not be.

use std::fs;

use serde_json::{Value, json};
use text_encoder::{Error, Folder, Side, Tokenizer};

use crate::{assert_refused, fixture, tokenizer};

fn load(files: &[(&str, &str)]) -> Result<Tokenizer, Error> {
    let files = files.iter().map(|&(name, text)| (name.into(), text.into()));
    Tokenizer::from_folder(&Folder::in_memory("model", files.collect()))
}

fn read(name: &str) -> String {
    fs::read_to_string(fixture(name)).unwrap()
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    for (name, file) in [("qwen-vl", "qwen.tiktoken"), ("bert", "tokenizer.json")] {
        let saved = format!(
            "\u{feff}{}\r\n\r\n",
            read(&format!("{name}/{file}")).replace('\n', "\r\n")
        );
        let text = "What is this?";
        assert_eq!(
            load(&[(file, &saved)]).unwrap().encode(text).unwrap(),
            tokenizer(name).encode(text).unwrap()
        );
    }
}

#[test]
fn the_class_and_older_files_fill_in_what_the_config_lacks() {
    let loaded = load(&[
        ("tokenizer.json", &read("llama/tokenizer.json")),
        (
            "tokenizer_config.json",
            r#"{"tokenizer_class": "LlamaTokenizerFast", "eos_token": null}"#,
        ),
        (
            "special_tokens_map.json",
            r#"{"pad_token": {"content": "<unk>"}}"#,
        ),
    ]);
    let loaded = loaded.unwrap();
    assert_eq!(loaded.padding_side(), Side::Left);
    assert_eq!(
        ["bos_token", "eos_token", "pad_token"].map(|name| loaded.named_id(name)),
        [Some(1), None, Some(0)]
    );
}

#[test]
fn bad_files_are_refused_by_name() {
    let mut random: Value = serde_json::from_str(&read("qwen/tokenizer.json")).unwrap();
    random["model"]["dropout"] = json!(0.1);
    let ranks = read("qwen-vl/qwen.tiktoken");
    for (file, text, words) in [
        ("vocab.json", "{}", "neither tokenizer.json"),
        (
            "tokenizer.json",
            "version https://git-lfs.github.com/spec/v1",
            "tokenizer.json: expected value at line 1 column 1",
        ),
        ("tokenizer.json", &random.to_string(), "dropout"),
        (
            "tokenizer_config.json",
            "{\n\"padding_side\": \"up\"}",
            "line 2",
        ),
        ("qwen.tiktoken", "YQ== 0\n?", "line 2"),
        ("qwen.tiktoken", "YQ== 0\nYg== 2", "at 1"),
        ("qwen.tiktoken", "YQ== 0", "byte 0"),
        (
            "qwen.tiktoken",
            &format!("{ranks}YQ== {}", ranks.lines().count()),
            "two ranks",
        ),
    ] {
        assert_refused(load(&[(file, text)]), words);
    }
    assert_refused(Tokenizer::from_path(fixture("nowhere")), "nowhere");

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("tokenizer.json"), b"{\n\"caf\xe9\": 1}").unwrap();
    assert_refused(
        Tokenizer::from_path(folder.path()),
        "not UTF-8 at line 2 column 5",
    );
}

/// The expected ids are those of transformers, whose splitter then cuts before a capital.
#[test]
fn fix_mistral_regex_replaces_the_splitter_of_an_old_large_vocabulary() {
    let ids = |fix: bool, model: Value, size: usize| {
        let words = ["a", "B", "aB"].map(String::from).into_iter();
        let tokens = words.chain((3..size).map(|id| format!("#{id}")));
        let vocab = serde_json::Map::from_iter(tokens.zip((0..).map(|id| json!(id))));
        let spaces = json!({"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}]});
        let model_file = json!({"type": "BPE", "vocab": vocab, "merges": [["a", "B"]]});
        let files = [
            (
                "tokenizer.json",
                json!({"added_tokens": [], "pre_tokenizer": spaces, "model": model_file}),
            ),
            ("tokenizer_config.json", json!({"fix_mistral_regex": fix})),
            ("config.json", model),
        ];
        let files = files.map(|(name, json)| (name.into(), json.to_string()));
        let tokenizer = Tokenizer::from_folder(&Folder::in_memory("m", files.into())).unwrap();
        tokenizer.ids("aB", &Default::default()).unwrap()
    };
    let model = |name, version| json!({"model_type": name, "transformers_version": version});
    for (fix, model, size, expected) in [
        (true, model("mistral3", "4.50.0"), 100_001, &[0, 1][..]),
        (true, model("pixtral", "5.0.0.dev0"), 100_001, &[0, 1]),
        (true, model("mistral3", "5.0.0"), 100_001, &[2]),
        (true, model("llama", "4.50.0"), 100_001, &[2]),
        (true, model("mistral3", "4.50.0"), 3, &[2]),
        (false, model("mistral3", "4.50.0"), 100_001, &[2]),
    ] {
        assert_eq!(
            ids(fix, model.clone(), size),
            expected,
            "{fix} {model} {size}"
        );
    }
}

//! Ids, offsets and decoded text equal those of transformers.

use serde_json::{Value, json};
use text_encoder::{DecodeOptions, EncodeOptions};

use crate::{assert_refused, rows, tokenizer};

#[test]
fn every_kind_of_tokenizer_equals_transformers() {
    let mut skipping = DecodeOptions::default();
    skipping.skip_special_tokens = true;
    for row in rows("encodings.jsonl") {
        let (tokenizer, text) = (
            tokenizer(row["tokenizer"].as_str().unwrap()),
            row["text"].as_str().unwrap(),
        );
        let encoding = tokenizer
            .encode_chars(text, None, &EncodeOptions::default())
            .unwrap();
        let ids = tokenizer.ids(text, &EncodeOptions::default()).unwrap();
        assert_eq!(ids, encoding.ids());
        let ours = json!({
            "tokenizer": row["tokenizer"],
            "text": text,
            "ids": ids,
            "offsets": encoding.offsets().iter().map(|range| json!([range.start.0, range.end.0])).collect::<Value>(),
            "decoded": tokenizer.decode_with(&ids, &skipping).unwrap(),
            "vocab_size": tokenizer.vocab_size(),
        });
        assert_eq!(ours, row);
    }
}

#[test]
fn an_id_outside_the_vocabulary_is_refused() {
    assert_refused(tokenizer("qwen").decode(&[1, 70_000]), "id 70000");
}

#[test]
fn a_million_spaces_and_a_huge_word_come_back_whole() {
    for name in ["qwen", "qwen-vl"] {
        for text in [" ".repeat(1_000_000) + "x", "picture".repeat(20_000)] {
            let ids = tokenizer(name)
                .ids(&text, &EncodeOptions::default())
                .unwrap();
            assert!(tokenizer(name).decode(&ids).unwrap() == text, "{name}");
        }
    }
}

//! Ids, offsets and decoded text equal those of transformers.

use serde_json::{Value, json};
use text_encoder::{DecodeOptions, EncodeOptions, Error, Truncation, postproc::Template};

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
fn a_post_processor_can_be_taken_off_and_put_back() {
    let options = EncodeOptions::default();
    let bert = tokenizer("bert");
    let bare = bert.with_post_processor(None).unwrap();
    let again = bare
        .with_post_processor(bert.post_processor().cloned())
        .unwrap();
    let rows = rows("encodings.jsonl").into_iter();
    for row in rows.filter(|row| row["tokenizer"] == "bert") {
        let text = row["text"].as_str().unwrap();
        let ids: Vec<u32> = serde_json::from_value(row["ids"].clone()).unwrap();
        for (tokenizer, ids) in [(&bare, &ids[1..ids.len() - 1]), (&again, &ids)] {
            assert_eq!(tokenizer.ids(text, &options).unwrap(), ids);
            assert_eq!(tokenizer.encode(text).unwrap().ids(), ids);
        }
    }
    let twice = Template::new("$A [SEP] $A", None, [("[SEP]", 3)]).unwrap();
    let refused = bert.with_post_processor(Some(twice.into()));
    assert!(matches!(refused, Err(Error::RepeatedText)));
}

#[test]
fn without_overflow_windows_a_pair_keeps_its_first() {
    let mut options = EncodeOptions::default();
    options.truncation = Some(Truncation::new(7));
    let (first, second) = ("What is in this picture?", Some("A red circle"));
    let whole = tokenizer("bert")
        .encode_with(first, second, &options)
        .unwrap();
    options.overflowing = false;
    let cut = tokenizer("bert")
        .encode_with(first, second, &options)
        .unwrap();
    assert_eq!((cut.ids(), cut.type_ids()), (whole.ids(), whole.type_ids()));
    assert!(cut.overflowing().is_empty() && !whole.overflowing().is_empty());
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

//! Qwen-VL's tokenizer equals tiktoken, and keeps image paths in either form.

use proptest::prelude::*;
use serde_json::json;
use text_encoder::{DecodeOptions, EncodeOptions, InvalidUtf8, Specials, Tokenizer};

use crate::{assert_refused, rows, seeded, text, tokenizer};

fn qwen_vl() -> &'static Tokenizer {
    tokenizer("qwen-vl")
}

fn ids(
    text: &str,
    change: impl FnOnce(&mut EncodeOptions),
) -> Result<Vec<u32>, text_encoder::Error> {
    let mut options = EncodeOptions::default();
    change(&mut options);
    qwen_vl().ids(text, &options)
}

fn decode(
    ids: &[u32],
    change: impl FnOnce(&mut DecodeOptions),
) -> Result<String, text_encoder::Error> {
    let mut options = DecodeOptions::default();
    change(&mut options);
    qwen_vl().decode_with(ids, &options)
}

fn id(token: &str) -> u32 {
    qwen_vl().token_to_id(token).unwrap()
}

#[test]
fn it_equals_tiktoken() {
    for row in rows("tiktoken.jsonl") {
        let text = row["text"].as_str().unwrap();
        let all = ids(text, |_| ()).unwrap();
        let cut = &all[..row["cut"].as_u64().unwrap() as usize];
        let ours = json!({
            "text": text,
            "ids": all,
            "as_text": ids(text, |options| options.allowed_special = Specials::None).unwrap(),
            "cut": cut.len(),
            "bytes": qwen_vl().decode_bytes(cut).unwrap(),
            "replace": qwen_vl().decode(cut).unwrap(),
            "ignore": decode(cut, |options| options.invalid_utf8 = InvalidUtf8::Ignore).unwrap(),
            "vocab_size": qwen_vl().vocab_size(),
        });
        assert_eq!(ours, row);
    }
}

#[test]
fn half_a_character_follows_the_policy() {
    let whole = ids("a😀", |_| ()).unwrap();
    let half = &whole[..3];
    assert_eq!(qwen_vl().decode(half).unwrap(), "a\u{fffd}");
    assert_eq!(
        decode(half, |options| options.invalid_utf8 = InvalidUtf8::Ignore).unwrap(),
        "a"
    );
    assert_refused(
        decode(half, |options| options.invalid_utf8 = InvalidUtf8::Strict),
        "from byte 1",
    );
}

#[test]
fn disallowed_tokens_are_refused() {
    let text = "<ref>a<|im_end|>";
    assert_refused(
        ids(text, |options| {
            options.disallowed_special = Specials::only(["<|im_end|>"])
        }),
        "<|im_end|> at byte 6",
    );
    let all_but_ref = |options: &mut EncodeOptions| {
        options.allowed_special = Specials::only(["<ref>"]);
        options.disallowed_special = Specials::All;
    };
    assert_refused(ids(text, all_but_ref), "<|im_end|>");
    assert_eq!(ids("<ref>", all_but_ref).unwrap(), [id("<ref>")]);
    assert_refused(
        ids(text, |options| {
            options.allowed_special = Specials::only(["<reff>"])
        }),
        "<reff>",
    );
}

#[test]
fn the_original_form_holds_a_path_byte_by_byte() {
    for path in ["", "pictures/猫 1.jpg", &"x".repeat(256)] {
        let text = format!("A<img>{path}</img>B");
        let found = ids(&text, |options| options.image_pad = true).unwrap();
        let slots = path
            .bytes()
            .map(u32::from)
            .chain(std::iter::repeat(id("<imgpad>")))
            .take(256);
        let expected: Vec<_> = [id("A"), id("<img>")]
            .into_iter()
            .chain(slots)
            .chain([id("</img>"), id("B")])
            .collect();
        assert_eq!(found, expected);
        assert_eq!(
            decode(&found, |options| options.image_pad = true).unwrap(),
            text
        );
    }
}

#[test]
fn bad_image_tags_are_refused() {
    let long = format!("<img>{}</img>", "é".repeat(129));
    for (text, words) in [
        (long.as_str(), "258 bytes"),
        ("<img>a.jpg", "unclosed"),
        ("a.jpg</img>", "unclosed"),
        ("<img>a<ref></img>", "<ref>"),
        ("<img><img></img>", "<img> stands inside"),
    ] {
        assert_refused(ids(text, |options| options.image_pad = true), words);
    }
    assert_refused(
        decode(&[id("<img>"), 97], |options| options.image_pad = true),
        "unclosed",
    );
    assert_refused(
        decode(&[id("<img>"), 300, id("</img>")], |options| {
            options.image_pad = true
        }),
        "id 300",
    );
    let mut options = EncodeOptions::default();
    options.image_pad = true;
    assert_refused(tokenizer("qwen").ids("a", &options), "only Qwen-VL");
}

proptest! {
    #![proptest_config(seeded(500))]

    /// The `qwen` fixture is the same vocabulary as a `tokenizer.json`, split by a regex engine
    /// that has look-ahead.
    #[test]
    fn splitting_by_hand_equals_the_whole_pattern(text in text()) {
        let text: String = text.chars().filter(|&c| c != '<' && (c < '\u{400}' || c == '图')).collect();
        let found = qwen_vl().encode(&text).unwrap();
        prop_assert_eq!(found.ids(), tokenizer("qwen").ids(&text, &EncodeOptions::default()).unwrap());
        prop_assert_eq!(found.ids(), ids(&text, |_| ()).unwrap());
        prop_assert_eq!(found.offsets().last().map_or(0, |last| last.end.0), text.len());
    }
}

//! The pieces of a stream add up to what `decode` gives.

use std::{fs, sync::LazyLock};

use proptest::prelude::*;
use serde_json::{Value, json};
use text_encoder::{DecodeOptions, EncodeOptions, Folder, Tokenizer};

use crate::{KINDS, fixture, seeded, text, tokenizer};

/// Every fixture, and some of them with the decoders that none has.
static ALL: LazyLock<Vec<Tokenizer>> = LazyLock::new(|| {
    let spaces = json!({"type": "Replace", "pattern": {"String": "▁"}, "content": " "});
    let (bytes, fuse) = (json!({"type": "ByteFallback"}), json!({"type": "Fuse"}));
    let strip = json!({"type": "Strip", "content": " ", "start": 3, "stop": 0});
    let sequence = |steps: &[&Value]| json!({"type": "Sequence", "decoders": steps});
    let others = [
        ("llama", sequence(&[&spaces, &bytes, &fuse])),
        ("llama", sequence(&[&spaces, &bytes, &fuse, &strip])),
        ("bert", json!({"type": "BPEDecoder", "suffix": "]"})),
        ("bert", Value::Null),
    ];
    let own = KINDS.into_iter().chain(["qwen-vl"]).map(tokenizer).cloned();
    own.chain(others.map(|(name, it)| with_decoder(name, it)))
        .collect()
});

fn with_decoder(name: &str, decoder: Value) -> Tokenizer {
    let json = fs::read(fixture(name).join("tokenizer.json")).unwrap();
    let mut file: Value = serde_json::from_slice(&json).unwrap();
    file["decoder"] = decoder;
    let files = [("tokenizer.json".into(), file.to_string())];
    Tokenizer::from_folder(&Folder::in_memory(name, files.into())).unwrap()
}

fn any_tokenizer() -> impl Strategy<Value = usize> {
    0..ALL.len()
}

/// The piece of each id, and then that of the end.
fn pieces(tokenizer: &Tokenizer, prompt: &[u32], ids: &[u32], skip: bool) -> Vec<String> {
    let mut stream = tokenizer.decode_stream(prompt, skip).unwrap();
    let mut pieces = Vec::from_iter(ids.iter().map(|&id| stream.step(id).unwrap().to_owned()));
    pieces.push(stream.finish().unwrap().into());
    pieces
}

fn decoded(tokenizer: &Tokenizer, ids: &[u32], skip: bool) -> String {
    let mut options = DecodeOptions::default();
    options.skip_special_tokens = skip;
    let is_empty = ids.iter().all(|&id| skip && tokenizer.is_special(id));
    // tokenizers' `BPEDecoder` fails on no token at all.
    match is_empty {
        true => String::new(),
        false => tokenizer.decode_with(ids, &options).unwrap(),
    }
}

fn fallback_byte(tokenizer: &Tokenizer, id: u32) -> Option<u8> {
    let token = tokenizer.id_to_token(id)?;
    u8::from_str_radix(token.strip_prefix("<0x")?.strip_suffix('>')?, 16).ok()
}

fn byte_ids(bytes: &[u8]) -> Vec<u32> {
    let id = |byte| tokenizer("llama").token_to_id(&format!("<0x{byte:02X}>"));
    bytes.iter().map(|byte| id(byte).unwrap()).collect()
}

/// Whether a run of byte tokens starts with a character and then is not UTF-8: the one exception.
fn spoils_a_character(tokenizer: &Tokenizer, ids: &[u32], skip: bool) -> bool {
    let kept = ids
        .iter()
        .filter(|&&id| !(skip && tokenizer.is_special(id)));
    let bytes = Vec::from_iter(kept.map(|&id| fallback_byte(tokenizer, id)));
    bytes.split(Option::is_none).any(|run| {
        String::from_utf8(run.iter().flatten().copied().collect())
            .is_err_and(|fault| fault.utf8_error().valid_up_to() > 0)
    })
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn a_text_streams_whole_characters(which in any_tokenizer(), text in text(), skip: bool) {
        let tokenizer = &ALL[which];
        let ids = tokenizer.ids(&text, &EncodeOptions::default()).unwrap();
        let mut pieces = pieces(tokenizer, &[], &ids, skip);
        let (expected, last) = (decoded(tokenizer, &ids, skip), pieces.pop().unwrap());
        prop_assert_eq!(pieces.concat() + &last, expected.as_str());
        prop_assert!(last.is_empty() || expected.ends_with(char::REPLACEMENT_CHARACTER));
    }

    #[test]
    fn any_ids_add_up_after_any_prompt(
        which in any_tokenizer(),
        draws in prop::collection::vec(any::<prop::sample::Index>(), 0..12),
        cut: prop::sample::Index,
        skip: bool,
    ) {
        let tokenizer = &ALL[which];
        let padded = tokenizer.vocab_size() * 11 / 10;
        let ids = Vec::from_iter(draws.iter().map(|draw| draw.index(padded) as u32));
        let known = Vec::from_iter(ids.iter().copied().filter(|&id| tokenizer.id_to_token(id).is_some()));
        let (all, cut) = (pieces(tokenizer, &[], &ids, skip), cut.index(ids.len() + 1));
        prop_assert_eq!(pieces(tokenizer, &ids[..cut], &ids[cut..], skip), &all[cut..]);
        if !spoils_a_character(tokenizer, &known, skip) {
            prop_assert_eq!(all.concat(), decoded(tokenizer, &known, skip));
        }
    }

    #[test]
    fn the_bytes_of_single_ids_spell_the_text(name in prop::sample::select(&["qwen", "qwen-vl", "llama", "unigram"][..]), text in text()) {
        let tokenizer = tokenizer(name);
        let mut ids = tokenizer.ids("the", &EncodeOptions::default()).unwrap();
        let start = ids.len();
        ids.extend(tokenizer.ids(&text, &EncodeOptions::default()).unwrap());
        let whole = tokenizer.decode(&ids).unwrap().into_bytes();
        prop_assert_eq!(&tokenizer.decode_bytes(&ids).unwrap(), &whole);
        let mut spelt = tokenizer.decode(&ids[..start]).unwrap().into_bytes();
        spelt.extend(ids[start..].iter().flat_map(|&id| tokenizer.decode_bytes(&[id]).unwrap()));
        prop_assert_eq!(spelt, whole);
    }
}

#[test]
fn a_character_in_byte_tokens_comes_with_its_last() {
    let ids = byte_ids("\n图".as_bytes());
    assert_eq!(
        pieces(tokenizer("llama"), &[], &ids, false),
        ["\n", "", "", "图", ""]
    );
}

#[test]
fn a_character_that_was_given_stays_when_its_run_breaks() {
    let (llama, ids) = (tokenizer("llama"), byte_ids(b"\n\xE5\x9B"));
    assert_eq!(llama.decode(&ids).unwrap(), "\u{fffd}".repeat(3));
    assert_eq!(
        pieces(llama, &[], &ids, false),
        ["\n", "", "", "\u{fffd}\u{fffd}"]
    );
}

#[test]
fn an_unusual_decoder_holds_back_part_of_a_character_too() {
    let metaspace = json!({"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"});
    let steps = json!({"type": "Sequence", "decoders": [{"type": "ByteFallback"}, metaspace]});
    let (tokenizer, text) = (with_decoder("llama", steps), "the 👩‍👧 picture 图片");
    let ids = tokenizer.ids(text, &EncodeOptions::default()).unwrap();
    let streamed = pieces(&tokenizer, &[], &ids, true).concat();
    assert_eq!(streamed, decoded(&tokenizer, &ids, true));
    assert!(streamed.ends_with(text), "{streamed}");
}

#[test]
fn a_stream_keeps_nothing_of_what_it_has_given() {
    for tokenizer in ALL.iter() {
        let mut stream = tokenizer.decode_stream(&[], false).unwrap();
        let size = |stream: &dyn std::fmt::Debug| format!("{stream:?}").len();
        let (empty, ids) = (size(&stream), 0..tokenizer.vocab_size() as u32);
        for id in ids.flat_map(|id| [id; 5]) {
            stream.step(id).unwrap();
        }
        assert!(size(&stream) < empty + 200);
    }
}

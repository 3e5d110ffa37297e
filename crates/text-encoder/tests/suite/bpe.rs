//! Our BPE equals that of tokenizers 0.23, and of tiktoken, with any vocabulary and any settings.

use std::{collections::BTreeSet, fs, iter, sync::LazyLock};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use proptest::{prelude::*, sample::Index};
use serde_json::{Value, json};
use text_encoder::{EncodeOptions, Folder, Tokenizer};
use tiktoken_rs::CoreBPE;
use tokenizers::{NormalizedString, Normalizer, normalizers::ByteLevel};
use unicode_normalization::UnicodeNormalization;

use crate::{differential::assert_same_encoding, fixture, seeded, tokenizer};

const QWEN2: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";
static WORDS: LazyLock<onig::Regex> = LazyLock::new(|| onig::Regex::new(QWEN2).unwrap());

/// Few characters, so that tokens recur and merges compete. The marks are those on which versions
/// of Unicode, and the quick check for NFC, have different verdicts.
const COMMON: &str = "aaab  中中文あ";
const RARE: &str = "\n1²!'sSé😀▁\u{301}\u{316}\u{1ac1}\u{212b}";

fn text() -> impl Strategy<Value = String> {
    let one_of = |characters: &str| prop::sample::select(Vec::from_iter(characters.chars()));
    let run = prop_oneof![
        20 => one_of(COMMON).prop_map(String::from),
        3 => one_of(RARE).prop_map(String::from),
        2 => prop::collection::vec(one_of("中文あ"), 3..9).prop_map(String::from_iter),
        1 => (one_of(COMMON), 2..70_usize).prop_map(|(c, times)| c.to_string().repeat(times)),
        1 => Just("<b>".into()),
    ];
    prop::collection::vec(run, 0..24).prop_map(|runs| runs.concat())
}

/// Texts, and the chance that makes a vocabulary for them.
#[derive(Debug)]
struct Corpus {
    texts: Vec<String>,
    /// Places at which two neighbours become a token.
    joins: Vec<Index>,
    /// Places at which a run of atoms becomes a token that no merge makes.
    runs: Vec<(Index, usize)>,
    /// Merges that trade ranks, so that a token may rank before its parts.
    swaps: Vec<(Index, Index)>,
}

fn corpus() -> impl Strategy<Value = Corpus> {
    use prop::collection::vec;
    let chance = (
        vec(any::<Index>(), 0..60),
        vec((any::<Index>(), 2..13_usize), 0..20),
        vec(any::<(Index, Index)>(), 0..6),
    );
    (vec(text(), 1..6), chance).prop_map(|(texts, (joins, runs, swaps))| Corpus {
        texts,
        joins,
        runs,
        swaps,
    })
}

impl Corpus {
    /// Merges, and further tokens, for a text that starts as these atoms.
    fn train<T: Clone + PartialEq>(&self, atoms: &[T]) -> (Vec<[Vec<T>; 2]>, Vec<Vec<T>>) {
        let mut tokens = Vec::from_iter(atoms.iter().map(|atom| vec![atom.clone()]));
        let mut merges = Vec::new();
        for place in self.joins.iter().take(atoms.len() / 2) {
            let Some(pairs @ 1..) = tokens.len().checked_sub(1) else {
                break;
            };
            let at = place.index(pairs);
            let [left, right] = [tokens[at].clone(), tokens[at + 1].clone()];
            tokens.dedup_by(|next, token| {
                let is_pair = *token == left && *next == right;
                if is_pair {
                    token.append(next);
                }
                is_pair
            });
            merges.push([left, right]);
        }
        if let count @ 1.. = merges.len() {
            for (a, b) in &self.swaps {
                merges.swap(a.index(count), b.index(count));
            }
            merges.push(merges[0].clone());
        }
        let run = |(place, length): &(Index, usize)| {
            let start = place.index(atoms.len() + 1);
            atoms.get(start..start + length).map(Vec::from)
        };
        (merges, self.runs.iter().filter_map(run).collect())
    }
}

/// Normalisers and pre-tokenizers, both with a shortcut and without.
fn pipeline() -> impl Strategy<Value = (Value, Value)> {
    let bytes = |use_regex| json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": use_regex});
    let split = |pattern: &str, behavior, invert| json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": invert});
    let isolate = |pattern: &&str| split(pattern, "Isolated", false);
    let sequence = |steps: &[Value]| json!({"type": "Sequence", "pretokenizers": steps});
    let digits = |individual| json!({"type": "Digits", "individual_digits": individual});
    let deepseek = bitcannon::regexes::DEEPSEEK.iter().map(isolate);
    let byte_level = vec![
        bytes(true),
        sequence(&[isolate(&QWEN2), bytes(false)]),
        sequence(&[split(QWEN2, "Removed", true), bytes(false)]),
        sequence(&[isolate(&bitcannon::regexes::O200K), bytes(false)]),
        sequence(&Vec::from_iter(deepseek.chain([bytes(false)]))),
        sequence(&[digits(true), bytes(true)]),
        sequence(&[digits(false), bytes(true)]),
        sequence(&[isolate(&"[^ ]*"), bytes(false)]),
        sequence(&[split("[^ ]+", "Removed", true), bytes(false)]),
    ];
    let normalisers = |steps: &[&Value]| json!({"type": "Sequence", "normalizers": steps});
    let plain = vec![Value::Null, json!({"type": "NFC"}), normalisers(&[])];

    let prepend = json!({"type": "Prepend", "prepend": "▁"});
    let replace = json!({"type": "Replace", "pattern": {"String": " "}, "content": "▁"});
    let at_spaces = json!({"type": "Split", "pattern": {"String": " "}, "behavior": "MergedWithPrevious", "invert": false});
    let metaspace = |scheme, split| json!({"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": split});
    let sentence_piece = vec![
        (normalisers(&[&prepend, &replace]), Value::Null),
        (normalisers(&[&replace]), Value::Null),
        (replace, at_spaces),
        (Value::Null, metaspace("first", false)),
        (Value::Null, metaspace("always", false)),
        (Value::Null, metaspace("never", false)),
        (Value::Null, metaspace("always", true)),
    ];
    use prop::sample::select;
    prop_oneof![(select(plain), select(byte_level)), select(sentence_piece)]
}

/// A `"model"` for the corpus. `missing` picks atoms that get no token, and `as_lines` the old format.
fn model(corpus: &Corpus, is_byte_level: bool, missing: &[Index], as_lines: bool) -> Value {
    let mut text = NormalizedString::from(corpus.texts.concat());
    let mut tokens: BTreeSet<String> = if is_byte_level {
        ByteLevel.normalize(&mut text).unwrap();
        let alphabet = tokenizers::pre_tokenizers::byte_level::ByteLevel::alphabet();
        alphabet.into_iter().map(String::from).collect()
    } else {
        text.replace(' ', "▁").unwrap();
        let bytes = (0..=255).map(|byte| format!("<{byte:#04X}>"));
        bytes.chain("ab中文▁\n".chars().map(String::from)).collect()
    };
    let atoms = Vec::from_iter(text.get().chars());
    for atom in missing.iter().filter(|_| !atoms.is_empty()) {
        let atom = *atom.get(&atoms);
        tokens.remove(&atom.to_string());
        tokens.remove(&format!("<{:#04X}>", atom.to_string().as_bytes()[0]));
    }
    let (merges, runs) = corpus.train(&atoms);
    let merges = Vec::from_iter(merges.into_iter().map(|pair| pair.map(String::from_iter)));
    let merged = merges.iter().map(|pair| pair.concat());
    tokens.extend(merged.chain(merges.concat()).chain(["<unk>".into()]));
    tokens.extend(runs.into_iter().map(String::from_iter));
    let lines = Vec::from_iter(merges.iter().map(|pair| pair.join(" ")));
    json!({
        "type": "BPE",
        "vocab": Value::from_iter(iter::zip(tokens, 0..)),
        "merges": if as_lines { json!(lines) } else { json!(merges) },
    })
}

fn load(file: &str, text: String) -> Result<Tokenizer, text_encoder::Error> {
    Tokenizer::from_folder(&Folder::in_memory("model", [(file.into(), text)].into()))
}

/// Both load the file or neither does, and they encode alike with a cold cache and a warm one.
fn check(file: &Value, texts: &[String]) -> Result<(), TestCaseError> {
    let ours = load("tokenizer.json", file.to_string());
    let theirs = file.to_string().parse::<tokenizers::Tokenizer>();
    prop_assert_eq!(ours.is_ok(), theirs.is_ok());
    if let (Ok(ours), Ok(theirs)) = (ours, theirs) {
        prop_assert_eq!(ours.vocab_size(), theirs.get_vocab_size(true));
        for text in texts {
            let expected = theirs.encode(text.as_str(), true).unwrap();
            let ids = ours.ids(text, &EncodeOptions::default()).unwrap();
            prop_assert_eq!(ids, expected.get_ids(), "{:?}", text);
            assert_same_encoding(&ours.encode(text).unwrap(), &expected)?;
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_list_of_merges_equals_tokenizers(
        corpus in corpus(),
        (normaliser, pre_tokenizer) in pipeline(),
        missing in prop_oneof![3 => Just(vec![]), 1 => any::<[Index; 3]>().prop_map(Vec::from)],
        usual in prop::array::uniform4(prop::bool::weighted(0.75)),
        [as_lines, fuses, strips, ignores_merges] in any::<[bool; 4]>(),
    ) {
        let is_byte_level = pre_tokenizer.to_string().contains("ByteLevel");
        let mut model = model(&corpus, is_byte_level, &missing, as_lines);
        model["byte_fallback"] = json!(usual[0] != is_byte_level);
        model["unk_token"] = json!((usual[1] != is_byte_level).then_some("<unk>"));
        model["ignore_merges"] = json!(ignores_merges && (is_byte_level || !usual[2]));
        model["fuse_unk"] = json!(fuses);
        let added = json!({
            "id": 0, "content": "<b>", "special": false, "normalized": !usual[3],
            "single_word": false, "lstrip": strips, "rstrip": false,
        });
        let file = json!({
            "added_tokens": [added], "normalizer": normaliser, "pre_tokenizer": pre_tokenizer, "model": model,
        });
        check(&file, &corpus.texts)?;
    }

    #[test]
    fn any_ranks_equal_tiktoken(corpus in corpus()) {
        let (merges, runs) = corpus.train(corpus.texts.concat().as_bytes());
        let mut tokens = Vec::from_iter((0..=255).map(|byte| vec![byte]));
        for token in merges.iter().map(|pair| pair.concat()).chain(runs) {
            if !tokens.contains(&token) {
                tokens.push(token);
            }
        }
        let line = |(token, rank)| format!("{} {rank}\n", BASE64_STANDARD.encode(token));
        let ours = load("qwen.tiktoken", iter::zip(&tokens, 0..).map(line).collect()).unwrap();
        // Compiling the whole pattern for each case would take most of the time.
        let theirs = CoreBPE::new(iter::zip(tokens, 0..).collect(), Default::default(), "(?s).+").unwrap();
        for text in &corpus.texts {
            let normal = String::from_iter(text.nfc());
            let words = WORDS.find_iter(&normal).map(|(start, end)| &normal[start..end]);
            let expected = Vec::from_iter(words.flat_map(|word| theirs.encode_ordinary(word)));
            prop_assert_eq!(&ours.ids(text, &EncodeOptions::default()).unwrap(), &expected);
            prop_assert_eq!(ours.encode(text).unwrap().into_ids(), expected);
        }
    }
}

#[test]
fn an_irregular_model_is_read_as_tokenizers_reads_it() {
    let with_bytes = |more: Value| {
        let bytes = (0..=255).map(|byte| (format!("<{byte:#04X}>"), 10 + byte));
        let mut vocab = serde_json::Map::from_iter(bytes.map(|(token, id)| (token, json!(id))));
        vocab.extend(more.as_object().unwrap().clone());
        vocab
    };
    for change in [
        json!({"vocab": {"a": 7, "b": 3000, "ab": 0}}),
        json!({"vocab": {"a": 0, "b": 1, "ab": u32::MAX - 1}}),
        json!({"vocab": {"a": 0, "b": 1, "ab": 2, "": 3}, "merges": [["a", ""], ["a", "b"]]}),
        json!({"vocab": {"a": 0, "b": 1, "ba": 2}}),
        json!({"merges": ["#version: 0.2", "a b"]}),
        json!({"merges": ["a b a"]}),
        json!({"merges": ["a b", ["a", "b"]]}),
        json!({"merges": []}),
        json!({"dropout": -1}),
        json!({"continuing_subword_prefix": "", "end_of_word_suffix": "b"}),
        json!({
            "vocab": with_bytes(json!({"▁": 0, "a": 1, "a<0x62>": 2})),
            "merges": [["a", "<0x62>"]],
            "byte_fallback": true,
        }),
    ] {
        let mut model =
            json!({"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]});
        let fields = model.as_object_mut().unwrap();
        fields.extend(change.as_object().unwrap().clone());
        let replace = json!({"type": "Replace", "pattern": {"String": " "}, "content": "▁"});
        let file = json!({"normalizer": replace, "model": model});
        let outcome = check(&file, &["abab ba".into()]);
        assert!(outcome.is_ok(), "{change}: {outcome:?}");
    }
}

fn qwen() -> Value {
    serde_json::from_slice(&fs::read(fixture("qwen/tokenizer.json")).unwrap()).unwrap()
}

/// Newer tables would put the two marks in order, and compose the two Dives Akuru signs.
#[test]
fn nfc_has_the_tables_of_tokenizers() {
    let texts = ["a\u{1ac1}\u{323}", "\u{11935}\u{11930}"];
    check(&qwen(), &texts.map(String::from)).unwrap();
}

#[test]
fn tokens_merge_across_a_dropped_character() {
    let mut file = qwen();
    // Only the last byte of 中 and the first of 文 have tokens, and あ has none.
    let vocab = json!({"Ń": 0, "æ": 1, "Ńæ": 2});
    file["model"] = json!({"type": "BPE", "vocab": vocab, "merges": ["Ń æ"]});
    let text = "中あ文中あ文";
    check(&file, &[text.into()]).unwrap();
    let ours = load("tokenizer.json", file.to_string()).unwrap();
    assert_eq!(ours.encode(text).unwrap().ids(), [2, 2]);
}

/// In quadratic time each of these would take minutes.
#[test]
fn a_huge_word_is_encoded() {
    for name in ["qwen", "qwen-vl", "llama"] {
        for piece in ["the", " "] {
            let text = format!("a{}", piece.repeat(200_000 / piece.len()));
            let mut options = EncodeOptions::default();
            options.add_special_tokens = false;
            let ids = tokenizer(name).ids(&text, &options).unwrap();
            assert!(
                tokenizer(name).decode(&ids).unwrap() == text,
                "{name} {piece:?}"
            );
        }
    }
}

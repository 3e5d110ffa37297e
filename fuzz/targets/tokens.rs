//! Any text on each kind of tokenizer: ids and offsets are those of the `tokenizers` crate, and
//! decoding a token at a time gives what decoding all at once does.

#![no_main]

use std::{fs, sync::LazyLock};

use libfuzzer_sys::fuzz_target;
use modelfeed::text::{EncodeOptions, Folder, Tokenizer};
use modelfeed_fuzz::fixture;

const KINDS: [&str; 8] = [
    "bert",
    "gaps",
    "granite",
    "llama",
    "metaspace",
    "qwen",
    "roberta",
    "unigram",
];

static PAIRS: LazyLock<[(Tokenizer, tokenizers::Tokenizer); 8]> = LazyLock::new(|| {
    KINDS.map(|kind| {
        let path = fixture("text-encoder", kind).join("tokenizer.json");
        let json = fs::read_to_string(path).unwrap();
        let theirs = json.parse().unwrap();
        let folder = Folder::in_memory(kind, [("tokenizer.json".into(), json)].into());
        (Tokenizer::from_folder(&folder).unwrap(), theirs)
    })
});

fn streamed(tokenizer: &Tokenizer, ids: &[u32]) -> String {
    let mut stream = tokenizer.decode_stream(&[], false).unwrap();
    let mut text = String::new();
    for &id in ids {
        text += stream.step(id).unwrap();
    }
    text + stream.finish().unwrap()
}

fuzz_target!(|bytes: &[u8]| {
    let Some((&kind, bytes)) = bytes.split_first() else {
        return;
    };
    let (ours, theirs) = &PAIRS[usize::from(kind) % PAIRS.len()];
    let text = String::from_utf8_lossy(bytes);

    let expected = theirs.encode(&*text, true).unwrap();
    let ids = ours.ids(&text, &EncodeOptions::default()).unwrap();
    assert_eq!(ids, expected.get_ids());
    let encoding = ours.encode(&text).unwrap();
    assert_eq!(encoding.ids(), ids);
    let offsets = encoding.offsets().iter().map(|it| (it.start.0, it.end.0));
    assert_eq!(Vec::from_iter(offsets), expected.get_offsets());

    // A model may also generate ids that no text encodes to.
    let pairs = bytes.as_chunks().0.iter();
    let any = pairs.map(|&pair| u32::from(u16::from_le_bytes(pair)) % ours.vocab_size() as u32);
    let any = Vec::from_iter(any.filter(|&id| ours.id_to_token(id).is_some()));
    for ids in [ids, any] {
        let whole = ours.decode(&ids).unwrap();
        assert_eq!(whole, theirs.decode(&ids, false).unwrap());
        // The stream cannot take back the start of a run of bytes that turns out not to be UTF-8.
        if !whole.contains(char::REPLACEMENT_CHARACTER) {
            assert_eq!(streamed(ours, &ids), whole);
        }
    }
});

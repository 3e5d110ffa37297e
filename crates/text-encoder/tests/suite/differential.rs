//! Our matching of added tokens and our short way to ids equal tokenizers 0.23, on any text.

use std::{collections::HashMap, fs, sync::LazyLock};

use proptest::prelude::*;
use text_encoder::{EncodeOptions, Encoding, Folder, Specials, Tokenizer};

use crate::{KINDS, fixture, seeded, text};

/// Each `tokenizer.json` without its config: ours, theirs, and theirs with special tokens as text.
static PAIRS: LazyLock<HashMap<&str, (Tokenizer, [tokenizers::Tokenizer; 2])>> =
    LazyLock::new(|| {
        let load = |name| {
            let json = fs::read_to_string(fixture(name).join("tokenizer.json")).unwrap();
            let mut theirs: [tokenizers::Tokenizer; 2] =
                [json.parse().unwrap(), json.parse().unwrap()];
            theirs[1].set_encode_special_tokens(true);
            let folder = Folder::in_memory(name, [("tokenizer.json".into(), json)].into());
            (name, (Tokenizer::from_folder(&folder).unwrap(), theirs))
        };
        KINDS.map(load).into()
    });

pub fn assert_same_encoding(
    found: &Encoding,
    expected: &tokenizers::Encoding,
) -> Result<(), TestCaseError> {
    prop_assert_eq!(found.ids(), expected.get_ids());
    prop_assert_eq!(found.tokens().collect::<Vec<_>>(), expected.get_tokens());
    prop_assert_eq!(found.type_ids(), expected.get_type_ids());
    prop_assert_eq!(found.word_ids(), expected.get_word_ids());
    let offsets = found
        .offsets()
        .iter()
        .map(|range| (range.start.0, range.end.0));
    prop_assert_eq!(offsets.collect::<Vec<_>>(), expected.get_offsets());
    Ok(())
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn encodings_are_equal(
        kind in prop::sample::select(&KINDS[..]),
        first in text(),
        second in prop::option::of(text()),
        specials_are_text: bool,
    ) {
        let (ours, theirs) = &PAIRS[kind];
        let theirs = &theirs[usize::from(specials_are_text)];
        let mut options = EncodeOptions::default();
        options.allowed_special = if specials_are_text { Specials::None } else { Specials::All };
        let single = theirs.encode(first.as_str(), true).unwrap();
        prop_assert_eq!(ours.ids(&first, &options).unwrap(), single.get_ids());

        let expected = second.as_deref().map_or(single, |second| theirs.encode((first.as_str(), second), true).unwrap());
        let found = ours.encode_with(&first, second.as_deref(), &options).unwrap();
        assert_same_encoding(&found, &expected)?;
        prop_assert_eq!(ours.decode(found.ids()).unwrap(), theirs.decode(found.ids(), false).unwrap());
    }
}

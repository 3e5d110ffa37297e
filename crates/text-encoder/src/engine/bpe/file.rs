//! The `"model"` of a `tokenizer.json`, read without a copy of each token.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

#[derive(Deserialize)]
pub(super) struct File<'a> {
    r#type: Option<String>,
    dropout: Option<f32>,
    continuing_subword_prefix: Option<String>,
    end_of_word_suffix: Option<String>,
    pub unk_token: Option<String>,
    pub fuse_unk: Option<bool>,
    pub byte_fallback: Option<bool>,
    pub ignore_merges: Option<bool>,
    #[serde(borrow, deserialize_with = "entries")]
    pub vocab: Vec<(Text<'a>, u32)>,
    #[serde(borrow)]
    merges: &'a RawValue,
}

/// A string that is borrowed unless it has an escape.
#[derive(Deserialize)]
pub(super) struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl File<'_> {
    /// Whether it is BPE without dropout or affixes. Old files name no type.
    pub fn is_plain_bpe(&self) -> bool {
        let affixes = [&self.continuing_subword_prefix, &self.end_of_word_suffix];
        self.r#type.as_deref().is_none_or(|name| name == "BPE")
            && self.dropout.is_none_or(|rate| rate == 0.0)
            && affixes.into_iter().flatten().all(String::is_empty)
    }

    /// Calls `each` with the two sides of every merge in order, until it gives `None`.
    pub fn merges(&self, mut each: impl FnMut(&str, &str) -> Option<()>) -> Option<()> {
        let json = self.merges.get();
        if let Ok(pairs) = serde_json::from_str::<Vec<(Text, Text)>>(json) {
            return (pairs.iter()).try_for_each(|(left, right)| each(&left.0, &right.0));
        }
        let lines: Vec<Text> = serde_json::from_str(json).ok()?;
        let mut lines = lines.iter().filter(|line| !line.0.starts_with("#version"));
        lines.try_for_each(|line| match line.0.split_once(' ') {
            Some((left, right)) if !right.contains(' ') => each(left, right),
            _ => None,
        })
    }
}

fn entries<'de, D: Deserializer<'de>>(map: D) -> Result<Vec<(Text<'de>, u32)>, D::Error> {
    struct Entries;

    impl<'de> Visitor<'de> for Entries {
        type Value = Vec<(Text<'de>, u32)>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a map from tokens to ids")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }

    map.deserialize_map(Entries)
}

//! SentencePiece's BPE, as in Llama 2, Mistral and Gemma: `▁` stands for a space, characters
//! merge, and one that has no token is spelt in byte tokens.
//!
//! To the library a whole text is one word. Cut wherever no merge could join it, it falls into
//! short pieces that recur, and that the cache can hold.

use std::{borrow::Cow, sync::Arc};

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::{Shortcut, characters};
use crate::{
    engine::{
        Stretch, Tokens,
        bpe::{Bpe, Joints, Merger, Rules, Words},
    },
    error::Result,
};

const SPACE: char = '▁';

/// The stretches that a space is put before.
#[derive(Clone, Copy, Debug)]
enum Prefix {
    None,
    All,
    /// Those that start with none.
    Missing,
    /// That at the start of the text, if it starts with none.
    FirstMissing,
}

#[derive(Debug)]
pub(super) struct SentencePiece {
    prefix: Prefix,
    byte_tokens: FxHashSet<u32>,
    words: Words<Merges>,
}

#[derive(Debug)]
struct Merges(Arc<Bpe>);

impl SentencePiece {
    pub fn recognise(
        normalisers: &[Value],
        pre_tokenizers: &[Value],
        model: &Arc<Bpe>,
    ) -> Option<Self> {
        let prefix = Prefix::recognise(normalisers, pre_tokenizers)?;
        // An unknown token would fuse across a cut, and a word that is a token would stay whole.
        let is_spellable = |byte: u8| {
            model.byte_token(byte).is_some()
                || byte.is_ascii() && model.char_id(byte.into()).is_some()
        };
        if !(0..=u8::MAX).all(is_spellable)
            || model.char_id(SPACE).is_none()
            || model.ignores_merges()
        {
            return None;
        }
        let bytes = 0..=u8::MAX;
        let byte_tokens = FxHashSet::from_iter(bytes.filter_map(|byte| model.byte_token(byte)));
        // A merge of byte tokens would make a token whose text is not what it stands for.
        if model.merges().flatten().any(|id| byte_tokens.contains(&id)) {
            return None;
        }
        Some(Self {
            prefix,
            byte_tokens,
            words: Words::new(Merges(model.clone()), model.len(), joints_of(model)),
        })
    }

    /// The text with its prefix, and with a plain space for each `▁`.
    fn spaced<'t>(&self, stretch: &'t Stretch) -> Cow<'t, str> {
        let mut text = Cow::from(stretch.text());
        if text.contains(SPACE) {
            text = text.replace(SPACE, " ").into();
        }
        let is_prefixed = match self.prefix {
            Prefix::None => false,
            Prefix::All => true,
            Prefix::Missing => !text.starts_with(' '),
            Prefix::FirstMissing => !text.starts_with(' ') && stretch.range.start == 0,
        };
        if is_prefixed && !text.is_empty() {
            text = [" ", &text].concat().into();
        }
        text
    }

    fn ids_of_spaced(&self, text: &str, out: &mut Vec<u32>) {
        if !text.is_empty() {
            let mut queue = self.words.queue(text, out);
            queue.push_in_pieces(0..text.len());
            queue.flush();
        }
    }

    /// The number of bytes of spaced text that a token stands for.
    fn width(&self, id: u32, token: &str) -> usize {
        if self.byte_tokens.contains(&id) {
            return 1;
        }
        token.chars().map(|c| plain(c).len_utf8()).sum()
    }
}

impl Rules for Merges {
    fn whole(&self, _: &str) -> Option<u32> {
        None
    }

    fn merge(&self, text: &str, merger: &mut Merger, out: &mut Vec<u32>) {
        let atoms = self.0.atoms(&text.replace(' ', "▁"));
        let atoms = atoms.into_iter().map(|(id, _)| id);
        let merged = merger.run(atoms, |pair| self.0.merge_of(pair));
        out.extend(merged.map(|(id, _)| id));
    }
}

impl Shortcut for SentencePiece {
    fn is_normal(&self, _: &str) -> bool {
        false
    }

    fn ids(&self, stretch: &Stretch, out: &mut Vec<u32>) -> Result<()> {
        self.ids_of_spaced(&self.spaced(stretch), out);
        Ok(())
    }

    fn can_locate(&self, text: &str) -> bool {
        !text.contains(SPACE)
    }

    fn tokens(&self, stretch: &Stretch, out: &mut Tokens) -> Result<()> {
        let (text, mut ids) = (self.spaced(stretch), Vec::new());
        self.ids_of_spaced(&text, &mut ids);
        let (prefix, mut at) = (text.len() - stretch.range.len(), 0_usize);
        for id in ids {
            let token = self.words.rules.0.token(id).unwrap_or_default();
            let start = at.saturating_sub(prefix);
            at += self.width(id, token);
            // The prefix counts as part of the first character.
            let bytes = start..(at - prefix).max(1);
            out.push(id, token.into(), characters(stretch, bytes));
        }
        out.end_word();
        Ok(())
    }
}

impl Prefix {
    /// `None` unless these steps do no more than add a prefix and write `▁` for each space.
    fn recognise(normalisers: &[Value], pre_tokenizers: &[Value]) -> Option<Self> {
        let prepend = json!({"type": "Prepend", "prepend": SPACE});
        let replace = json!({"type": "Replace", "pattern": {"String": " "}, "content": SPACE});
        // Gemma's, which finds no space left to split at.
        let idle = json!({
            "type": "Split", "pattern": {"String": " "}, "behavior": "MergedWithPrevious", "invert": false
        });
        let is_metaspace = |step: &Value| {
            step["type"] == "Metaspace" && step["replacement"] == "▁" && step["split"] == false
        };
        match (normalisers, pre_tokenizers) {
            ([first, second], []) if *first == prepend && *second == replace => Some(Self::All),
            ([only], []) if *only == replace => Some(Self::None),
            ([only], [split]) if *only == replace && *split == idle => Some(Self::None),
            ([], [step]) if is_metaspace(step) => match step["prepend_scheme"].as_str()? {
                "never" => Some(Self::None),
                "always" => Some(Self::Missing),
                "first" => Some(Self::FirstMissing),
                _ => None,
            },
            _ => None,
        }
    }
}

fn plain(c: char) -> char {
    if c == SPACE { ' ' } else { c }
}

fn joints_of(model: &Bpe) -> Joints {
    let mut joints = Joints::new();
    for token in model.tokens() {
        joints.add(token.replace(SPACE, " ").as_bytes());
    }
    joints
}

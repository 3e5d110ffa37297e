//! Byte-level BPE, as in GPT-2, Llama 3 and Qwen: a pattern finds words, and their bytes merge.

use std::{array, sync::Arc};

use serde_json::Value;

use super::{Shortcut, characters};
use crate::{
    engine::{
        Stretch, Tokens, alphabet,
        bpe::{Bpe, Joints, Merger, Rules, Words},
        nfc::Nfc,
        split::Splitter,
    },
    error::Result,
};

#[derive(Debug)]
pub(super) struct ByteLevel {
    nfc: Option<Nfc>,
    splitter: Splitter,
    words: Words<Merges>,
}

#[derive(Debug)]
struct Merges {
    /// The token of each byte. A byte that has none is dropped.
    atoms: [Option<u32>; 256],
    model: Arc<Bpe>,
}

impl ByteLevel {
    pub fn recognise(
        normalisers: &[Value],
        pre_tokenizers: &[Value],
        model: &Arc<Bpe>,
    ) -> Option<Self> {
        let nfc = match normalisers {
            [] => None,
            [step] if step["type"] == "NFC" => Some(Nfc::Old),
            _ => return None,
        };
        let atoms = array::from_fn(|byte| model.char_id(alphabet::ALPHABET[byte]));
        if atoms.contains(&None) && !model.drops_unknown() {
            return None;
        }
        let splitter = Splitter::recognise(pre_tokenizers)?;
        // A dropped byte would make neighbours of characters that are none in the text.
        let joints = if atoms.contains(&None) {
            Joints::everywhere()
        } else {
            joints_of(model)
        };
        let merges = Merges {
            atoms,
            model: model.clone(),
        };
        Some(Self {
            nfc,
            splitter,
            words: Words::new(merges, model.len(), joints)
                .primed(model.tokens().map(|token| Vec::from_iter(bytes_of(token)))),
        })
    }
}

/// The bytes of a token. One that is not in the alphabet is never made, so any bytes will do for it.
fn bytes_of(token: &str) -> impl Iterator<Item = u8> {
    token.chars().filter_map(alphabet::byte_of)
}

fn joints_of(model: &Bpe) -> Joints {
    let (mut joints, mut bytes) = (Joints::new(), Vec::new());
    for token in model.tokens() {
        bytes.clear();
        bytes.extend(bytes_of(token));
        joints.add(&bytes);
    }
    joints
}

impl Merges {
    fn atom(&self, byte: u8) -> Option<u32> {
        self.atoms[usize::from(byte)]
    }
}

impl Rules for Merges {
    fn whole(&self, word: &str) -> Option<u32> {
        let spelt = self
            .model
            .ignores_merges()
            .then(|| alphabet::spell(word.as_bytes()))?;
        self.model.id(&String::from_iter(spelt))
    }

    fn merge(&self, text: &str, merger: &mut Merger, out: &mut Vec<u32>) {
        let atoms = text.bytes().filter_map(|byte| self.atom(byte));
        let merged = merger.run(atoms, |pair| self.model.merge_of(pair));
        out.extend(merged.map(|(id, _)| id));
    }
}

impl Shortcut for ByteLevel {
    fn is_normal(&self, text: &str) -> bool {
        self.nfc.is_none_or(|nfc| nfc.keeps(text))
    }

    fn ids(&self, stretch: &Stretch, out: &mut Vec<u32>) -> Result<()> {
        let text = stretch.text();
        let text = self.nfc.map_or(text.into(), |nfc| nfc.apply(text));
        let mut queue = self.words.queue(&text, out);
        self.splitter.words(&text, |word| queue.push(word))?;
        queue.flush();
        Ok(())
    }

    fn can_locate(&self, text: &str) -> bool {
        self.is_normal(text)
            && text
                .bytes()
                .all(|byte| self.words.rules.atom(byte).is_some())
    }

    fn tokens(&self, stretch: &Stretch, out: &mut Tokens) -> Result<()> {
        let (text, mut ids) = (stretch.text(), Vec::new());
        let mut queue = self.words.queue(text, &mut ids);
        self.splitter.words(text, |word| {
            let mut at = word.start;
            queue.push(word);
            for id in queue.flush().drain(..) {
                let token = self.words.rules.model.token(id).unwrap_or_default();
                let bytes = at..at + token.chars().count();
                at = bytes.end;
                out.push(id, token.into(), characters(stretch, bytes));
            }
            out.end_word();
        })
    }
}

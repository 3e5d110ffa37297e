//! The BPE model of a `tokenizer.json`, equal to that of tokenizers 0.23.

use std::{array, fmt, ops::Range};

use super::{Dictionary, Merge, Merger, Pair, file::File, pairs::Pairs};

pub(in crate::engine) struct Bpe {
    tokens: Dictionary,
    merges: Pairs,
    /// The tokens `<0x00>` to `<0xFF>`, if a character that has no token falls back on them.
    byte_tokens: [Option<u32>; 256],
    /// What is left stands as this token, or is dropped if there is none.
    unknown: Option<u32>,
    fuses_unknown: bool,
    /// A word that is a token stays whole, whatever the merges would make of it.
    ignores_merges: bool,
}

impl Bpe {
    /// Reads a `"model"`. One that is unusual or damaged gives `None`, and is left to the library.
    pub fn read(json: &str) -> Option<Self> {
        let file = serde_json::from_str(json).ok().filter(File::is_plain_bpe)?;
        let entries = file.vocab.iter();
        let tokens = Dictionary::new(entries.map(|(token, id)| (token.0.as_bytes(), *id)))?;
        let id = |token: &str| tokens.id(token.as_bytes()).filter(|_| !token.is_empty());

        let (mut merges, mut joined) = (Vec::new(), String::new());
        file.merges(|left, right| {
            joined.clear();
            joined.extend([left, right]);
            merges.push([id(left)?, id(right)?, id(&joined)?]);
            Some(())
        })?;

        let falls_back = file.byte_fallback == Some(true);
        let byte_token = |byte| id(&format!("<{byte:#04X}>")).filter(|_| falls_back);
        Some(Self {
            merges: Pairs::new(&merges)?,
            byte_tokens: array::from_fn(byte_token),
            unknown: match &file.unk_token {
                Some(token) => Some(id(token)?),
                None => None,
            },
            fuses_unknown: file.fuse_unk == Some(true),
            ignores_merges: file.ignore_merges == Some(true),
            tokens,
        })
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    pub fn id(&self, token: &str) -> Option<u32> {
        self.tokens.id(token.as_bytes())
    }

    pub fn char_id(&self, c: char) -> Option<u32> {
        self.id(c.encode_utf8(&mut [0; 4]))
    }

    pub fn token(&self, id: u32) -> Option<&str> {
        str::from_utf8(self.tokens.token(id)?).ok()
    }

    pub fn tokens(&self) -> impl Iterator<Item = &str> {
        (self.tokens.iter()).filter_map(|token| str::from_utf8(token).ok())
    }

    pub fn byte_token(&self, byte: u8) -> Option<u32> {
        self.byte_tokens[usize::from(byte)]
    }

    /// Whether a character that has no token is always dropped.
    pub fn drops_unknown(&self) -> bool {
        self.unknown.is_none() && self.byte_tokens.iter().all(Option::is_none)
    }

    pub fn ignores_merges(&self) -> bool {
        self.ignores_merges
    }

    /// The left, the right and the result of each merge, in no order.
    pub fn merges(&self) -> impl Iterator<Item = [u32; 3]> {
        self.merges.iter()
    }

    #[inline(always)]
    pub fn merge_of(&self, pair: Pair) -> Merge {
        self.merges.get(pair.left, pair.right)
    }

    /// The ids of a word, each with its bytes. As in the library, a dropped character has none.
    pub fn tokenize(&self, word: &str) -> Vec<(u32, Range<usize>)> {
        if (self.ignores_merges && !word.is_empty())
            && let Some(id) = self.id(word)
        {
            return vec![(id, 0..word.len())];
        }
        let atoms = self.atoms(word);
        let (mut merger, mut end) = (Merger::default(), 0);
        let merged = merger.run(atoms.iter().map(|&(id, _)| id), |pair| self.merge_of(pair));
        let with_bytes = |(id, covered): (u32, Range<usize>)| {
            let length: usize = atoms[covered].iter().map(|&(_, length)| length).sum();
            end += length;
            (id, end - length..end)
        };
        merged.map(with_bytes).collect()
    }

    /// The tokens that a word starts as, each with the number of bytes that it stands for.
    pub fn atoms(&self, word: &str) -> Vec<(u32, usize)> {
        let mut atoms = Vec::with_capacity(word.len());
        // The library holds an unknown token back, so byte tokens that follow it come before it.
        let mut held = None;
        for (at, c) in word.char_indices() {
            let bytes = word[at..at + c.len_utf8()].bytes();
            let byte_tokens = bytes.map(|byte| self.byte_token(byte));
            if let Some(id) = self.char_id(c) {
                atoms.extend(held.take());
                atoms.push((id, c.len_utf8()));
            } else if byte_tokens.clone().all(|id| id.is_some()) {
                atoms.extend(byte_tokens.flatten().map(|id| (id, 1)));
            } else if let Some(unknown) = self.unknown {
                atoms.extend(held.take_if(|_| !self.fuses_unknown));
                held.get_or_insert((unknown, 0)).1 += c.len_utf8();
            }
        }
        atoms.extend(held);
        atoms
    }
}

impl fmt::Debug for Bpe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bpe")
            .field("tokens", &self.tokens.len())
            .finish_non_exhaustive()
    }
}

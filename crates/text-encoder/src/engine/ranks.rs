//! A tiktoken vocabulary: NFC, a split pattern, then merging by rank.

use std::{borrow::Cow, fmt, ops::Range};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use regex::Regex;
use rustc_hash::FxHashMap;
use tiktoken_rs::CoreBPE;
use unicode_normalization::{
    IsNormalized, UnicodeNormalization, char::canonical_combining_class, is_nfc, is_nfc_quick,
};

use super::{Engine, Stretch, Tokens, byte_level};
use crate::{added::AddedToken, error::Result};

pub(crate) struct Ranks {
    pattern: Regex,
    tokens: Vec<Vec<u8>>,
    ids: FxHashMap<Vec<u8>, u32>,
    /// Merges one word. Its own splitting is off, as that overflows on long runs of whitespace.
    merger: CoreBPE,
}

impl Ranks {
    /// Reads lines of a base64 token and its rank.
    ///
    /// Words are the matches of `pattern`, which must take every line break, or else of
    /// `\s+(?!\S)|\s+`. That ending is done by hand, so that no backtracking engine is needed.
    pub fn parse(file: &str, pattern: &str) -> Result<Self, String> {
        let mut ranked = Vec::new();
        for (line, number) in file
            .lines()
            .zip(1..)
            .filter(|(line, _)| !line.trim().is_empty())
        {
            let entry = line.trim().split_once(' ').and_then(|(token, rank)| {
                Some((
                    rank.parse::<u32>().ok()?,
                    BASE64_STANDARD.decode(token).ok()?,
                ))
            });
            ranked.push(
                entry.ok_or_else(|| format!("line {number} is not a base64 token and its rank"))?,
            );
        }
        ranked.sort_unstable();
        if let Some((_, due)) = ranked.iter().zip(0..).find(|((rank, _), due)| rank != due) {
            return Err(format!("the ranks skip or repeat a number at {due}"));
        }
        let tokens: Vec<_> = ranked.into_iter().map(|(_, token)| token).collect();
        let ids: FxHashMap<_, _> = tokens.iter().cloned().zip(0..).collect();
        if ids.len() < tokens.len() {
            return Err("a token has two ranks".into());
        }
        if let Some(byte) = (0..=u8::MAX).find(|&byte| !ids.contains_key([byte].as_slice())) {
            return Err(format!("byte {byte} has no token"));
        }
        Ok(Self {
            pattern: Regex::new(&format!(r"^(?:{pattern})")).map_err(|error| error.to_string())?,
            merger: CoreBPE::new(ids.clone(), FxHashMap::default(), "(?s).+")
                .map_err(|e| e.to_string())?,
            tokens,
            ids,
        })
    }

    fn words<'t>(&self, mut rest: &'t str) -> impl Iterator<Item = &'t str> {
        std::iter::from_fn(move || {
            let first = rest.chars().next()?;
            let length = self
                .pattern
                .find(rest)
                .map_or_else(|| spaces(rest), |word| word.end());
            rest.split_at_checked(length.max(first.len_utf8()))
                .map(|(word, after)| {
                    rest = after;
                    word
                })
        })
    }

    fn merge(&self, word: &str, out: &mut Vec<u32>) {
        match self.ids.get(word.as_bytes()) {
            Some(&id) => out.push(id),
            None => out.extend(self.merger.encode_ordinary(word)),
        }
    }
}

/// The length of `\s+(?!\S)`: leading whitespace, less its last character if more text follows.
fn spaces(text: &str) -> usize {
    let run = &text[..text.len() - text.trim_start().len()];
    match run.char_indices().next_back() {
        Some((last, _)) if run.len() < text.len() => last,
        _ => run.len(),
    }
}

/// The NFC form of `text`, and for each of its bytes the range of `text` that it came from.
fn nfc_with_sources(text: &str) -> (String, Vec<Range<usize>>) {
    // Normalisation never reaches back across such a character.
    let is_stable =
        |c| canonical_combining_class(c) == 0 && is_nfc_quick([c].into_iter()) == IsNormalized::Yes;
    let ends = text
        .char_indices()
        .filter(|&(_, c)| is_stable(c))
        .map(|(at, _)| at)
        .chain([text.len()]);
    let (mut normal, mut sources, mut start) = (String::new(), Vec::new(), 0);
    for end in ends {
        normal.extend(text[start..end].nfc());
        sources.resize(normal.len(), start..end);
        start = end;
    }
    (normal, sources)
}

impl Engine for Ranks {
    fn ids(&self, stretch: &Stretch, out: &mut Vec<u32>) -> Result<()> {
        let text = stretch.text();
        let text: Cow<str> = if text.is_ascii() || is_nfc(text) {
            text.into()
        } else {
            text.nfc().collect()
        };
        self.words(&text).for_each(|word| self.merge(word, out));
        Ok(())
    }

    fn tokens(&self, stretch: &Stretch, out: &mut Tokens) -> Result<()> {
        let (text, sources) = nfc_with_sources(stretch.text());
        let (origin, mut at, mut ids) = (stretch.range.start, 0, Vec::new());
        for word in self.words(&text) {
            self.merge(word, &mut ids);
            for id in ids.drain(..) {
                let bytes = &self.tokens[id as usize];
                let source = origin + sources[at].start..origin + sources[at + bytes.len() - 1].end;
                out.push(id, byte_level::spell(bytes).collect(), source);
                at += bytes.len();
            }
            out.end_word();
        }
        Ok(())
    }

    fn decode(&self, tokens: &[(u32, Option<&AddedToken>)]) -> Result<Vec<u8>> {
        let bytes = tokens.iter().filter_map(|&(id, added)| match added {
            Some(token) => Some(token.content.as_bytes()),
            None => self.tokens.get(id as usize).map(Vec::as_slice),
        });
        Ok(bytes.flatten().copied().collect())
    }

    fn token_to_id(&self, token: &str) -> Option<u32> {
        self.ids.get(&byte_level::bytes_of(token.into())).copied()
    }

    fn id_to_token(&self, id: u32) -> Option<String> {
        self.tokens
            .get(id as usize)
            .map(|bytes| byte_level::spell(bytes).collect())
    }

    fn vocab_size(&self) -> usize {
        self.tokens.len()
    }
}

impl fmt::Debug for Ranks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ranks")
            .field("tokens", &self.tokens.len())
            .finish_non_exhaustive()
    }
}

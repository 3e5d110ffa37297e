//! Added tokens: the ones found in a text whole, before the engine sees what lies between them.
//!
//! The matching rules are those of tokenizers 0.23. They are ours because only here can one
//! occurrence of a token count while another, typed by a user, stays text.

use std::{ops::Range, sync::LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};
use regex::Regex;
use serde::Deserialize;

use crate::error::{Error, Result};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct AddedToken {
    pub id: u32,
    pub content: String,
    pub special: bool,
    /// Matched after normalisation. Absent means: unless it is special.
    normalized: Option<bool>,
    /// Matched only where no word character touches it.
    single_word: bool,
    /// Swallows the whitespace before it.
    lstrip: bool,
    /// Swallows the whitespace after it.
    rstrip: bool,
}

impl AddedToken {
    pub fn special(content: impl Into<String>) -> Self {
        Self {
            content: content.into(),
            special: true,
            ..Self::default()
        }
    }

    pub fn is_normalised(&self) -> bool {
        self.normalized.unwrap_or(!self.special)
    }
}

/// Says whether the occurrence of a token at a byte range counts as that token.
pub(crate) type Counts<'a> = &'a dyn Fn(&AddedToken, Range<usize>) -> bool;

/// A byte range of a text, and the added token that it is, if any.
pub(crate) type Piece<'a> = (Range<usize>, Option<&'a AddedToken>);

/// Finds a set of added tokens, leftmost and longest first.
#[derive(Debug)]
pub(crate) struct Matcher {
    automaton: AhoCorasick,
    tokens: Vec<AddedToken>,
}

impl Matcher {
    /// Takes each token with the spelling by which it is found.
    pub fn new(spellings: impl IntoIterator<Item = (String, AddedToken)>) -> Result<Self> {
        let (patterns, tokens): (Vec<_>, _) = spellings
            .into_iter()
            .filter(|(spelling, _)| !spelling.is_empty())
            .unzip();
        let automaton = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(patterns);
        Ok(Self {
            automaton: automaton.map_err(Error::engine)?,
            tokens,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    /// Cuts `text[within]` into the tokens that count and the stretches between them.
    pub fn split(&self, text: &str, within: Range<usize>, counts: Counts) -> Vec<Piece<'_>> {
        // An automaton without patterns would still walk through every byte.
        if self.is_empty() && !within.is_empty() {
            return vec![(within, None)];
        }
        let mut pieces = Vec::new();
        let mut done = within.start;
        for found in self.automaton.find_iter(&text[within.clone()]) {
            let token = &self.tokens[found.pattern()];
            let (mut start, mut end) = (within.start + found.start(), within.start + found.end());
            let (before, after) = (&text[within.start..start], &text[end..within.end]);
            let touches_word =
                || is_word(before.chars().next_back()) || is_word(after.chars().next());
            if token.single_word && touches_word() || !counts(token, start..end) {
                continue;
            }
            if token.lstrip {
                start = (within.start + before.trim_end().len()).max(done.min(end));
            }
            if token.rstrip {
                end = within.end - after.trim_start().len();
            }
            if done < start {
                pieces.push((done..start, None));
            }
            pieces.push((start..end, Some(token)));
            done = end;
        }
        if done < within.end {
            pieces.push((done..within.end, None));
        }
        pieces
    }
}

fn is_word(neighbour: Option<char>) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w").expect("a valid pattern"));
    neighbour.is_some_and(|c| WORD.is_match(c.encode_utf8(&mut [0; 4])))
}

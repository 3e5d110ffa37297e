//! Keeps the special tokens that a user typed from counting as tokens.

use std::sync::Arc;

use aho_corasick::{AhoCorasick, Anchored, Input, StartKind};
use rustc_hash::FxHashSet;

use crate::{
    Tokenizer,
    error::{Error, Result},
    marks::Marked,
};

/// The tokens that only a chat template may write. Typed in a request, they are ordinary text.
///
/// Such a token counts only if its first character comes from the template, which may therefore
/// write `<|` before a role. The template itself sees every string as it was given.
#[derive(Clone, Debug)]
pub struct Shield(Arc<Guarded>);

#[derive(Debug)]
struct Guarded {
    ids: FxHashSet<u32>,
    /// Tells whether one starts at a given byte, in any letter case.
    texts: AhoCorasick,
    /// The bytes that they start with, in either case.
    first_bytes: Vec<u8>,
    /// The same as a lookup table.
    is_first: [bool; 256],
}

impl Shield {
    /// Guards the added tokens that `guards` picks, given each one's text and whether it is special.
    pub fn new(tokenizer: &Tokenizer, guards: impl Fn(&str, bool) -> bool) -> Result<Self> {
        Self::with_markers(tokenizer, guards, &[])
    }

    /// Also keeps track of `markers`, which are no tokens, for [`Prompt::has_token_at`](crate::Prompt::has_token_at).
    #[doc(hidden)]
    pub fn with_markers(
        tokenizer: &Tokenizer,
        guards: impl Fn(&str, bool) -> bool,
        markers: &[&str],
    ) -> Result<Self> {
        let tokens: Vec<_> = tokenizer
            .parts
            .added
            .iter()
            .filter(|t| guards(&t.content, t.special))
            .collect();
        let all = || (tokens.iter().map(|it| it.content.as_str())).chain(markers.iter().copied());
        let texts = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .start_kind(StartKind::Anchored)
            .build(all());
        let mut is_first = [false; 256];
        for byte in all().flat_map(|text| text.bytes().next()) {
            is_first[usize::from(byte.to_ascii_lowercase())] = true;
            is_first[usize::from(byte.to_ascii_uppercase())] = true;
        }
        Ok(Self(Arc::new(Guarded {
            ids: tokens.iter().map(|token| token.id).collect(),
            texts: texts.map_err(Error::engine)?,
            first_bytes: (0..=u8::MAX)
                .filter(|&byte| is_first[usize::from(byte)])
                .collect(),
            is_first,
        })))
    }

    pub(crate) fn guards(&self, id: u32) -> bool {
        self.0.ids.contains(&id)
    }

    /// The ends of the typed characters with which a guarded token starts, in order.
    pub(crate) fn typed_starts(&self, Marked { text, typed, .. }: &Marked) -> Vec<usize> {
        let mut ends = Vec::new();
        for run in typed {
            let mut next = run.start;
            while let Some(skipped) = self.first_candidate(&text.as_bytes()[next..run.end]) {
                let at = next + skipped;
                if self
                    .0
                    .texts
                    .is_match(Input::new(text).range(at..).anchored(Anchored::Yes))
                {
                    ends.extend(text[at..].chars().next().map(|c| at + c.len_utf8()));
                }
                next = at + 1;
            }
        }
        ends
    }

    fn first_candidate(&self, bytes: &[u8]) -> Option<usize> {
        match self.0.first_bytes[..] {
            [one] => memchr::memchr(one, bytes),
            [one, two] => memchr::memchr2(one, two, bytes),
            _ => bytes
                .iter()
                .position(|&byte| self.0.is_first[usize::from(byte)]),
        }
    }
}

//! Keeps the special tokens that a user typed from counting as tokens.

use std::{borrow::Cow, sync::Arc};

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashSet;

use crate::{
    Tokenizer,
    error::{Error, Result},
    marks,
};

/// The tokens that only a chat template may write. Typed in a request, they are ordinary text.
///
/// Each string of a request is marked wherever such a token starts in it, or could start and be
/// completed by the string that the template writes next. Other text reaches the template
/// untouched, so the template behaves as it does in transformers.
#[derive(Clone, Debug)]
pub struct Shield(Arc<Guarded>);

#[derive(Debug)]
struct Guarded {
    ids: FxHashSet<u32>,
    /// Finds them whatever their letter case, which a template may change.
    whole: AhoCorasick,
    /// Their proper beginnings, in lower case.
    beginnings: FxHashSet<Vec<u8>>,
    /// The bytes that they or a mark start with, in either case.
    first_bytes: [bool; 256],
    longest: usize,
}

impl Shield {
    /// Guards the added tokens that `guards` picks, given each one's text and whether it is special.
    pub fn new(tokenizer: &Tokenizer, guards: impl Fn(&str, bool) -> bool) -> Result<Self> {
        let tokens: Vec<_> = tokenizer
            .0
            .added
            .iter()
            .filter(|t| guards(&t.content, t.special))
            .collect();
        let texts: Vec<_> = tokens
            .iter()
            .map(|token| token.content.to_ascii_lowercase().into_bytes())
            .collect();
        let whole = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(&texts);
        let is_first = |byte: u8| {
            byte == marks::LEAD
                || texts
                    .iter()
                    .any(|text| text[0] == byte.to_ascii_lowercase())
        };
        Ok(Self(Arc::new(Guarded {
            ids: tokens.iter().map(|token| token.id).collect(),
            whole: whole.map_err(Error::engine)?,
            beginnings: texts
                .iter()
                .flat_map(|text| (1..text.len()).map(|end| text[..end].into()))
                .collect(),
            first_bytes: std::array::from_fn(|byte| is_first(byte as u8)),
            longest: texts.iter().map(Vec::len).max().unwrap_or(0),
        })))
    }

    pub(crate) fn guards(&self, id: u32) -> bool {
        self.0.ids.contains(&id)
    }

    /// `text` with a mark after the first character of each guarded token, whole or begun.
    pub(crate) fn mark<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if !text
            .bytes()
            .any(|byte| self.0.first_bytes[usize::from(byte)])
        {
            return text.into();
        }
        let whole = self
            .0
            .whole
            .find_overlapping_iter(text)
            .map(|found| found.start());
        // A template may trim the text before it writes the next one.
        let begun =
            [text, text.trim_end_matches(crate::template::is_space)].map(|text| self.begun(text));
        let mut starts: Vec<_> = whole.chain(begun.into_iter().flatten()).collect();
        starts.sort_unstable();
        starts.dedup();
        let (mut marked, mut done) = (String::with_capacity(text.len()), 0);
        for start in starts {
            let end = start + text[start..].chars().next().map_or(0, char::len_utf8);
            marks::push_escaped(&mut marked, &text[done..end]);
            marked.push(marks::TYPED);
            done = end;
        }
        marks::push_escaped(&mut marked, &text[done..]);
        marked.into()
    }

    /// The places from which the rest of `text` is the beginning of a guarded token.
    fn begun(&self, text: &str) -> impl Iterator<Item = usize> {
        let bytes = text.as_bytes();
        (bytes.len().saturating_sub(self.0.longest)..bytes.len()).filter(move |&at| {
            self.0.first_bytes[usize::from(bytes[at])]
                && self
                    .0
                    .beginnings
                    .contains(&bytes[at..].to_ascii_lowercase())
        })
    }
}

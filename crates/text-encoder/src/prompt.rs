//! A rendered chat, and its tokens.

use std::{cell::RefCell, ops::Range};

use rustc_hash::FxHashMap;

use crate::{
    Shield, Tokenizer,
    added::{AddedToken, Counts, Piece},
    error::{Error, Result},
    marks,
};

/// The text that a model reads, which remembers what a user typed and what the template wrote.
#[derive(Clone, Debug, Default)]
pub struct Prompt {
    text: String,
    shield: Option<Shield>,
    /// The ends of typed characters that may not be part of a guarded token, in order.
    typed: Vec<usize>,
    /// Where the text is cut before it is tokenized, in order.
    cuts: Vec<usize>,
    generated: Vec<Range<usize>>,
}

impl Prompt {
    /// A finished prompt, in which every special token counts.
    pub fn trusted(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// A template's output.
    pub(crate) fn from_marked(marked: marks::Marked, shield: &Shield) -> Self {
        let mut prompt = Self {
            typed: shield.typed_starts(&marked),
            text: marked.text,
            shield: Some(shield.clone()),
            ..Self::default()
        };
        let mut open = Vec::new();
        for (at, mark) in marked.marks {
            match mark {
                marks::Mark::Cut => prompt.cuts.push(at),
                marks::Mark::Open => open.push(at),
                marks::Mark::Close => prompt.generated.extend(open.pop().map(|start| start..at)),
            }
        }
        prompt
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The byte ranges inside `{% generation %}` blocks, if the template was asked for them.
    pub fn generated(&self) -> &[Range<usize>] {
        &self.generated
    }

    /// Keeps the first `len` bytes. Does nothing if that is not a character boundary.
    pub fn truncate(&mut self, len: usize) {
        if self.text.is_char_boundary(len) {
            self.text.truncate(len);
            self.cuts.retain(|&cut| cut < len);
            self.generated
                .iter_mut()
                .for_each(|range| *range = range.start.min(len)..range.end.min(len));
        }
    }

    /// Whether `token` stands at byte `at` and was not typed by a user.
    pub fn has_token_at(&self, token: &str, at: usize) -> bool {
        self.text
            .get(at..)
            .is_some_and(|rest| rest.starts_with(token))
            && !self.is_typed(at..at + token.len())
    }

    /// The prompt with other text in some byte ranges, which are in order and do not overlap. The
    /// new text is as the template's: every special token in it counts.
    ///
    /// # Panics
    ///
    /// If the ranges are out of order or not on character boundaries.
    #[doc(hidden)]
    pub fn with_replacements(&self, replacements: &[(Range<usize>, &str)]) -> Self {
        let (mut text, mut ends) = (String::with_capacity(self.text.len()), vec![(0, 0)]);
        let mut done = 0;
        for (range, replacement) in replacements {
            text.extend([&self.text[done..range.start], replacement]);
            done = range.end;
            ends.push((done, text.len()));
        }
        text.push_str(&self.text[done..]);
        let moved = |&at: &usize| {
            let (old, new) = ends[ends.partition_point(|&(old, _)| old <= at) - 1];
            at - old + new
        };
        let generated = self.generated.iter();
        Self {
            text,
            shield: self.shield.clone(),
            typed: self.typed.iter().map(moved).collect(),
            cuts: self.cuts.iter().map(moved).collect(),
            generated: generated
                .map(|at| moved(&at.start)..moved(&at.end))
                .collect(),
        }
    }

    fn is_typed(&self, range: Range<usize>) -> bool {
        let next = self.typed.partition_point(|&end| end <= range.start);
        self.typed.get(next).is_some_and(|&end| end <= range.end)
    }

    fn guards(&self, id: u32) -> bool {
        self.shield.as_ref().is_some_and(|shield| shield.guards(id))
    }

    /// A guarded token counts if the template wrote it, letter for letter. One that normalisation
    /// made out of other characters does not.
    fn counts(&self, token: &AddedToken, found: Range<usize>) -> bool {
        !self.guards(token.id)
            || self
                .text
                .get(found.clone())
                .is_some_and(|text| text.trim() == token.content.trim())
                && !self.is_typed(found)
    }
}

impl Tokenizer {
    /// The ids of a prompt.
    pub fn prompt_ids(&self, prompt: &Prompt, add_special_tokens: bool) -> Result<Vec<u32>> {
        let encode = |pieces: &[Piece], counts: Counts| self.ids_of(&prompt.text, pieces, counts);
        let ids = self.shielded(prompt, encode, |&id| id)?;
        Ok(self.framed(ids, add_special_tokens, |id| id))
    }

    /// The ids of a prompt, each with the bytes of the text that it covers. The tokens of the
    /// post-processor cover none.
    pub fn prompt_tokens(
        &self,
        prompt: &Prompt,
        add_special_tokens: bool,
    ) -> Result<Vec<(u32, Range<usize>)>> {
        let encode = |pieces: &[Piece], counts: Counts| {
            Ok(self.tokens_of(&prompt.text, pieces, counts)?.list)
        };
        let tokens = self.shielded(prompt, encode, |token| token.id)?;
        let tokens = tokens
            .into_iter()
            .map(|token| (token.id, token.offsets.start.0..token.offsets.end.0));
        Ok(self.framed(tokens.collect(), add_special_tokens, |id| (id, 0..0)))
    }

    /// Encodes the prompt, and checks that the engine made no guarded token out of plain text, as
    /// a Unigram vocabulary that lists one as a word would.
    fn shielded<T>(
        &self,
        prompt: &Prompt,
        encode: impl FnOnce(&[Piece], Counts) -> Result<Vec<T>>,
        id_of: impl Fn(&T) -> u32,
    ) -> Result<Vec<T>> {
        let unknown = self.named_id("unk_token");
        let is_checked = |&id: &u32| prompt.guards(id) && Some(id) != unknown;
        let written = RefCell::new(FxHashMap::<u32, usize>::default());
        let counts = |token: &AddedToken, found| {
            let counts = prompt.counts(token, found);
            *written.borrow_mut().entry(token.id).or_default() += usize::from(counts);
            counts
        };
        let (mut pieces, mut start) = (Vec::new(), 0);
        for &end in prompt.cuts.iter().chain([&prompt.text.len()]) {
            pieces.extend(self.parts.matcher.split(&prompt.text, start..end, &counts));
            start = end;
        }
        let tokens = encode(&pieces, &counts)?;

        let mut written = written.into_inner();
        for id in tokens.iter().map(id_of).filter(is_checked) {
            let unspellable = || Error::Unspellable {
                token: self.id_to_token(id).unwrap_or_default(),
            };
            let left = written.entry(id).or_default();
            *left = left.checked_sub(1).ok_or_else(unspellable)?;
        }
        Ok(tokens)
    }
}

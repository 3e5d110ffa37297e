//! The split patterns of today's models, matched 64 bytes at a time by tokenizers 1.0's scanners.

use std::ops::Range;

use bitcannon::{Span, classify::classify, regexes};

use crate::error::{Error, Result};

const QWEN2: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";

/// Scanning takes nine bytes of memory for each of the text, so it goes by windows of about this.
const WINDOW: usize = 4096;

/// A known pattern, named after the first model to use it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::engine) enum Scanner {
    Gpt2,
    Cl100k,
    Qwen2,
    Qwen35,
    O200k,
    Tekken,
    KimiK2,
    DeepSeek3,
}

/// Each scanner, with the patterns that it stands for. Each splits the words of the one before.
const KNOWN: [(Scanner, &[&str]); 8] = [
    (Scanner::Gpt2, &[regexes::GPT2]),
    (Scanner::Cl100k, &[regexes::CL100K]),
    (Scanner::Qwen2, &[QWEN2]),
    (Scanner::Qwen35, &[regexes::QWEN35]),
    (Scanner::O200k, &[regexes::O200K]),
    (Scanner::Tekken, &[regexes::TEKKEN]),
    (Scanner::KimiK2, &[regexes::KIMI_K2]),
    (Scanner::DeepSeek3, regexes::DEEPSEEK),
];

/// Memory for scanning, to be used again.
#[derive(Default)]
pub(in crate::engine) struct Scratch {
    classes: Vec<u8>,
    bitmaps: Vec<u64>,
    words: Vec<Span>,
}

impl Scanner {
    /// The unassigned code points among the kana. DeepSeek's patterns join one to the letters after
    /// it, and its scanner does not.
    pub const DEEPSEEK3_MISREADS: [char; 3] = ['\u{3040}', '\u{3097}', '\u{3098}'];

    pub fn recognise(patterns: &[&str]) -> Option<Self> {
        // Some files have the line breaks themselves in their character classes.
        let escaped = |pattern: &&str| pattern.replace("\r\n", r"\r\n");
        let patterns: Vec<_> = patterns.iter().map(escaped).collect();
        let found = KNOWN.iter().find(|(_, known)| patterns == *known);
        found.map(|&(scanner, _)| scanner)
    }

    /// Calls `each` with the bytes of every word of `text`. Together they are the whole of it.
    #[inline]
    pub fn words(
        self,
        text: &str,
        scratch: &mut Scratch,
        mut each: impl FnMut(Range<usize>),
    ) -> Result<()> {
        let mut done = 0;
        while done < text.len() {
            let window = first_window(&text[done..]);
            for word in self.scan(window.as_bytes(), scratch)? {
                each(done + word.start as usize..done + word.end as usize);
            }
            done += window.len();
        }
        Ok(())
    }

    fn scan<'s>(self, text: &[u8], scratch: &'s mut Scratch) -> Result<&'s [Span]> {
        if text.len() >= u32::MAX as usize {
            return Err(Error::engine("it has 4 GiB without a space"));
        }
        let blocks = text.len().div_ceil(64);
        scratch.classes.resize(text.len(), 0);
        scratch.words.resize(text.len(), Span::new(0, 0));
        scratch.bitmaps.clear();
        scratch.bitmaps.resize(4 * blocks, 0);
        let (starts, rest) = scratch.bitmaps.split_at_mut(blocks);
        let (flags, later) = rest.split_at_mut(blocks);
        let (classes, words) = (&mut scratch.classes, &mut scratch.words);

        classify(text, classes);
        let count = match self {
            Self::Gpt2 => bitcannon::bitcannon_byte_level(text, classes, starts, flags, words),
            Self::Cl100k => bitcannon::bitcannon_cl100k(text, classes, starts, flags, words),
            Self::Qwen2 => bitcannon::bitcannon_qwen(text, classes, starts, flags, words),
            Self::Qwen35 => bitcannon::bitcannon_qwen35(text, classes, starts, words),
            Self::O200k => bitcannon::bitcannon_o200k(text, classes, starts, flags, later, words),
            Self::Tekken => bitcannon::bitcannon_tekken(text, classes, starts, flags, later, words),
            Self::KimiK2 => bitcannon::bitcannon_kimi(text, classes, starts, flags, later, words),
            Self::DeepSeek3 => bitcannon::bitcannon_deepseek(text, classes, starts, words),
        };
        Ok(&words[..count])
    }
}

/// A prefix that can be split alone: it ends before a space that follows no whitespace. In no known
/// pattern does a word run across such a place, or depend on what lies beyond it.
fn first_window(text: &str) -> &str {
    let beyond = text.as_bytes().get(WINDOW..).unwrap_or_default();
    memchr::memchr_iter(b' ', beyond)
        .map(|space| &text[..WINDOW + space])
        .find(|window| !window.ends_with(char::is_whitespace))
        .unwrap_or(text)
}

#[cfg(test)]
mod tests;

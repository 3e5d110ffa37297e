//! The short way to the words of a byte-level vocabulary, and the alphabet they are written in.
//!
//! Most of the time that tokenizers 0.23 takes goes into tracking, for every byte, where it came
//! from. Ids need none of that: the same regex engine and the same normalisation tables run here on
//! plain strings, and the library's own model then merges each word.

use std::borrow::Cow;

use onig::{MatchParam, Regex, Region, SearchOptions};
use serde_json::Value;
use tokenizers::NormalizerWrapper;
use unicode_normalization_alignments::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// What the `ByteLevel` pre-tokenizer splits by when `use_regex` is on.
const GPT2_PATTERN: &str =
    r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";

/// The character that stands for each byte: itself if it prints, else the next from U+0100 on.
const ALPHABET: [char; 256] = {
    let (mut alphabet, mut byte, mut spare) = (['\0'; 256], 0, 0x100);
    while byte < 256 {
        let prints = matches!(byte, 0x21..=0x7e | 0xa1..=0xac | 0xae..=0xff);
        alphabet[byte as usize] = char::from_u32(if prints { byte } else { spare }).unwrap();
        spare += !prints as u32;
        byte += 1;
    }
    alphabet
};

/// Writes bytes in the alphabet.
pub(super) fn spell(bytes: &[u8]) -> impl Iterator<Item = char> {
    bytes.iter().map(|&byte| ALPHABET[usize::from(byte)])
}

/// The bytes that a token stands for. One that is not written in the alphabet stands for itself.
pub(super) fn bytes_of(token: String) -> Vec<u8> {
    let byte = |c| (0..=u8::MAX).find(|&byte| ALPHABET[usize::from(byte)] == c);
    token
        .chars()
        .map(byte)
        .collect::<Option<_>>()
        .unwrap_or_else(|| token.into_bytes())
}

#[derive(Debug)]
pub(super) struct Splitter {
    nfc: bool,
    pattern: Regex,
    /// Whether text that the pattern passes over is a word too.
    keeps_gaps: bool,
}

impl Splitter {
    /// A splitter equal to these two steps, if they are of the usual byte-level kind.
    pub fn recognise(
        normaliser: Option<&NormalizerWrapper>,
        pre_tokenizer: &Value,
    ) -> Option<Self> {
        let nfc = match normaliser {
            None => false,
            Some(NormalizerWrapper::NFC(_)) => true,
            Some(_) => return None,
        };
        let is_byte_level = |step: &Value, use_regex: bool| {
            step["type"] == "ByteLevel"
                && step["add_prefix_space"] == false
                && step["use_regex"].as_bool().unwrap_or(true) == use_regex
        };
        let (pattern, keeps_gaps) =
            match pre_tokenizer["pretokenizers"].as_array().map(Vec::as_slice) {
                None if is_byte_level(pre_tokenizer, true) => (GPT2_PATTERN, true),
                Some([split, bytes]) if split["type"] == "Split" && is_byte_level(bytes, false) => {
                    let keeps_gaps = match (split["behavior"].as_str()?, split["invert"].as_bool()?)
                    {
                        ("Isolated", _) => true,
                        ("Removed", true) => false,
                        _ => return None,
                    };
                    (split["pattern"]["Regex"].as_str()?, keeps_gaps)
                }
                _ => return None,
            };
        Some(Self {
            nfc,
            pattern: Regex::new(pattern).ok()?,
            keeps_gaps,
        })
    }

    /// Calls `each` with every word of `text`, written in the alphabet.
    pub fn words(
        &self,
        text: &str,
        mut each: impl FnMut(&str) -> tokenizers::Result<()>,
    ) -> tokenizers::Result<()> {
        let text: Cow<str> =
            if self.nfc && !text.is_ascii() && is_nfc_quick(text.chars()) != IsNormalized::Yes {
                text.nfc().map(|(c, _)| c).collect()
            } else {
                text.into()
            };
        let mut word = String::new();
        let mut emit = |bytes: &str| {
            word.clear();
            // Most words are a space and letters, which stand for themselves.
            let plain = bytes.bytes().rev().take_while(u8::is_ascii_graphic).count();
            let (head, plain) = bytes.split_at(bytes.len() - plain);
            word.extend(spell(head.as_bytes()));
            word.push_str(plain);
            if word.is_empty() { Ok(()) } else { each(&word) }
        };
        let (mut done, mut from, mut region) = (0, 0, Region::new());
        while let Some((start, end)) = self.find(&text, from, &mut region)? {
            if self.keeps_gaps {
                emit(&text[done..start])?;
            }
            emit(&text[start..end])?;
            done = end;
            // An empty match still cuts the text, and the search moves on by a character.
            let step = text[end..].chars().next().map_or(1, char::len_utf8);
            from = if start == end { end + step } else { end };
        }
        if self.keeps_gaps {
            emit(&text[done..])
        } else {
            Ok(())
        }
    }

    /// The next match. Unlike the library's iterator, this reports a search that gives up.
    fn find(
        &self,
        text: &str,
        from: usize,
        region: &mut Region,
    ) -> Result<Option<(usize, usize)>, onig::Error> {
        if from >= text.len() {
            return Ok(None);
        }
        let (options, limits) = (SearchOptions::SEARCH_OPTION_NONE, MatchParam::default());
        let found = self.pattern.search_with_param(
            text,
            from,
            text.len(),
            options,
            Some(region),
            limits,
        )?;
        Ok(found.and_then(|_| region.pos(0)))
    }
}

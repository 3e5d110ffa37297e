//! Normalisation form C, done only around the characters that may need it.

use std::{borrow::Cow, iter, ops::Range};

use unicode_normalization as current;
use unicode_normalization_alignments as old;

/// The tables to normalise with. They disagree on the marks that Unicode has added since 9.0.
#[derive(Clone, Copy, Debug)]
pub(super) enum Nfc {
    /// Those of tokenizers 0.23.
    Old,
    Current,
}

impl Nfc {
    pub fn apply(self, text: &str) -> Cow<'_, str> {
        let (mut normal, mut done) = (String::new(), 0);
        for run in self.suspect_runs(text) {
            normal.push_str(&text[done..run.start]);
            done = run.end;
            self.append(&text[run], &mut normal);
        }
        if done == 0 {
            return text.into();
        }
        normal.push_str(&text[done..]);
        normal.into()
    }

    /// Whether every character is sure to stay as it is, by Unicode's quick check.
    pub fn keeps(self, text: &str) -> bool {
        self.suspect_runs(text).next().is_none()
    }

    /// The parts of `text` that may change. Each can be normalised alone.
    fn suspect_runs(self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let mut done = if text.is_ascii() { text.len() } else { 0 };
        let runs = iter::from_fn(move || {
            let first = done + text[done..].find(|c| !is_inert(c))?;
            done = text[first..]
                .find(is_inert)
                .map_or(text.len(), |length| first + length);
            // A mark may compose with the inert character before it.
            let base = text[..first].chars().next_back().map_or(0, char::len_utf8);
            Some(first - base..done)
        });
        runs.filter(move |run| !self.passes_quick_check(&text[run.clone()]))
    }

    fn passes_quick_check(self, text: &str) -> bool {
        match self {
            Self::Old => old::is_nfc_quick(text.chars()) == old::IsNormalized::Yes,
            Self::Current => current::is_nfc_quick(text.chars()) == current::IsNormalized::Yes,
        }
    }

    fn append(self, text: &str, out: &mut String) {
        match self {
            Self::Old => out.extend(old::UnicodeNormalization::nfc(text).map(|(c, _)| c)),
            Self::Current => out.extend(current::UnicodeNormalization::nfc(text)),
        }
    }
}

/// Common characters that are normal, and that neither compose nor trade places with what precedes.
fn is_inert(c: char) -> bool {
    matches!(c,
        '\0'..='\u{2ff}' // Latin
        | '\u{388}'..='\u{482}' // Greek and Cyrillic
        | '\u{3041}'..='\u{3096}' // Hiragana
        | '\u{30a0}'..='\u{a66e}' // Katakana to Han
        | '\u{ac00}'..='\u{d7a3}' // Hangul
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inert_characters_are_normal_starters() {
        for c in ('\0'..=char::MAX).filter(|&c| is_inert(c)) {
            let text = c.to_string();
            assert!(Nfc::Old.passes_quick_check(&text), "{c:?}");
            assert!(Nfc::Current.passes_quick_check(&text), "{c:?}");
            assert_eq!(old::char::canonical_combining_class(c), 0, "{c:?}");
            assert_eq!(current::char::canonical_combining_class(c), 0, "{c:?}");
        }
    }
}

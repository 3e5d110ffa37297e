//! Narrowing offsets so that they leave out the spaces at either end of a token.
//!
//! A byte-level pre-tokenizer with `add_prefix_space` puts a space before the text, and again after
//! each added token. That space takes the offsets of the character that follows it, so trimming it
//! would cut that character off. It is told from a real space by the width of the token's span:
//!
//! ```text
//! "<d> BMS"   ĠB spans 3..5, as wide as " B"   trimmed to 4..5
//! "<d>BMS"    ĠB spans 3..4, as wide as "B"    left alone
//! ```

use std::ops::Range;

use encoding_core::{Encoding, Offset};

/// How a byte-level vocabulary spells a space.
const SPACE: char = 'Ġ';

/// The widths that a character of so many UTF-8 bytes may have in the offsets.
#[derive(Clone, Copy)]
pub(crate) struct Unit {
    pub narrowest: fn(usize) -> usize,
    pub widest: fn(usize) -> usize,
}

impl Unit {
    pub(crate) fn of<U: Offset>() -> Self {
        Self {
            narrowest: U::char_width,
            widest: U::char_width,
        }
    }
}

/// One pass of trimming over one sequence.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trim {
    pub add_prefix_space: bool,
    /// Whether an earlier post-processor has put a special token before the sequence.
    pub follows_special: bool,
}

impl Trim {
    pub(crate) fn apply<U: Offset>(self, encoding: &mut Encoding<U>, unit: Unit) {
        encoding.edit_offsets(|index, token, spans| {
            let (mut leading, trailing) = outer_spaces(token);
            if leading + trailing == 0 {
                return;
            }
            let (start, end) = (spans[index].start.get(), spans[index].end.get());

            if self.add_prefix_space && leading == 1 {
                // tokenizers 0.23 spares the first token of a text, word or window, whether or
                // not its space is real.
                let is_first = start == 0 || (index == 0 && !self.follows_special);
                if is_first || was_prepended(token, &spans[index], spans.get(index + 1), unit) {
                    leading = 0;
                }
            }
            let start = start.saturating_add(leading).min(end);
            let end = end.checked_sub(trailing).map_or(end, |end| end.max(start));
            spans[index] = U::new(start)..U::new(end);
        });
    }
}

/// How many spaces a token starts with, and how many it ends with.
#[inline]
fn outer_spaces(token: &str) -> (usize, usize) {
    // Most tokens are a plain word, with or without one space before it, and need no decoding.
    let word = token.strip_prefix(SPACE).unwrap_or(token).as_bytes();
    if [word.first(), word.last()]
        .iter()
        .all(|end| end.is_some_and(u8::is_ascii_graphic))
    {
        return (usize::from(word.len() < token.len()), 0);
    }
    let is_space = |&c: &char| c == SPACE || c.is_whitespace();
    let leading = token.chars().take_while(is_space).count();
    (leading, token.chars().rev().take_while(is_space).count())
}

/// Whether `token` starts with a space that the text does not have.
fn was_prepended<U: Offset>(
    token: &str,
    span: &Range<U>,
    next: Option<&Range<U>>,
    unit: Unit,
) -> bool {
    let Some(rest) = token.strip_prefix(SPACE) else {
        return false;
    };
    let width = span.end.get().saturating_sub(span.start.get());
    if rest.is_empty() {
        // It stands on the next token's first character.
        return next.is_some_and(|next| next.start == span.start);
    }
    if rest.is_ascii() {
        return width == rest.len();
    }
    let measure = |char_width| {
        rest.chars()
            .map(utf8_len)
            .filter(|&len| len > 0)
            .map(char_width)
            .sum()
    };
    let narrowest: usize = measure(unit.narrowest);
    // Where the unit is in doubt, a width that a real space can explain is taken for one.
    width == narrowest || (width > narrowest + 1 && width == measure(unit.widest))
}

/// The length of the UTF-8 character that starts with the byte a byte-level vocabulary spells as
/// `symbol`, or 0 if the byte continues a character.
fn utf8_len(symbol: char) -> usize {
    match u32::from(symbol) {
        // Printable bytes are spelled as themselves, and the others in order from U+0100, which
        // puts the bytes from 0x80 on at U+0122.
        0x80..0xC0 | 0x122.. => 0,
        0xC0..0xE0 => 2,
        0xE0..0xF0 => 3,
        0xF0..0x100 => 4,
        _ => 1,
    }
}

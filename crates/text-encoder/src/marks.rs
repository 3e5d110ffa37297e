//! Marks: invisible characters that ride through a template and are taken out afterwards.
//!
//! They are Unicode noncharacters, which the standard sets aside for use inside a program. A text
//! that holds one all the same has it written as [`ESCAPE`] and a digit, and gets it back.

/// The character before was typed by a user, so no guarded token may start with it.
pub(crate) const TYPED: char = '\u{fdd0}';
/// The text before and the text after are tokenized apart.
pub(crate) const CUT: char = '\u{fdd1}';
/// A `{% generation %}` block starts.
pub(crate) const OPEN: char = '\u{fdd2}';
/// A `{% generation %}` block ends.
pub(crate) const CLOSE: char = '\u{fdd3}';
/// The digit after is the place in [`ALL`] of a character that is meant literally.
pub(crate) const ESCAPE: char = '\u{fdd4}';

pub(crate) const ALL: [char; 5] = [TYPED, CUT, OPEN, CLOSE, ESCAPE];

/// The first byte of every mark in UTF-8.
pub(crate) const LEAD: u8 = 0xef;

/// The marks in `text` with their byte positions.
pub(crate) fn find(text: &str) -> impl Iterator<Item = (usize, char)> {
    let candidates = memchr::memchr_iter(LEAD, text.as_bytes());
    candidates.filter_map(|at| {
        text[at..]
            .chars()
            .next()
            .filter(|c| ALL.contains(c))
            .map(|c| (at, c))
    })
}

/// Appends `text` to `out` so that none of its characters reads as a mark.
pub(crate) fn push_escaped(out: &mut String, text: &str) {
    let mut done = 0;
    for (at, mark) in find(text) {
        out.push_str(&text[done..at]);
        out.push(ESCAPE);
        out.extend(char::from_digit(mark as u32 - TYPED as u32, 10));
        done = at + mark.len_utf8();
    }
    out.push_str(&text[done..]);
}

/// The character that `text`, which follows an [`ESCAPE`], stands for.
pub(crate) fn unescape(text: &str) -> Option<char> {
    ALL.get(text.chars().next()?.to_digit(10)? as usize)
        .copied()
}

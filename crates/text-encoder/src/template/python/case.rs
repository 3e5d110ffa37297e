//! Changes of letter case.

use super::{characters::is_cased, text::Text};
use crate::template::{budget::Budget, fault::Result};

pub enum Case {
    Lower,
    Upper,
    Title,
}

/// Gives each character the case that `pick` chooses, given the one before it and itself.
pub fn recase<'a>(
    budget: &'a Budget,
    text: &Text<'a>,
    pick: impl Fn(Option<char>, char) -> Case,
) -> Result<Text<'a>> {
    // A sigma's small form depends on its neighbours, so it is taken from the whole string.
    let whole = if text.contains('Σ') {
        text.to_lowercase()
    } else {
        String::new()
    };
    let mut sigmas = whole.chars().filter(|c| matches!(c, 'σ' | 'ς'));
    let mut before = None;
    text.rewritten(budget, |c, out| {
        let sigma = matches!(c, 'Σ' | 'σ' | 'ς')
            .then(|| sigmas.next())
            .flatten();
        match (pick(before.replace(c), c), sigma) {
            (Case::Lower, Some(sigma)) => out.push(sigma),
            (Case::Lower, None) => out.extend(c.to_lowercase()),
            (Case::Upper, _) => out.extend(c.to_uppercase()),
            (Case::Title, _) => push_title(c, out),
        }
    })
}

/// What the method of this name picks.
pub fn method(name: &str) -> Option<fn(Option<char>, char) -> Case> {
    Some(match name {
        "lower" => |_, _| Case::Lower,
        "upper" => |_, _| Case::Upper,
        "capitalize" => |before, _| {
            if before.is_some() {
                Case::Lower
            } else {
                Case::Title
            }
        },
        "title" => |before, _| {
            if before.is_some_and(is_cased) {
                Case::Lower
            } else {
                Case::Title
            }
        },
        "swapcase" => |_, c| {
            if c.is_uppercase() {
                Case::Lower
            } else {
                Case::Upper
            }
        },
        _ => return None,
    })
}

/// Title case is upper case, but for letters that stand for several and for Georgian.
fn push_title(c: char, out: &mut String) {
    match c {
        'Ǆ'..='ǆ' => out.push('ǅ'),
        'Ǉ'..='ǉ' => out.push('ǈ'),
        'Ǌ'..='ǌ' => out.push('ǋ'),
        'Ǳ'..='ǳ' => out.push('ǲ'),
        'ŉ' => out.push_str("ʼN"),
        '\u{10d0}'..='\u{10ff}' => out.push(c),
        '\u{1f80}'..='\u{1faf}' => out.extend(char::from_u32(u32::from(c) | 8)),
        'ᾳ' | 'ᾼ' => out.push('ᾼ'),
        'ῃ' | 'ῌ' => out.push('ῌ'),
        'ῳ' | 'ῼ' => out.push('ῼ'),
        _ => {
            let mut capitals = c.to_uppercase();
            out.extend(capitals.next());
            // An iota subscript stays one.
            out.extend(capitals.flat_map(|c| if c == 'Ι' { '\u{345}' } else { c }.to_lowercase()));
        }
    }
}

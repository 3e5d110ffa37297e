//! Number and string literals.

use std::{str::Chars, sync::LazyLock};

use regex::Regex;

use crate::template::fault::{Result, broken, unsupported};

/// The float that `source` starts with, and its length.
pub fn float(source: &str) -> Option<(f64, usize)> {
    static FLOAT: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"^D(?:(?:\.D)?[eE][-+]?D|\.D)".replace('D', "[0-9](?:_?[0-9])*");
        Regex::new(&pattern).expect("a valid pattern")
    });
    let text = FLOAT.find(source)?.as_str();
    Some((text.replace('_', "").parse().ok()?, text.len()))
}

/// The integer that `source` starts with, and its length.
pub fn integer(source: &str) -> Result<(i128, usize)> {
    static INTEGER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            "(?i)^(?:0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[0-9a-f])+|[1-9](?:_?[0-9])*|0(?:_?0)*)",
        )
        .expect("a valid pattern")
    });
    let text = INTEGER.find(source).map_or("", |found| found.as_str());
    let digits = text.replace('_', "").to_ascii_lowercase();
    let number = match digits.split_at_checked(2) {
        Some(("0b", digits)) => i128::from_str_radix(digits, 2),
        Some(("0o", digits)) => i128::from_str_radix(digits, 8),
        Some(("0x", digits)) => i128::from_str_radix(digits, 16),
        _ => digits.parse(),
    };
    match number {
        Ok(number) => Ok((number, text.len())),
        Err(_) => unsupported("an integer beyond 128 bits"),
    }
}

/// The string that `source` starts with, and its length with the quotes.
pub fn string(source: &str) -> Result<(String, usize)> {
    let (mut rest, mut text) = (source.chars(), String::new());
    let quote = rest.next();
    loop {
        match rest.next() {
            None => return broken("unexpected end of a string"),
            c if c == quote => return Ok((text, source.len() - rest.as_str().len())),
            Some('\\') => escape(&mut rest, &mut text)?,
            Some(c) => text.push(c),
        }
    }
}

/// Reads what follows a backslash.
fn escape(rest: &mut Chars, text: &mut String) -> Result<()> {
    let from_here = rest.as_str();
    let (radix, digits) = match rest.next() {
        None | Some('\n') => return Ok(()),
        Some('N') => return unsupported("a named escape"),
        Some('0'..='7') => {
            let is_octal = |byte: &u8| matches!(byte, b'0'..=b'7');
            (8, 0..from_here.bytes().take(3).take_while(is_octal).count())
        }
        Some('x') => (16, 1..3),
        Some('u') => (16, 1..5),
        Some('U') => (16, 1..9),
        Some(c) => {
            match "abfnrtv\\'\"".find(c) {
                Some(at) => text.push(b"\x07\x08\x0c\n\r\t\x0b\\'\""[at].into()),
                None if c.is_ascii() => text.extend(['\\', c]),
                // Jinja2 first spells the character as an escape, whose backslash this one takes.
                None => text.push_str(&crate::template::python::characters::escaped(c)),
            }
            return Ok(());
        }
    };
    let code = from_here
        .get(digits.clone())
        .filter(|digits| !digits.starts_with('+'));
    let Some(code) = code.and_then(|digits| u32::from_str_radix(digits, radix).ok()) else {
        return broken("an escape lacks digits");
    };
    let Some(c) = char::from_u32(code) else {
        return unsupported("an escape that is not a Unicode scalar value");
    };
    text.push(c);
    *rest = from_here[digits.end..].chars();
    Ok(())
}

//! Python's classes of characters.

use std::sync::LazyLock;

use regex::Regex;

/// Python also counts the four ASCII separators as whitespace.
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

pub fn ends_line(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Defines tests for classes of the `regex` crate, each with a short cut for ASCII.
macro_rules! classes {
    ($($name:ident: $class:literal, $ascii:pat,)*) => {$(
        pub fn $name(c: char) -> bool {
            static CLASS: LazyLock<Regex> =
                LazyLock::new(|| Regex::new($class).expect("a valid pattern"));
            matches!(c, $ascii) || !c.is_ascii() && CLASS.is_match(c.encode_utf8(&mut [0; 4]))
        }
    )*};
}

classes! {
    is_printable: r"[^\p{C}\p{Z}]", ' '..='~',
    is_letter: r"\p{L}", 'a'..='z' | 'A'..='Z',
    is_cased: r"\p{Cased}", 'a'..='z' | 'A'..='Z',
    is_decimal: r"\p{Nd}", '0'..='9',
    may_be_digit: r"[\p{Nd}\p{No}]", '0'..='9',
    may_be_numeric: r"[\p{N}\p{Han}]", '0'..='9',
}

pub fn is_alphanumeric(c: char) -> bool {
    is_letter(c) || c.is_numeric()
}

/// `c` as a hexadecimal escape in a string literal.
pub fn escaped(c: char) -> String {
    match u32::from(c) {
        code @ ..0x100 => format!("\\x{code:02x}"),
        code @ ..0x10000 => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    }
}

//! Refuses chains such as `1 + 1 + …` that are long enough to overflow the stack.
//!
//! minijinja limits how deep brackets and blocks nest, but not operators or `elif`, over which its
//! compiler recurses too.

use std::sync::LazyLock;

use regex::Regex;

use crate::error::{Error, Result};

/// The most operators in one tag, and the most `elif`s in a template.
const MAX_LINKS: usize = 300;

pub(super) fn check(source: &str) -> Result<()> {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s)\{#.*?#\}|\{[{%]").expect("a valid pattern"));
    let (mut done, mut branches) = (0, 0);
    while let Some(opening) = OPENING.find_at(source, done) {
        done = opening.end();
        if opening.as_str().starts_with("{#") {
            continue;
        }
        let (len, operators) = measure(&source[done..], &mut branches);
        if operators.max(branches) > MAX_LINKS {
            let line = 1 + source[..done].matches('\n').count();
            let reason =
                format!("more than {MAX_LINKS} operators or elifs in a chain (line {line})");
            return Err(Error::Template { reason });
        }
        done += len;
    }
    Ok(())
}

/// The length of the tag whose inside `rest` starts with, and its operators.
fn measure(rest: &str, branches: &mut usize) -> (usize, usize) {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[A-Za-z_]+|%\}|[^ ]"#)
            .expect("a valid pattern")
    });
    let (mut braces, mut operators) = (0, 0);
    for token in TOKEN.find_iter(rest) {
        match token.as_str() {
            "%}" | "}" if braces == 0 => return (token.end(), operators),
            "{" => braces += 1,
            "%}" | "}" => braces -= 1,
            "elif" => *branches += 1,
            "+" | "-" | "*" | "/" | "%" | "~" | "|" | "." | "(" | "[" | "<" | ">" | "=" | "not"
            | "and" | "or" | "if" | "is" | "in" => operators += 1,
            _ => {}
        }
    }
    (rest.len(), operators)
}

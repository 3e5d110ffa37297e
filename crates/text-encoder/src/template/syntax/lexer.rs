//! Source text to tokens, with `trim_blocks` and `lstrip_blocks`.

use super::literal;
use crate::template::{
    fault::{Result, broken},
    python::characters::is_space,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'s> {
    Text(&'s str),
    /// A name, an operator, or the delimiter of a tag.
    Word(&'s str),
    Int(i128),
    Float(f64),
    Str(String),
    End,
}

const OPERATORS: [&str; 26] = [
    "//", "**", "==", "!=", ">=", "<=", "+", "-", "/", "*", "%", "~", "[", "]", "(", ")", "{", "}",
    ">", "<", "=", ".", ":", "|", ",", ";",
];

pub fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c == '_' || c.is_alphabetic())
}

/// The tokens of `source`, each with its line. The last is [`Token::End`].
pub fn tokens(source: &str) -> Result<Vec<(Token<'_>, u32)>> {
    let mut lexer = Lexer {
        rest: source,
        line: 1,
        starts_line: true,
        tokens: Vec::new(),
    };
    lexer.template().map_err(|fault| fault.at(lexer.line))?;
    lexer.push(Token::End, 0);
    Ok(lexer.tokens)
}

struct Lexer<'s> {
    rest: &'s str,
    line: u32,
    starts_line: bool,
    tokens: Vec<(Token<'s>, u32)>,
}

impl<'s> Lexer<'s> {
    fn skip(&mut self, len: usize) {
        let (gone, rest) = self.rest.split_at(len);
        self.line = self.line.saturating_add(gone.matches('\n').count() as u32);
        (self.rest, self.starts_line) = (rest, gone.ends_with('\n'));
    }

    fn skip_to(&mut self, rest: &str) {
        self.skip(self.rest.len() - rest.len());
    }

    fn push(&mut self, token: Token<'s>, len: usize) {
        self.tokens.push((token, self.line));
        self.skip(len);
    }

    fn template(&mut self) -> Result<()> {
        let opening = |text: &str| {
            text.as_bytes()
                .windows(2)
                .position(|pair| matches!(pair, [b'{', b'{' | b'%' | b'#']))
        };
        while let Some(at) = opening(self.rest) {
            let opener = &self.rest[at..at + 2];
            self.text_and_opener(at);
            let raw = after_word(self.rest, "raw").and_then(|rest| match rest.strip_prefix("%}") {
                // The line end after `{% raw %}` is kept.
                None if rest.starts_with('-') => after_closer(rest, "%}"),
                plain => plain,
            });
            match (opener, raw) {
                ("{#", _) => self.comment()?,
                ("{%", Some(rest)) => self.raw(rest)?,
                ("{%", None) => self.tag(opener, "%}")?,
                _ => self.tag(opener, "}}")?,
            }
        }
        if !self.rest.is_empty() {
            self.push(Token::Text(self.rest), self.rest.len());
        }
        Ok(())
    }

    /// Takes the text before the tag at byte `at`, and the tag's opening with its sign.
    fn text_and_opener(&mut self, at: usize) {
        let (text, tag) = self.rest.split_at(at);
        let last_line = text.rfind('\n').map_or(0, |end| end + 1);
        let is_indent =
            (last_line > 0 || self.starts_line) && text[last_line..].chars().all(is_space);
        let (kept, opener) = match tag.as_bytes() {
            [_, _, b'-', ..] => (text.trim_end_matches(is_space), 3),
            [_, _, b'+', ..] => (text, 3),
            [_, b'%' | b'#', ..] if is_indent => (&text[..last_line], 2),
            _ => (text, 2),
        };
        if !kept.is_empty() {
            self.tokens.push((Token::Text(kept), self.line));
        }
        self.skip(at + opener);
    }

    fn comment(&mut self) -> Result<()> {
        let rest = self.rest;
        let closed = rest.find("#}").and_then(|at| {
            let signed = usize::from(rest[..at].ends_with(['-', '+']));
            after_closer(&rest[at - signed..], "#}")
        });
        match closed {
            Some(rest) => self.skip_to(rest),
            None if rest.is_empty() => {}
            None => return broken("unexpected end of a comment"),
        }
        Ok(())
    }

    fn raw(&mut self, inside: &'s str) -> Result<()> {
        self.skip_to(inside);
        let closed = inside.match_indices("{%").find_map(|(at, _)| {
            let tag = &inside[at + 2..];
            let tag = tag.strip_prefix(['-', '+']).unwrap_or(tag);
            Some((at, after_closer(after_word(tag, "endraw")?, "%}")?))
        });
        match closed {
            Some((at, rest)) => {
                self.text_and_opener(at);
                self.skip_to(rest);
            }
            None if inside.is_empty() => {}
            None => return broken("unexpected end of a raw block"),
        }
        Ok(())
    }

    fn tag(&mut self, opener: &'s str, closer: &'static str) -> Result<()> {
        self.push(Token::Word(opener), 0);
        let mut brackets = 0_usize;
        loop {
            self.skip_to(self.rest.trim_start_matches(is_space));
            if let Some(rest) = after_closer(self.rest, closer).filter(|_| brackets == 0) {
                self.push(Token::Word(closer), self.rest.len() - rest.len());
                return Ok(());
            }
            let (token, len) = self.token()?;
            match token {
                Token::Word("(" | "[" | "{") => brackets += 1,
                Token::Word(")" | "]" | "}") => brackets = brackets.saturating_sub(1),
                _ => {}
            }
            self.push(token, len);
        }
    }

    fn token(&self) -> Result<(Token<'s>, usize)> {
        let rest = self.rest;
        let word = |len| Ok((Token::Word(&rest[..len]), len));
        match rest.chars().next() {
            None => broken("unexpected end of the template"),
            Some('\'' | '"') => literal::string(rest).map(|(text, len)| (Token::Str(text), len)),
            Some('0'..='9') => match (literal::float(rest), self.tokens.last()) {
                // `a.0.1` is two items.
                (None, _) | (_, Some((Token::Word("."), _))) => {
                    literal::integer(rest).map(|(number, len)| (Token::Int(number), len))
                }
                (Some((number, len)), _) => Ok((Token::Float(number), len)),
            },
            Some(_) if is_name(rest) => word(
                rest.find(|c: char| c != '_' && !c.is_alphanumeric())
                    .unwrap_or(rest.len()),
            ),
            Some(c) => match OPERATORS
                .iter()
                .find(|&operator| rest.starts_with(operator))
            {
                Some(operator) => word(operator.len()),
                None => broken(format!("unexpected character {c:?}")),
            },
        }
    }
}

/// What follows `word` and the whitespace around it, if `text` starts so.
fn after_word<'s>(text: &'s str, word: &str) -> Option<&'s str> {
    Some(
        text.trim_start_matches(is_space)
            .strip_prefix(word)?
            .trim_start_matches(is_space),
    )
}

/// What follows the end of a tag and the whitespace that it takes, if `text` starts with that end.
fn after_closer<'s>(text: &'s str, closer: &str) -> Option<&'s str> {
    let is_block = closer != "}}";
    match text.split_at_checked(1) {
        Some(("-", rest)) => Some(rest.strip_prefix(closer)?.trim_start_matches(is_space)),
        Some(("+", rest)) if is_block => rest.strip_prefix(closer),
        _ => {
            let rest = text.strip_prefix(closer)?;
            Some(rest.strip_prefix('\n').filter(|_| is_block).unwrap_or(rest))
        }
    }
}

//! The parser's place among the tokens.

use super::{
    lexer::{Token, is_name},
    tree::{Macro, Place, Variable},
};
use crate::template::fault::{Result, broken};

/// How deep brackets and blocks may nest, about as deep as Python's stack lets them in Jinja2.
const MAX_NESTING: usize = 64;

pub struct Cursor<'s> {
    /// The tokens to come, the next one last. [`Token::End`] is never taken.
    ahead: Vec<(Token<'s>, u32)>,
    nesting: usize,
    /// Each use so far of one of [`Macro::SPECIAL`], and whether it was read rather than set.
    pub special: Vec<(&'s str, bool)>,
    /// Whether a `break` would have a loop to leave.
    pub in_loop: bool,
}

impl<'s> Cursor<'s> {
    pub fn new(mut tokens: Vec<(Token<'s>, u32)>) -> Self {
        tokens.reverse();
        Self {
            ahead: tokens,
            nesting: 0,
            special: Vec::new(),
            in_loop: false,
        }
    }

    /// Whether the tag that is being parsed is inside no other.
    pub fn is_outermost(&self) -> bool {
        self.nesting == 1
    }

    pub fn line(&self) -> u32 {
        self.ahead.last().map_or(1, |&(_, line)| line)
    }

    pub fn peek(&self) -> &Token<'s> {
        self.ahead.last().map_or(&Token::End, |(token, _)| token)
    }

    /// The word that is `skipped` tokens ahead, or `""` if that token is no word.
    pub fn word_after(&self, skipped: usize) -> &'s str {
        match self.ahead.iter().nth_back(skipped) {
            Some((Token::Word(word), _)) => word,
            _ => "",
        }
    }

    pub fn word(&self) -> &'s str {
        self.word_after(0)
    }

    pub fn advance(&mut self) {
        self.ahead.pop_if(|(token, _)| *token != Token::End);
    }

    pub fn take(&mut self, word: &str) -> bool {
        let found = self.word() == word;
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, word: &str) -> Result<()> {
        if self.take(word) {
            Ok(())
        } else {
            self.unexpected(&format!("`{word}`"))
        }
    }

    pub fn name(&mut self) -> Result<&'s str> {
        let word = self.word();
        if !is_name(word) {
            return self.unexpected("a name");
        }
        self.advance();
        Ok(word)
    }

    /// A name that is being set.
    pub fn new_name(&mut self) -> Result<String> {
        if matches!(
            self.word(),
            "true" | "false" | "none" | "True" | "False" | "None"
        ) {
            return self.unexpected("a name");
        }
        self.noted_name(false)
    }

    /// A name that is being read. Its place is found later.
    pub fn variable(&mut self) -> Result<Variable> {
        Ok(Variable {
            name: self.noted_name(true)?,
            place: Place::Outside(0),
        })
    }

    fn noted_name(&mut self, is_read: bool) -> Result<String> {
        let name = self.name()?;
        if Macro::SPECIAL.contains(&name) {
            self.special.push((name, is_read));
        }
        Ok(name.into())
    }

    pub fn unexpected<T>(&self, expected: &str) -> Result<T> {
        let found = match self.peek() {
            Token::End => "end of the template".into(),
            Token::Word("%}" | "}}") => "end of the tag".into(),
            Token::Word(word) => format!("`{word}`"),
            Token::Text(_) => "text".into(),
            Token::Str(_) => "string".into(),
            Token::Int(_) | Token::Float(_) => "number".into(),
        };
        broken(format!("unexpected {found}, expected {expected}"))
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return broken(format!(
                "brackets and blocks nest more than {MAX_NESTING} deep"
            ));
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    /// Items up to `closer`, with commas between them and perhaps one after.
    pub fn list<T>(
        &mut self,
        closer: &str,
        item: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(closer) {
            items.push(item(self)?);
            if self.word() != closer {
                self.expect(",")?;
            }
        }
        Ok(items)
    }
}

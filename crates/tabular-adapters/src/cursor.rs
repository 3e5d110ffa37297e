//! One way to walk a record, whether it is JSON text or a [`Value`].

use std::fmt;

use jiter::{Jiter, JiterError, JiterErrorType, Peek};

use crate::{Problem, Value, error::quote};

/// A single value, or the start of a list or an object.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Token<'a> {
    Null,
    Bool(bool),
    Number(f64),
    Text(&'a str),
    List,
    Object,
}

impl Token<'_> {
    /// The number that this is, or that it spells.
    #[inline]
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(number),
            Self::Text(text) => text.trim().parse().ok(),
            _ => None,
        }
    }
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => write!(f, "{value}"),
            // `Debug` keeps 1e300 short, where `Display` writes out every zero.
            Self::Number(number) => f.write_str(format!("{number:?}").trim_end_matches(".0")),
            Self::Text(text) => f.write_str(&quote(text)),
            Self::List => f.write_str("a list"),
            Self::Object => f.write_str("an object"),
        }
    }
}

/// Why a walk stopped. Boxed, so that the result of reading a number stays small.
pub(crate) enum Fault {
    Syntax(Box<JiterError>),
    Refused(Box<Problem>),
}

impl From<JiterError> for Fault {
    #[cold]
    fn from(error: JiterError) -> Self {
        Self::Syntax(Box::new(error))
    }
}

impl From<Problem> for Fault {
    #[cold]
    fn from(problem: Problem) -> Self {
        Self::Refused(Box::new(problem))
    }
}

/// Says what the parser wanted, and at which part of `json` it stopped.
pub(crate) fn explain(error: &JiterError, json: &[u8]) -> String {
    let reason = match &error.error_type {
        JiterErrorType::JsonError(reason) => reason.to_string(),
        other => other.to_string(),
    };
    match json.get(error.index..) {
        None | Some([]) => reason,
        Some(rest) => format!("{reason} at {}", quote(rest)),
    }
}

/// Stands at one value of a record.
pub(crate) trait Cursor {
    /// Reads a single value. A list or an object is only announced, to be walked next.
    fn token(&mut self) -> Result<Token<'_>, Fault>;

    /// Visits the items of the list just announced.
    fn items(&mut self, visit: impl FnMut(&mut Self) -> Result<(), Fault>) -> Result<(), Fault>;

    /// Visits those entries of the object just announced whose key `find` knows.
    fn entries(
        &mut self,
        find: impl FnMut(&str) -> Option<usize>,
        visit: impl FnMut(usize, &mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault>;
}

/// A cursor at the start of some JSON.
pub(crate) fn parser(json: &[u8]) -> Jiter<'_> {
    Jiter::new(json).with_allow_inf_nan()
}

impl Cursor for Jiter<'_> {
    #[inline(always)]
    fn token(&mut self) -> Result<Token<'_>, Fault> {
        Ok(match self.peek()? {
            Peek::Null => self.known_null().map(|()| Token::Null)?,
            peek @ (Peek::True | Peek::False) => Token::Bool(self.known_bool(peek)?),
            Peek::String => Token::Text(self.known_str()?),
            Peek::Array => Token::List,
            Peek::Object => Token::Object,
            peek => Token::Number(self.known_float(peek)?),
        })
    }

    fn items(
        &mut self,
        mut visit: impl FnMut(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut next = self.known_array()?;
        while next.is_some() {
            visit(self)?;
            next = self.array_step()?;
        }
        Ok(())
    }

    fn entries(
        &mut self,
        mut find: impl FnMut(&str) -> Option<usize>,
        mut visit: impl FnMut(usize, &mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut next = self.known_object()?;
        while let Some(key) = next {
            match find(key) {
                Some(position) => visit(position, self)?,
                None => self.next_skip()?,
            }
            next = self.next_key()?;
        }
        Ok(())
    }
}

impl Cursor for &Value {
    #[inline]
    fn token(&mut self) -> Result<Token<'_>, Fault> {
        Ok(Token::from(*self))
    }

    fn items(
        &mut self,
        mut visit: impl FnMut(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if let Value::List(items) = *self {
            for mut item in items {
                visit(&mut item)?;
            }
        }
        Ok(())
    }

    fn entries(
        &mut self,
        mut find: impl FnMut(&str) -> Option<usize>,
        mut visit: impl FnMut(usize, &mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if let Value::Object(entries) = *self {
            for (key, value) in entries {
                if let Some(position) = find(key) {
                    visit(position, &mut &*value)?;
                }
            }
        }
        Ok(())
    }
}

impl<'a> From<&'a Value> for Token<'a> {
    #[inline]
    fn from(value: &'a Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(value) => Self::Bool(*value),
            Value::Number(number) => Self::Number(*number),
            Value::Text(text) => Self::Text(text),
            Value::List(_) => Self::List,
            Value::Object(_) => Self::Object,
        }
    }
}

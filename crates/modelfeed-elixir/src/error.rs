//! Refusals as `{:error, %Modelfeed.Error{}}`, and misuse as an `ArgumentError`.

use std::fmt::Display;

use modelfeed::{ErrorKind, text, vision};
use rustler::{Atom, Encoder, Env, NifException, Term};

/// Makes the function raise.
pub(crate) fn argument_error(message: impl Display) -> rustler::Error {
    #[derive(NifException)]
    #[module = "ArgumentError"]
    #[rustler(encode)]
    struct ArgumentError {
        message: String,
    }
    let message = message.to_string();
    rustler::Error::RaiseTerm(Box::new(ArgumentError { message }))
}

/// Makes the function return an error that says what `cause` says.
pub(crate) fn refuse(kind: ErrorKind, cause: impl Display) -> rustler::Error {
    Refusal::new(kind, cause, None).into()
}

pub(crate) fn of_text(error: text::Error) -> rustler::Error {
    refuse(error.kind(), error)
}

pub(crate) fn of_vision(error: vision::Error) -> rustler::Error {
    Refusal::new(error.kind(), &error, error.index()).into()
}

#[derive(NifException)]
#[module = "Modelfeed.Error"]
#[rustler(encode)]
struct Refusal {
    kind: Kind,
    message: String,
    limit: Option<&'static str>,
    index: Option<usize>,
}

impl Refusal {
    fn new(kind: ErrorKind, cause: impl Display, index: Option<usize>) -> Self {
        let limit = match kind {
            ErrorKind::Limit(name) => Some(name),
            _ => None,
        };
        Self {
            kind: Kind(kind),
            message: cause.to_string(),
            limit,
            index,
        }
    }
}

impl From<Refusal> for rustler::Error {
    fn from(refusal: Refusal) -> Self {
        Self::Term(Box::new(refusal))
    }
}

struct Kind(ErrorKind);

impl Encoder for Kind {
    fn encode<'a>(&self, env: Env<'a>) -> Term<'a> {
        let atom = Atom::from_str(env, &self.0.to_string());
        atom.expect("a kind is a short word").encode(env)
    }
}

//! Arguments, and the `ArgumentError` that names one of the wrong type.

use std::path::PathBuf;

use modelfeed::{Side, text::Specials};
use rustler::{Binary, NifResult, Term};

use crate::error::argument_error;

/// A type that a caller can give.
pub(crate) trait FromTerm<'a>: Sized {
    /// What to give, to follow "must be".
    fn expected() -> String;

    fn from_term(term: Term<'a>) -> Option<Self>;
}

/// The argument that goes by `name` in the manual.
pub(crate) fn argument<'a, T: FromTerm<'a>>(name: &str, term: Term<'a>) -> NifResult<T> {
    T::from_term(term).ok_or_else(|| must_be(name, &T::expected()))
}

pub(crate) fn must_be(name: &str, expected: &str) -> rustler::Error {
    argument_error(format_args!("{name} must be {expected}"))
}

/// The items of a proper list. On any other, rustler's iterator would panic.
pub(crate) fn items(list: Term<'_>) -> Option<impl Iterator<Item = Term<'_>>> {
    list.list_length().ok()?;
    list.into_list_iterator().ok()
}

/// The name of an atom.
pub(crate) fn atom_name(term: Term) -> Option<String> {
    term.atom_to_string().ok()
}

macro_rules! as_rustler_decodes {
    ($($type:ty: $expected:literal),* $(,)?) => {$(
        impl<'a> FromTerm<'a> for $type {
            fn expected() -> String {
                $expected.into()
            }

            fn from_term(term: Term<'a>) -> Option<Self> {
                term.decode().ok()
            }
        }
    )*};
}

as_rustler_decodes! {
    bool: "true or false",
    u32: "an integer from 0 to 4294967295",
    u64: "a non-negative integer",
    usize: "a non-negative integer",
    &'a str: "a UTF-8 string",
    String: "a UTF-8 string",
    Binary<'a>: "a binary",
    PathBuf: "a path as a UTF-8 string",
    (&'a str, u32): "a {token, id} tuple",
}

impl<'a, T: FromTerm<'a>> FromTerm<'a> for Option<T> {
    fn expected() -> String {
        format!("{} or nil", T::expected())
    }

    fn from_term(term: Term<'a>) -> Option<Self> {
        match rustler::types::atom::nil() == term {
            true => Some(None),
            false => T::from_term(term).map(Some),
        }
    }
}

impl<'a, T: FromTerm<'a>> FromTerm<'a> for Vec<T> {
    fn expected() -> String {
        format!("a list, of which each item is {}", T::expected())
    }

    fn from_term(term: Term<'a>) -> Option<Self> {
        items(term)?.map(T::from_term).collect()
    }
}

/// One value, or a tuple of two.
pub(crate) struct OneOrPair<T>(pub T, pub Option<T>);

impl<'a, T: FromTerm<'a>> FromTerm<'a> for OneOrPair<T> {
    fn expected() -> String {
        format!("{}, or a tuple of two", T::expected())
    }

    fn from_term(term: Term<'a>) -> Option<Self> {
        Some(match term.decode() {
            Ok((first, second)) => Self(T::from_term(first)?, Some(T::from_term(second)?)),
            Err(_) => Self(T::from_term(term)?, None),
        })
    }
}

impl FromTerm<'_> for Side {
    fn expected() -> String {
        ":left or :right".into()
    }

    fn from_term(term: Term) -> Option<Self> {
        atom_name(term)?.parse().ok()
    }
}

impl FromTerm<'_> for Specials {
    fn expected() -> String {
        ":all or a list of tokens".into()
    }

    fn from_term(term: Term) -> Option<Self> {
        match atom_name(term) {
            Some(word) => (word == "all").then_some(Self::All),
            None => Vec::<&str>::from_term(term).map(Self::only),
        }
    }
}

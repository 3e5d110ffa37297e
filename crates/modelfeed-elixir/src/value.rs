//! Elixir's maps, lists and scalars as the values that requests are made of.

use std::collections::HashSet;

use modelfeed::{
    text::beyond_json,
    vision::bindings::{Depth, Fault, Node},
};
use rustler::{
    Binary, MapIterator, Term, TermType,
    types::{atom, elixir_struct::get_ex_struct_name},
};
use serde_json::Value as Json;

use crate::argument::{FromTerm, atom_name, items};

rustler::atoms! {
    null,
    values,
    ordered_object = "Elixir.Jason.OrderedObject",
}

/// Erlang's `:json` gives `:null`.
pub(crate) fn is_null(term: Term) -> bool {
    atom::nil() == term || null() == term
}

/// Whether a list stands for an object, as a keyword list does.
pub(crate) fn is_keyed(items: &[Term]) -> bool {
    items.first().is_some_and(|first| first.is_tuple())
}

/// The outermost level of a term. Any atom that is not JSON's is text, as in `role: :user`.
pub(crate) fn open(term: Term<'_>) -> Result<Node<Term<'_>>, Fault> {
    let is_json_atom = || is_null(term) || term.decode::<bool>().is_ok();
    Ok(match term.get_type() {
        TermType::Atom if !is_json_atom() => Node::Text(text_of_atom(term)?),
        TermType::Binary => term.decode().map_or(Node::Other(term), Node::Text),
        TermType::List => {
            let items = list(term)?;
            match is_keyed(&items) {
                true => Node::Object(pairs(items)?),
                false => Node::List(items),
            }
        }
        TermType::Map => match get_ex_struct_name(term) {
            Err(_) => {
                let entries = MapIterator::new(term).into_iter().flatten();
                let mut entries = named(entries)?;
                // The VM's own order differs between its versions, and even between runs.
                entries.sort_by(|a, b| a.0.cmp(&b.0));
                Node::Object(entries)
            }
            Ok(module) => match term.map_get(values()) {
                Ok(values) if module == ordered_object() => Node::Object(pairs(list(values)?)?),
                _ => Node::Other(term),
            },
        },
        _ => Node::Other(term),
    })
}

/// All of a term.
pub(crate) fn to_json(term: Term) -> Result<Json, Fault> {
    within(term, Depth::default())
}

fn within(term: Term, depth: Depth) -> Result<Json, Fault> {
    let depth = depth.deeper()?;
    open(term)?.into_json_with(|inner| within(inner, depth), scalar)
}

fn scalar(term: Term) -> Result<Json, Fault> {
    if is_null(term) {
        Ok(Json::Null)
    } else if let Ok(flag) = term.decode::<bool>() {
        Ok(flag.into())
    } else if term.is_integer() {
        let json =
            (term.decode::<i128>().ok()).and_then(|it| beyond_json::integer(&it.to_string()));
        json.ok_or_else(|| Fault::new("is an integer of more than 128 bits"))
    } else if let Ok(number) = term.decode::<f64>() {
        Ok(number.into())
    } else if let Ok(binary) = term.decode() {
        text(binary).map(Json::from)
    } else if let Ok(module) = get_ex_struct_name(term) {
        let name = text_of_atom(module.to_term(term.get_env()))?;
        let name = name.trim_start_matches("Elixir.");
        Err(Fault::new(format!(
            "must be a plain map, not a %{name}{{}}"
        )))
    } else {
        Err(Fault::new(
            "must be a string, an atom, a number, a list or a map",
        ))
    }
}

/// A binary that is meant to be a string.
pub(crate) fn text(binary: Binary<'_>) -> Result<&str, Fault> {
    str::from_utf8(binary.as_slice())
        .map_err(|error| Fault::new(format!("is not UTF-8 from byte {}", error.valid_up_to())))
}

fn text_of_atom(atom: Term) -> Result<String, Fault> {
    atom_name(atom).ok_or_else(|| Fault::new("has an atom beyond Latin-1; give it as a string"))
}

fn list(term: Term<'_>) -> Result<Vec<Term<'_>>, Fault> {
    let items = items(term).map(Vec::from_iter);
    items.ok_or_else(|| Fault::new("must be a proper list"))
}

/// The entries of a keyword list, or of such a list with strings for keys, in their order.
fn pairs(items: Vec<Term<'_>>) -> Result<Vec<(String, Term<'_>)>, Fault> {
    let pairs: Result<Vec<_>, _> = items.into_iter().map(Term::decode).collect();
    named(pairs.map_err(|_| Fault::new("has a tuple, so all its items must be {key, value}"))?)
}

fn named<'a>(
    entries: impl IntoIterator<Item = (Term<'a>, Term<'a>)>,
) -> Result<Vec<(String, Term<'a>)>, Fault> {
    let mut seen = HashSet::new();
    let entry = |(key, value): (Term, _)| {
        let key = match key.decode::<String>() {
            Ok(text) => text,
            Err(_) if key.is_atom() => text_of_atom(key)?,
            Err(_) => return Err(Fault::new("has a key that is neither a string nor an atom")),
        };
        match seen.insert(key.clone()) {
            true => Ok((key, value)),
            false => Err(Fault::new(format!("has the key {key:.60} twice"))),
        }
    };
    entries.into_iter().map(entry).collect()
}

/// Values by name, as an option gives them.
pub(crate) struct Entries<T>(pub Vec<(String, T)>);

impl<'a, T: FromTerm<'a>> FromTerm<'a> for Entries<T> {
    fn expected() -> String {
        let value = T::expected();
        format!("a map or a keyword list, of which each value is {value}")
    }

    fn from_term(term: Term<'a>) -> Option<Self> {
        let entries = match open(term).ok()? {
            Node::Object(entries) => entries,
            Node::List(items) if items.is_empty() => Vec::new(),
            _ => return None,
        };
        let entry = |(name, value)| Some((name, T::from_term(value)?));
        entries
            .into_iter()
            .map(entry)
            .collect::<Option<_>>()
            .map(Self)
    }
}

impl FromTerm<'_> for Json {
    fn expected() -> String {
        "one that JSON can hold".into()
    }

    fn from_term(term: Term) -> Option<Self> {
        to_json(term).ok()
    }
}

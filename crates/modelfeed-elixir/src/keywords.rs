//! A keyword list of options.

use std::{collections::BTreeMap, path::PathBuf};

use modelfeed::{
    Options,
    text::Specials,
    vision::{self, bindings},
};
use rustler::{NifResult, Term, types::atom};

use crate::{
    argument::{FromTerm, argument, atom_name, items, must_be},
    error::{argument_error, of_vision},
    value::Entries,
};

/// Options that are taken out one by one. As in `Keyword.get/2`, the first of a name counts.
pub(crate) struct Keywords<'a>(Vec<Keyword<'a>>);

struct Keyword<'a> {
    name: String,
    value: Term<'a>,
}

impl<'a> Keywords<'a> {
    pub fn new(list: Term<'a>) -> NifResult<Self> {
        let keyword = |item: Term<'a>| {
            let (name, value) = item.decode().ok()?;
            let name = atom_name(name)?;
            Some(Keyword { name, value })
        };
        let mut all: Vec<_> = (items(list).and_then(|items| items.map(keyword).collect()))
            .ok_or_else(|| must_be("opts", "a keyword list"))?;
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all.dedup_by(|later, first| later.name == first.name);
        Ok(Self(all))
    }

    /// The option of this name. `nil` is the same as none.
    pub fn take<T: FromTerm<'a>>(&mut self, name: &str) -> NifResult<Option<T>> {
        let given = self.take_term(name).filter(|it| atom::nil() != *it);
        given.map(|it| argument(name, it)).transpose()
    }

    /// The option of this name, whatever it is.
    pub fn take_term(&mut self, name: &str) -> Option<Term<'a>> {
        let at = self.0.iter().position(|it| it.name == name)?;
        Some(self.0.remove(at).value)
    }

    /// Replaces a default with the option of this name, if there is one.
    pub fn set<T: FromTerm<'a>>(&mut self, name: &str, value: &mut T) -> NifResult<()> {
        if let Some(given) = self.take(name)? {
            *value = given;
        }
        Ok(())
    }

    /// Refuses an option that has not been taken.
    pub fn finish(self) -> NifResult<()> {
        let unknown = self.0.first().map(bindings::Keyword::unknown);
        unknown.map_or(Ok(()), Err)
    }

    /// Takes all that are left as options of a processor.
    pub fn finish_as(self, options: &mut Options) -> NifResult<()> {
        bindings::set_options(options, &self.0)
    }
}

impl bindings::Keyword for Keyword<'_> {
    type Error = rustler::Error;

    fn name(&self) -> &str {
        &self.name
    }

    fn is_null(&self) -> bool {
        atom::nil() == self.value
    }

    fn text(&self) -> Option<String> {
        self.value.decode().ok()
    }

    /// `:drop_turns` is `"drop-turns"`.
    fn word(&self) -> Option<String> {
        let of_atom = atom_name(self.value).map(|word| word.replace('_', "-"));
        of_atom.or_else(|| self.text())
    }

    fn path(&self) -> Option<PathBuf> {
        self.value.decode().ok()
    }

    fn whole(&self) -> Option<u64> {
        self.value.decode().ok()
    }

    fn number(&self) -> Option<f64> {
        self.value.decode().ok()
    }

    fn flag(&self) -> NifResult<bool> {
        argument(&self.name, self.value)
    }

    fn specials(&self) -> NifResult<Specials> {
        argument(&self.name, self.value)
    }

    fn counts(&self) -> NifResult<BTreeMap<String, u64>> {
        let counts: Entries<u64> = argument(&self.name, self.value)?;
        Ok(counts.0.into_iter().collect())
    }

    fn must_be(&self, expected: &str) -> rustler::Error {
        must_be(&self.name, &expected.replace('-', "_"))
    }

    fn unknown(&self) -> rustler::Error {
        argument_error(format_args!("unknown option :{}", self.name))
    }

    fn refusal(error: vision::Error) -> rustler::Error {
        of_vision(error)
    }
}

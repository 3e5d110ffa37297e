//! Rust's values as Elixir's structs: `%Modelfeed.Encoding{resource: reference}`.

use rustler::{
    Encoder, Env, Resource, ResourceArc, Term,
    types::{atom, elixir_struct::make_ex_struct},
};

use crate::argument::FromTerm;

rustler::atoms!(resource);

/// A value that Elixir holds by reference. It never changes, so processes can share it.
pub(crate) trait Handle: Resource {
    /// The module of its struct.
    const MODULE: &str;

    fn into_term(self, env: Env<'_>) -> Term<'_> {
        make_ex_struct(env, &format!("Elixir.{}", Self::MODULE))
            .and_then(|fields| fields.map_put(resource(), ResourceArc::new(self)))
            .expect("a struct is a map")
    }

    /// `{:ok, struct}`.
    fn into_ok(self, env: Env<'_>) -> Term<'_> {
        (atom::ok(), self.into_term(env)).encode(env)
    }
}

impl<'a, T: Handle> FromTerm<'a> for &'a T {
    fn expected() -> String {
        format!("a %{}{{}}", T::MODULE)
    }

    fn from_term(term: Term<'a>) -> Option<Self> {
        term.map_get(resource()).ok()?.try_get_resource()
    }
}

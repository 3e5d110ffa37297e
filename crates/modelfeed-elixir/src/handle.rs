//! Rust's values as Elixir's structs: `%Modelfeed.Encoding{resource: reference}`.

use std::sync::LazyLock;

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

    /// Roughly the memory that is freed with it, if a caller may make many.
    fn bytes(&self) -> usize {
        0
    }

    fn into_term(self, env: Env<'_>) -> Term<'_> {
        let this = ResourceArc::new(self);
        weigh(env, &this);
        make_ex_struct(env, &format!("Elixir.{}", Self::MODULE))
            .and_then(|fields| fields.map_put(resource(), this))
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

/// The VM takes a reference for a few words, so hundreds of large values could die before it
/// collected one. It does count a binary by its length: this leaves it an unused one, of at most
/// 1 MiB, which is more than it lets pile up by default.
fn weigh<T: Handle>(env: Env, value: &ResourceArc<T>) {
    static ZEROS: LazyLock<Vec<u8>> = LazyLock::new(|| vec![0; 1 << 20]);
    value.make_binary(env, |it| &ZEROS[..it.bytes().min(ZEROS.len())]);
}

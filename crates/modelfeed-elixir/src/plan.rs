//! `Modelfeed.Plan`.

use modelfeed::vision::{self, Output, bindings};
use rustler::{Atom, Encoder, Env, NifMap, NifResult, Resource, Term, types::atom};
use serde_json::Value as Json;

use crate::{
    argument::argument,
    error::of_vision,
    handle::Handle,
    on_large_stack,
    tensor::{self, nx_shape, nx_type},
};

rustler::atoms!(rows, outputs);

struct Plan(vision::Plan);

#[rustler::resource_impl]
impl Resource for Plan {}

impl Handle for Plan {
    const MODULE: &str = "Modelfeed.Plan";

    /// It holds its files, which are seldom larger than their tensors.
    fn bytes(&self) -> usize {
        self.0.output_bytes().try_into().unwrap_or(usize::MAX)
    }
}

#[derive(NifMap)]
#[rustler(encode)]
struct Outline<'a> {
    r#type: (Atom, usize),
    shape: Term<'a>,
}

/// The struct, with all that the plan tells.
pub(crate) fn described(env: Env<'_>, plan: vision::Plan) -> NifResult<Term<'_>> {
    let outline = |output: &Output| {
        let (r#type, shape) = (nx_type(output.dtype()), nx_shape(env, output.shape()));
        (output.name().encode(env), Outline { r#type, shape })
    };
    let outlines = Vec::from_iter(plan.outputs().iter().map(outline));
    let report = bindings::report(&plan).map_err(of_vision)?;
    (Plan(plan).into_term(env))
        .map_put(rows(), with_atom_keys(env, &report.into())?)?
        .map_put(outputs(), Term::map_from_pairs(env, &outlines)?)
}

/// A report's keys are a few fixed words, so they cannot fill the table of atoms.
fn with_atom_keys<'a>(env: Env<'a>, json: &Json) -> NifResult<Term<'a>> {
    Ok(match json {
        Json::Null => atom::nil().encode(env),
        Json::Bool(flag) => flag.encode(env),
        Json::Number(number) => match number.as_u64() {
            Some(whole) => whole.encode(env),
            None => number.as_f64().encode(env),
        },
        Json::String(text) => text.encode(env),
        Json::Array(items) => {
            let items = items.iter().map(|item| with_atom_keys(env, item));
            items.collect::<NifResult<Vec<_>>>()?.encode(env)
        }
        Json::Object(fields) => fields
            .iter()
            .try_fold(Term::map_new(env), |map, (key, value)| {
                map.map_put(Atom::from_str(env, key)?, with_atom_keys(env, value)?)
            })?,
    })
}

#[rustler::nif(schedule = "DirtyCpu")]
fn plan_encode<'a>(env: Env<'a>, plan: Term) -> NifResult<(Atom, Term<'a>)> {
    let Plan(plan) = argument::<&Plan>("plan", plan)?;
    let batch = on_large_stack(|| plan.encode()).map_err(of_vision)?;
    Ok((atom::ok(), tensor::into_map(env, batch)?))
}

//! Runs a compiled template.

mod calls;
mod expressions;
mod loops;
mod state;
mod statements;

pub(super) use self::calls::function;
use self::state::Renderer;
use super::{budget::Budget, fault::Result, python::value::Value, syntax::tree::Program};
use crate::marks::Marked;

/// The output of `program`, given the values of [`Program::outside`].
pub(super) fn render<'a>(
    program: &'a Program,
    outside: Vec<Value<'a>>,
    budget: &'a Budget,
    marks_generation: bool,
) -> Result<Marked> {
    let mut renderer = Renderer::new(budget, outside, marks_generation);
    let output = renderer.in_new_frame(0, program.slots, |renderer| {
        renderer.block(&program.body).map(drop)
    });
    Ok(output?.into_marked())
}

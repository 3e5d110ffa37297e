//! Lists of ids that share their `int` objects.

use std::sync::OnceLock;

use pyo3::{
    prelude::*,
    types::{PyInt, PyList},
};

/// The object of each id so far. Making and freeing one for every token would take half as long as
/// finding the tokens.
#[derive(Default)]
pub(crate) struct Ints(OnceLock<Box<[OnceLock<Py<PyInt>>]>>);

impl Ints {
    /// Objects are kept for the first `kept` ids. No initialiser lets go of the GIL, so none can be
    /// waited for while it is held.
    pub fn list<'py>(
        &self,
        py: Python<'py>,
        ids: &[u32],
        kept: usize,
    ) -> PyResult<Bound<'py, PyList>> {
        let slots = self
            .0
            .get_or_init(|| (0..kept).map(|_| OnceLock::new()).collect());
        let int = |&id: &u32| match slots.get(id as usize) {
            Some(slot) => slot
                .get_or_init(|| PyInt::new(py, id).unbind())
                .bind(py)
                .clone(),
            None => PyInt::new(py, id),
        };
        PyList::new(py, ids.iter().map(int))
    }
}

//! Lists of ids that share their `int` objects.

use std::sync::OnceLock;

use pyo3::{
    prelude::*,
    types::{PyInt, PyList},
};

/// The object of each id. Making and freeing one for every token would take half as long as finding
/// the tokens. They are made together, so that those of the common, low ids are neighbours in memory.
#[derive(Default)]
pub(crate) struct Ints(OnceLock<Box<[Py<PyInt>]>>);

impl Ints {
    /// Objects are kept for the first `kept` ids. The initialiser never lets go of the GIL, so it
    /// cannot be waited for while that is held.
    pub fn list<'py>(
        &self,
        py: Python<'py>,
        ids: &[u32],
        kept: usize,
    ) -> PyResult<Bound<'py, PyList>> {
        let all = || (0..kept).map(|id| PyInt::new(py, id).unbind()).collect();
        let objects = self.0.get_or_init(all);
        let int = |&id: &u32| match objects.get(id as usize) {
            Some(object) => object.bind(py).clone(),
            None => PyInt::new(py, id),
        };
        PyList::new(py, ids.iter().map(int))
    }
}

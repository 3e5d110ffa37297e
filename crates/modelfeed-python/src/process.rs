//! Settings of the whole process.

use modelfeed::{pool, vision::pixel_ops::Backend};
use pyo3::prelude::*;

use crate::options::Keyword;

#[pyfunction]
pub(crate) fn pool_limit() -> usize {
    pool::limit()
}

#[pyfunction]
pub(crate) fn set_pool_limit(py: Python, limit: Bound<PyAny>) -> PyResult<()> {
    let (name, value) = ("the pool's limit", limit);
    let bytes = Keyword { name, value }.byte_count()?;
    py.detach(|| pool::set_limit(bytes));
    Ok(())
}

#[pyfunction]
pub(crate) fn pool_held() -> usize {
    pool::held()
}

/// For the races, which also time the kernels of a lesser CPU.
#[pyfunction]
pub(crate) fn cap_backend(name: Option<&str>) -> bool {
    Backend::cap_default(name)
}

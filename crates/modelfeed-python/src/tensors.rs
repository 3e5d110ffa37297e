//! Tensors as numpy arrays that take over their memory, and such arrays as tensors.

use std::convert::identity;

use modelfeed::{
    Batch, Tensor,
    encoding::{
        Element,
        half::{bf16, f16},
        ndarray::ArrayD,
    },
    pool,
};
use numpy::{PyArrayDyn, PyArrayMethods};
use pyo3::{IntoPyObjectExt, exceptions::PyTypeError, prelude::*, types::PyDict};

use crate::error::{RequestError, refuse};

/// The arrays by name. numpy has no bfloat16, so that comes as the `uint16` of its bits. A tensor
/// with no axis comes as a plain value.
pub(crate) fn into_dict(py: Python<'_>, batch: Batch) -> PyResult<Bound<'_, PyDict>> {
    let arrays = PyDict::new(py);
    for (name, tensor) in batch {
        let array = match tensor {
            Tensor::I64(one) if one.ndim() == 0 => one[[]].into_bound_py_any(py),
            Tensor::Bool(one) if one.ndim() == 0 => one[[]].into_bound_py_any(py),
            Tensor::U8(array) => into_numpy::<u8>(py, array),
            Tensor::I32(array) => into_numpy::<i32>(py, array),
            Tensor::I64(array) => into_numpy::<i64>(py, array),
            Tensor::Bool(array) => into_numpy::<bool>(py, array),
            Tensor::F16(array) => into_numpy::<f16>(py, array),
            Tensor::Bf16(array) => into_numpy::<u16>(py, array),
            Tensor::F32(array) => into_numpy::<f32>(py, array),
            other => Err(PyTypeError::new_err(format!(
                "{name} holds {}, which has no numpy type here",
                other.dtype()
            ))),
        }?;
        arrays.set_item(name, array)?;
    }
    Ok(arrays)
}

/// A copy of such arrays.
pub(crate) fn from_dict(arrays: &Bound<PyDict>) -> PyResult<Batch> {
    fn copy<N: numpy::Element + Copy, T: Element>(
        array: &Bound<PyAny>,
        convert: fn(N) -> T,
    ) -> Option<Tensor> {
        let array = array.cast::<PyArrayDyn<N>>().ok()?.try_readonly().ok()?;
        Some(array.as_array().mapv(convert).into())
    }
    let entry = |(name, array): (Bound<PyAny>, Bound<PyAny>)| {
        let tensor = copy::<i64, _>(&array, identity)
            .or_else(|| copy::<f32, _>(&array, identity))
            .or_else(|| copy::<f16, _>(&array, identity))
            .or_else(|| copy::<i32, _>(&array, identity))
            .or_else(|| copy::<u8, _>(&array, identity))
            .or_else(|| copy(&array, bf16::from_bits));
        let unknown = || refuse::<RequestError>(format_args!("{name} is not a tensor of a model"));
        Ok((name.extract::<String>()?, tensor.ok_or_else(unknown)?))
    };
    arrays.iter().map(entry).collect()
}

/// The `base` of an array, which every view and torch tensor of it keeps alive.
#[pyclass(frozen, module = "modelfeed._native")]
struct Memory(Option<Tensor>);

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(tensor) = self.0.take() {
            pool::recycle(tensor);
        }
    }
}

/// A writable array of `N`, which is the elements' own type or an integer of their size.
#[allow(unsafe_code)]
fn into_numpy<N: numpy::Element>(
    py: Python<'_>,
    mut array: ArrayD<impl Element>,
) -> PyResult<Bound<'_, PyAny>> {
    let values = array.raw_view_mut().cast::<N>();
    let base = Bound::new(py, Memory(Some(array.into())))?.into_any();
    // SAFETY: the values are valid as `N`. They stay in place while `base` lives, since moving an
    // array does not move them and `Memory` touches them only when it is dropped. rust-numpy has no
    // safe way to give an array an owner of ours.
    Ok(unsafe { PyArrayDyn::borrow_from_array(&values.deref_into_view(), base) }.into_any())
}

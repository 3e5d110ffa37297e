//! Tensors as numpy arrays that take over their memory, and such arrays as tensors.

use std::{convert::identity, sync::Arc};

use modelfeed::{
    Batch, Tensor,
    encoding::{
        Element,
        half::{bf16, f16},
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
        let array = as_object(py, &name, Memory::Own(Some(tensor)))?;
        arrays.set_item(name, array)?;
    }
    Ok(arrays)
}

/// The same, but read-only if anything else has the tensors too.
pub(crate) fn shared_dict(py: Python<'_>, batch: Arc<Batch>) -> PyResult<Bound<'_, PyDict>> {
    let batch = match Arc::try_unwrap(batch) {
        Ok(own) => return into_dict(py, own),
        Err(shared) => shared,
    };
    let arrays = PyDict::new(py);
    for (name, _) in batch.iter() {
        let memory = Memory::Shared(batch.clone(), name.into());
        arrays.set_item(name, as_object(py, name, memory)?)?;
    }
    Ok(arrays)
}

fn as_object<'py>(py: Python<'py>, name: &str, memory: Memory) -> PyResult<Bound<'py, PyAny>> {
    match memory.tensor() {
        Tensor::I64(one) if one.ndim() == 0 => one[[]].into_bound_py_any(py),
        Tensor::Bool(one) if one.ndim() == 0 => one[[]].into_bound_py_any(py),
        Tensor::U8(_) => into_numpy::<u8, u8>(py, memory),
        Tensor::I32(_) => into_numpy::<i32, i32>(py, memory),
        Tensor::I64(_) => into_numpy::<i64, i64>(py, memory),
        Tensor::Bool(_) => into_numpy::<bool, bool>(py, memory),
        Tensor::F16(_) => into_numpy::<f16, f16>(py, memory),
        Tensor::Bf16(_) => into_numpy::<bf16, u16>(py, memory),
        Tensor::F32(_) => into_numpy::<f32, f32>(py, memory),
        other => Err(PyTypeError::new_err(format!(
            "{name} holds {}, which has no numpy type here",
            other.dtype()
        ))),
    }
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

/// What holds the values of an array.
enum Memory {
    /// It goes back to the pool when it is dropped.
    Own(Option<Tensor>),
    /// The tensor of this name.
    Shared(Arc<Batch>, String),
}

impl Memory {
    fn tensor(&self) -> &Tensor {
        match self {
            Self::Own(tensor) => tensor.as_ref().expect("only dropping takes it"),
            Self::Shared(batch, name) => &batch[name],
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Self::Own(tensor) = self {
            tensor.take().into_iter().for_each(pool::recycle);
        }
    }
}

/// The `base` of an array, which every view and torch tensor of it keeps alive.
#[pyclass(frozen, name = "Memory", module = "modelfeed._native")]
struct Base(Memory);

/// An array of `N`, which is the elements' own type `T` or an integer of their size.
#[allow(unsafe_code)]
fn into_numpy<T: Element, N: numpy::Element>(
    py: Python<'_>,
    memory: Memory,
) -> PyResult<Bound<'_, PyAny>> {
    let is_shared = matches!(memory, Memory::Shared(..));
    let base = Bound::new(py, Base(memory))?;
    let view = base.get().0.tensor().view::<T>();
    let values = view.expect("the caller has matched the type").raw_view();
    // SAFETY: the values are valid as `N`. They stay in place while `base` lives, which touches them
    // only when it is dropped. numpy may write to those that are its own: an ndarray view has the
    // owner's raw pointer, and no reference to them. rust-numpy has no safe way to give an array an
    // owner of ours.
    let array = unsafe {
        PyArrayDyn::borrow_from_array(&values.cast::<N>().deref_into_view(), base.into_any())
    };
    if is_shared {
        array.readwrite().make_nonwriteable();
    }
    Ok(array.into_any())
}

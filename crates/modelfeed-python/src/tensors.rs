//! Tensors as numpy arrays that take over their memory.

use modelfeed::{
    Batch, Tensor,
    encoding::{
        half::{bf16, vec::HalfFloatVecExt},
        ndarray::ArrayD,
    },
};
use numpy::IntoPyArray;
use pyo3::{exceptions::PyTypeError, prelude::*, types::PyDict};

/// The arrays by name. numpy has no bfloat16, so that comes as the `uint16` of its bits.
pub(crate) fn into_dict(py: Python<'_>, batch: Batch) -> PyResult<Bound<'_, PyDict>> {
    let arrays = PyDict::new(py);
    for (name, tensor) in batch {
        match tensor {
            Tensor::U8(array) => arrays.set_item(name, array.into_pyarray(py)),
            Tensor::I32(array) => arrays.set_item(name, array.into_pyarray(py)),
            Tensor::I64(array) => arrays.set_item(name, array.into_pyarray(py)),
            Tensor::Bool(array) => arrays.set_item(name, array.into_pyarray(py)),
            Tensor::F16(array) => arrays.set_item(name, array.into_pyarray(py)),
            Tensor::Bf16(array) => arrays.set_item(name, bits(array).into_pyarray(py)),
            Tensor::F32(array) => arrays.set_item(name, array.into_pyarray(py)),
            other => Err(PyTypeError::new_err(format!(
                "{name} holds {}, which has no numpy type here",
                other.dtype()
            ))),
        }?;
    }
    Ok(arrays)
}

fn bits(array: ArrayD<bf16>) -> ArrayD<u16> {
    let shape = array.raw_dim();
    let (values, _) = array.into_raw_vec_and_offset();
    ArrayD::from_shape_vec(shape, values.reinterpret_into())
        .expect("a plan's tensors fill their buffers in row-major order")
}

//! Token encodings and batches of named tensors.

mod batch;
mod dtype;
mod safetensors_file;
mod side;
mod tensor;

pub use batch::{Batch, BatchError};
pub use dtype::Dtype;
pub use side::{ParseSideError, Side};
pub use tensor::{Element, Tensor};
pub use {half, ndarray};

#![doc = include_str!("../README.md")]

mod batch;
#[cfg(feature = "config-files")]
#[doc(hidden)]
pub mod config_file;
mod dtype;
mod encoding;
mod error_kind;
mod offset;
#[doc(hidden)]
pub mod output;
pub mod pool;
mod safetensors_file;
#[doc(hidden)]
pub mod safetensors_header;
mod side;
mod tensor;

pub use batch::{Batch, BatchError};
pub use dtype::Dtype;
pub use encoding::{
    ColumnError, Encoding, OffsetError, PadError, PadTo, Padding, Token, Truncation,
    TruncationError, TruncationStrategy,
};
pub use error_kind::ErrorKind;
pub use offset::{ByteOffset, CharOffset, Offset};
pub use side::{ParseSideError, Side};
pub use tensor::{Element, Tensor};
pub use {half, ndarray};

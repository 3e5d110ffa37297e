//! An array whose element type is known only at run time.

use std::borrow::Cow;
use std::io::{self, Write};

use bytemuck::{CheckedBitPattern, NoUninit};
use half::{bf16, f16};
use ndarray::{Array, ArrayD, ArrayViewD, Dimension};

use crate::Dtype;

const _: () = assert!(
    cfg!(target_endian = "little"),
    "tensor memory is lent out as little-endian bytes"
);

/// An owned [`ndarray`] array of any supported element type.
///
/// Any [`Array`] of an [`Element`] converts into one without a copy.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Tensor {
    /// Unsigned 8-bit integers.
    U8(ArrayD<u8>),
    /// Signed 32-bit integers.
    I32(ArrayD<i32>),
    /// Signed 64-bit integers.
    I64(ArrayD<i64>),
    /// Booleans.
    Bool(ArrayD<bool>),
    /// Half-precision floats.
    F16(ArrayD<f16>),
    /// Brain floats.
    Bf16(ArrayD<bf16>),
    /// Single-precision floats.
    F32(ArrayD<f32>),
}

/// Evaluates `$body` with `$array` bound to the tensor's array, whatever its element type.
macro_rules! with_array {
    ($tensor:expr, $array:ident => $body:expr) => {
        match $tensor {
            Tensor::U8($array) => $body,
            Tensor::I32($array) => $body,
            Tensor::I64($array) => $body,
            Tensor::Bool($array) => $body,
            Tensor::F16($array) => $body,
            Tensor::Bf16($array) => $body,
            Tensor::F32($array) => $body,
        }
    };
}
pub(crate) use with_array;

impl Tensor {
    /// The element type.
    pub fn dtype(&self) -> Dtype {
        fn of<T: Element>(_: &ArrayD<T>) -> Dtype {
            T::DTYPE
        }
        with_array!(self, array => of(array))
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        with_array!(self, array => array.shape())
    }

    /// The elements in row-major order as little-endian bytes.
    ///
    /// They are borrowed, unless the array lies otherwise in memory, as a transposed one does.
    pub fn as_bytes(&self) -> Cow<'_, [u8]> {
        with_array!(self, array => match array.as_slice() {
            Some(elements) => Cow::Borrowed(bytemuck::cast_slice(elements)),
            None => array.iter().flat_map(bytemuck::bytes_of).copied().collect(),
        })
    }

    /// A view of the array, or `None` if its elements are not `T`.
    pub fn view<T: Element>(&self) -> Option<ArrayViewD<'_, T>> {
        T::array_of(self).map(|array| array.view())
    }

    /// The array itself, or `None` if its elements are not `T`.
    pub fn into_array<T: Element>(self) -> Option<ArrayD<T>> {
        T::from_tensor(self)
    }

    /// The length of [`as_bytes`](Self::as_bytes).
    #[doc(hidden)]
    pub fn byte_len(&self) -> usize {
        with_array!(self, array => array.len()) * self.dtype().size()
    }

    /// Writes what [`as_bytes`](Self::as_bytes) gives, never holding a copy.
    #[doc(hidden)]
    pub fn write_bytes(&self, out: &mut impl Write) -> io::Result<()> {
        with_array!(self, array => match array.as_slice() {
            Some(elements) => out.write_all(bytemuck::cast_slice(elements)),
            None => array.iter().try_for_each(|value| out.write_all(bytemuck::bytes_of(value))),
        })
    }

    /// The inverse of [`as_bytes`](Self::as_bytes), or `None` if no such tensor has these bytes.
    #[doc(hidden)]
    pub fn from_bytes(dtype: Dtype, shape: &[usize], bytes: &[u8]) -> Option<Self> {
        fn read<T: Element + CheckedBitPattern>(shape: &[usize], bytes: &[u8]) -> Option<Tensor> {
            let mut elements = Vec::with_capacity(bytes.len() / size_of::<T>());
            for element in bytes.chunks(size_of::<T>()) {
                elements.push(bytemuck::checked::try_pod_read_unaligned::<T>(element).ok()?);
            }
            Some(ArrayD::from_shape_vec(shape, elements).ok()?.into())
        }
        match dtype {
            Dtype::U8 => read::<u8>(shape, bytes),
            Dtype::I32 => read::<i32>(shape, bytes),
            Dtype::I64 => read::<i64>(shape, bytes),
            Dtype::Bool => read::<bool>(shape, bytes),
            Dtype::F16 => read::<f16>(shape, bytes),
            Dtype::Bf16 => read::<bf16>(shape, bytes),
            Dtype::F32 => read::<f32>(shape, bytes),
        }
    }
}

impl<T: Element, D: Dimension> From<Array<T, D>> for Tensor {
    fn from(array: Array<T, D>) -> Self {
        T::into_tensor(array.into_dyn())
    }
}

/// A Rust type that a [`Tensor`] can hold. The trait is sealed.
pub trait Element:
    sealed::Variant + NoUninit + Default + PartialEq + std::fmt::Debug + Send + Sync
{
    /// The matching element type.
    const DTYPE: Dtype;
}

mod sealed {
    use super::{ArrayD, Tensor};

    /// Ties an element type to its variant of [`Tensor`].
    pub trait Variant: Sized {
        fn into_tensor(array: ArrayD<Self>) -> Tensor;
        fn from_tensor(tensor: Tensor) -> Option<ArrayD<Self>>;
        fn array_of(tensor: &Tensor) -> Option<&ArrayD<Self>>;
    }
}

macro_rules! elements {
    ($($element:ty => $variant:ident),*) => {$(
        impl Element for $element {
            const DTYPE: Dtype = Dtype::$variant;
        }

        impl sealed::Variant for $element {
            fn into_tensor(array: ArrayD<Self>) -> Tensor {
                Tensor::$variant(array)
            }

            fn from_tensor(tensor: Tensor) -> Option<ArrayD<Self>> {
                match tensor {
                    Tensor::$variant(array) => Some(array),
                    _ => None,
                }
            }

            fn array_of(tensor: &Tensor) -> Option<&ArrayD<Self>> {
                match tensor {
                    Tensor::$variant(array) => Some(array),
                    _ => None,
                }
            }
        }
    )*};
}

elements!(u8 => U8, i32 => I32, i64 => I64, bool => Bool, f16 => F16, bf16 => Bf16, f32 => F32);

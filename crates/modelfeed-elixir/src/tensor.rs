//! Tensors as `%Modelfeed.Tensor{}`, whose binary is their own memory, and such a struct as pixels.

use std::{borrow::Cow, io};

use modelfeed::{
    Batch, Options, Tensor,
    encoding::Dtype,
    pool,
    vision::{Image, ImageError, ImageSource, pixel_ops::Size},
};
use rustler::{
    Atom, Binary, Encoder, Env, NifResult, NifStruct, Resource, ResourceArc, Term,
    types::tuple::make_tuple,
};

rustler::atoms!(u, s, f, bf);

#[derive(NifStruct)]
#[module = "Modelfeed.Tensor"]
struct Fields<'a> {
    data: Binary<'a>,
    r#type: (Atom, usize),
    shape: Term<'a>,
}

/// The element type as Nx spells it. Nx's booleans are bytes.
pub(crate) fn nx_type(dtype: Dtype) -> (Atom, usize) {
    let class = match dtype {
        Dtype::U8 | Dtype::Bool => u(),
        Dtype::I32 | Dtype::I64 => s(),
        Dtype::F16 | Dtype::F32 => f(),
        Dtype::Bf16 => bf(),
        other => unreachable!("no plan has {other}"),
    };
    (class, 8 * dtype.size())
}

pub(crate) fn nx_shape<'a>(env: Env<'a>, shape: &[usize]) -> Term<'a> {
    make_tuple(env, &Vec::from_iter(shape.iter().map(|it| it.encode(env))))
}

/// The tensors by name.
pub(crate) fn into_map(env: Env<'_>, batch: Batch) -> NifResult<Term<'_>> {
    let entry = |(name, tensor): (String, Tensor)| {
        let fields = Fields {
            r#type: nx_type(tensor.dtype()),
            shape: nx_shape(env, tensor.shape()),
            data: ResourceArc::new(Memory(Some(tensor))).make_binary(env, Memory::bytes),
        };
        (name, fields)
    };
    Term::map_from_pairs(env, &Vec::from_iter(batch.into_iter().map(entry)))
}

/// What a binary and its parts keep alive. It goes back to the pool when they are collected.
struct Memory(Option<Tensor>);

#[rustler::resource_impl]
impl Resource for Memory {}

impl Memory {
    fn bytes(&self) -> &[u8] {
        match self.0.as_ref().map(Tensor::as_bytes) {
            Some(Cow::Borrowed(bytes)) => bytes,
            _ => unreachable!("a plan writes in row-major order, and only dropping takes it"),
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(pool::recycle);
    }
}

/// A copy of a tensor's pixels.
pub(crate) fn to_image(term: Term, options: &Options) -> Result<ImageSource, ImageError> {
    const NEEDS: &str = "pixels must be a %Modelfeed.Tensor{} with the type {:u, 8} and the shape \
        {height, width, channels}";
    let fields = term.decode::<Fields>().ok();
    let (data, (height, width, channels)) = (fields.filter(|it| it.r#type == nx_type(Dtype::U8)))
        .and_then(|it| Some((it.data, it.shape.decode().ok()?)))
        .ok_or_else(|| io::Error::other(NEEDS))?;
    let size = Size::new(width, height);
    options.limits.image.check_pixels(size)?;
    Ok(Image::from_channels(size, &data, channels, options.alpha)?.into())
}

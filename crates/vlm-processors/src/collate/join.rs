//! Concatenates the rows' tensors of one name.

use encoding_core::{
    Element, Tensor,
    half::{bf16, f16},
    ndarray::{ArrayD, Slice},
};

use crate::{
    error::{Error, Result},
    memory::reserve,
};

#[derive(Clone, Copy, Debug)]
pub(super) enum Axis {
    /// Along this one. The others must be equal.
    Exact(usize),
    /// Along the first, with the others padded with this value.
    Padded(i64),
    /// The same, and a row without the tensor gets an entry of padding.
    Rows(i64),
}

/// `parts` has an entry for each row, of which at least one is a tensor.
pub(super) fn join(parts: &[Option<&Tensor>], axis: Axis, name: &str) -> Result<Tensor> {
    let (along, padding) = match axis {
        Axis::Exact(along) => (along, 0),
        Axis::Padded(padding) | Axis::Rows(padding) => (0, padding),
    };
    let first = parts.iter().flatten().next().expect("a row has the name");
    let mut shape = first.shape().to_vec();
    let mut starts = vec![0];
    for part in parts {
        let length = match part {
            None => usize::from(matches!(axis, Axis::Rows(_))),
            Some(part) if fits(part, first, axis, along) => {
                let sides = shape.iter_mut().zip(part.shape());
                sides.for_each(|(most, &side)| *most = side.max(*most));
                part.shape()[along]
            }
            Some(part) => {
                let [a, b] = [first, part].map(|it| format!("{} {:?}", it.dtype(), it.shape()));
                let problem =
                    format!("is {a} in one row and {b} in another, which do not make one tensor");
                return Err(Error::request(name, problem));
            }
        };
        starts.push(starts[starts.len() - 1] + length);
    }
    shape[along] = starts[parts.len()];
    let places = Places {
        parts,
        starts,
        shape,
        along,
    };
    match first {
        Tensor::U8(_) => places.filled(0u8),
        Tensor::I32(_) => places.filled(padding as i32),
        Tensor::I64(_) => places.filled(padding),
        Tensor::F16(_) => places.filled(f16::ZERO),
        Tensor::Bf16(_) => places.filled(bf16::ZERO),
        Tensor::F32(_) => places.filled(0f32),
        _ => Err(Error::request(name, "is of a type that no model takes")),
    }
}

fn fits(part: &Tensor, first: &Tensor, axis: Axis, along: usize) -> bool {
    let (own, other) = (part.shape(), first.shape());
    let is_free = |at: usize| at == along || !matches!(axis, Axis::Exact(_));
    part.dtype() == first.dtype()
        && own.len() == other.len()
        && along < own.len()
        && (0..own.len()).all(|at| is_free(at) || own[at] == other[at])
}

struct Places<'a> {
    parts: &'a [Option<&'a Tensor>],
    /// Of each part, on the axis `along`.
    starts: Vec<usize>,
    shape: Vec<usize>,
    along: usize,
}

impl Places<'_> {
    fn filled<T: Element>(self, padding: T) -> Result<Tensor> {
        let len = self.shape.iter().copied().fold(1, usize::saturating_mul);
        let mut values = reserve(len)?;
        values.resize(len, padding);
        let mut joined = ArrayD::from_shape_vec(self.shape, values).expect("the lengths agree");
        for (part, start) in self.parts.iter().zip(self.starts) {
            let Some(part) = part.and_then(Tensor::view::<T>) else {
                continue;
            };
            let mut place = joined.slice_each_axis_mut(|it| {
                let start = if it.axis.0 == self.along { start } else { 0 };
                Slice::from(start..start + part.len_of(it.axis))
            });
            place.assign(&part);
        }
        Ok(joined.into())
    }
}

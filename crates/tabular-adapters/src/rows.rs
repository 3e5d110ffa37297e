//! The tensors, growing by a record at a time.

use std::collections::TryReserveError;

use encoding_core::{Batch, ndarray::ArrayD};

use crate::{Error, Notice, Place, Schema, field::Kind, notice::Notices};

/// The tensors of an accepted input, and what there is to say about it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Encoded {
    /// A tensor for each field, with the records along the first axis.
    pub batch: Batch,
    /// What to report to whoever wrote the input.
    pub notices: Vec<Notice>,
}

/// One field of the record being read.
#[derive(Default)]
pub(crate) struct Slot {
    /// The values of a series or of scalars, in the tensor's layout.
    pub numbers: Vec<f32>,
    /// The value of a choice.
    pub id: i64,
    /// Set if a choice took its default in a way that is worth a notice.
    pub doubt: Option<Doubt>,
}

pub(crate) enum Doubt {
    Empty,
    NearMiss(String),
}

/// One field of all the records so far. Its kind decides which half is in use.
#[derive(Default)]
struct Column {
    numbers: Vec<f32>,
    ids: Vec<i64>,
}

/// Collects records. A reader fills `next` and then calls `push`, so it can start a record over.
pub(crate) struct Rows<'s> {
    pub schema: &'s Schema,
    pub next: Vec<Slot>,
    pub notices: Notices,
    columns: Vec<Column>,
    count: usize,
    max_count: usize,
}

impl<'s> Rows<'s> {
    pub fn new(schema: &'s Schema) -> Result<Self, Error> {
        let sizes = schema.fields.iter().map(|field| match field.kind {
            Kind::Choice(_) => size_of::<i64>(),
            _ => field.width().saturating_mul(size_of::<f32>()),
        });
        let record_bytes = sizes.fold(0, usize::saturating_add);
        let mut rows = Self {
            schema,
            next: Vec::new(),
            notices: Notices::default(),
            columns: Vec::new(),
            count: 0,
            max_count: schema.max_output_bytes / record_bytes.max(1),
        };
        rows.check_limit()?;
        for field in &schema.fields {
            let mut slot = Slot::default();
            reserve(&mut slot.numbers, field.width())
                .map_err(|_| Error::OutOfMemory { record: 1 })?;
            slot.numbers.resize(field.width(), 0.0);
            rows.next.push(slot);
            rows.columns.push(Column::default());
        }
        Ok(rows)
    }

    /// The place of the next record, given its line.
    pub fn place(&self, line: Option<u64>) -> Place {
        Place {
            record: Some(self.count + 1),
            line,
        }
    }

    /// Appends `next` to the tensors.
    pub fn push(&mut self, place: Place) -> Result<(), Error> {
        self.check_limit()?;
        self.count += 1;
        let slots = self.next.iter_mut().zip(&mut self.columns);
        for (field, (slot, column)) in self.schema.fields.iter().zip(slots) {
            if let Some(scaling) = &field.scaling {
                scaling.apply(&mut slot.numbers);
            }
            let appended = match field.kind {
                Kind::Choice(_) => append(&mut column.ids, &[slot.id]),
                _ => append(&mut column.numbers, &slot.numbers),
            };
            appended.map_err(|_| Error::OutOfMemory { record: self.count })?;
            match slot.doubt.take() {
                Some(Doubt::Empty) => self.notices.defaulted(&field.name, place),
                Some(Doubt::NearMiss(found)) => self.notices.near_miss(&field.name, &found, place),
                None => {}
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Encoded, Error> {
        let count = self.count;
        if count == 0 {
            return Err(Error::NoRecords);
        }
        let mut batch = Batch::new();
        for (field, Column { numbers, ids }) in self.schema.fields.iter().zip(self.columns) {
            let name = field.tensor.as_str();
            match &field.kind {
                Kind::Series { variables, length } => {
                    batch.insert(name, array(&[count, *length, variables.len()], numbers))
                }
                Kind::Scalars { variables } => {
                    batch.insert(name, array(&[count, variables.len()], numbers))
                }
                Kind::Choice(_) => batch.insert(name, array(&[count], ids)),
            };
        }
        Ok(Encoded {
            batch,
            notices: self.notices.0,
        })
    }

    fn check_limit(&self) -> Result<(), Error> {
        if self.count < self.max_count {
            return Ok(());
        }
        Err(Error::OutputLimit {
            record: self.count + 1,
            limit: self.schema.max_output_bytes,
        })
    }
}

/// Grows by an eighth, where `Vec` would double and could hold twice what the tensor needs.
fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<(), TryReserveError> {
    if values.capacity() - values.len() >= more {
        return Ok(());
    }
    values.try_reserve_exact(more.max(values.len() / 8))
}

fn append<T: Copy>(values: &mut Vec<T>, more: &[T]) -> Result<(), TryReserveError> {
    reserve(values, more.len()).map(|()| values.extend_from_slice(more))
}

fn array<T>(shape: &[usize], mut values: Vec<T>) -> ArrayD<T> {
    values.shrink_to_fit();
    ArrayD::from_shape_vec(shape, values).expect("every record adds one whole row")
}

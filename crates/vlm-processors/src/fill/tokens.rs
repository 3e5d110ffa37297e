//! The tensors that have a value for each token.

use encoding_core::{
    Batch,
    ndarray::{Array1, ArrayD},
};

use super::{reserve, shaped};
use crate::{Plan, Row, error::Result};

/// The label that PyTorch's cross-entropy loss passes over.
const IGNORED: i64 = -100;

impl Plan {
    pub(super) fn token_tensors(&self) -> Result<Batch> {
        let (options, model) = (self.processor.options(), &self.processor.model);
        let pad_id = model.tokenizer.named_id("pad_token").map_or(0, i64::from);
        let mut batch = Batch::new();
        batch.insert(
            "input_ids",
            self.per_token(pad_id, |row, at| row.ids()[at].into())?,
        );
        if self.packed {
            let ends = self.rows().iter().scan(0, |end, row| {
                *end += row.len() as i32;
                Some(*end)
            });
            batch.insert(
                "cu_seq_lens",
                Array1::from_iter([0].into_iter().chain(ends)),
            );
        } else {
            batch.insert("attention_mask", self.per_token(0, |_, _| 1)?);
        }
        if model.spec.has_grid_positions {
            batch.insert(
                "mm_token_type_ids",
                self.per_token(0, |row, at| (row.ids()[at] == model.image_id).into())?,
            );
        }
        if options.labels {
            let is_learnt = |row: &Row, at: usize| row.learnt[at] && !(self.packed && at == 0);
            let label = |row: &Row, at| {
                if is_learnt(row, at) {
                    row.ids()[at].into()
                } else {
                    IGNORED
                }
            };
            batch.insert("labels", self.per_token(IGNORED, label)?);
        }
        if options.positions || self.packed {
            self.add_positions(&mut batch)?;
        }
        Ok(batch)
    }

    fn add_positions(&self, batch: &mut Batch) -> Result<()> {
        if !self.processor.model.spec.has_grid_positions {
            batch.insert("position_ids", self.per_token(0, |_, at| at as i64)?);
            return Ok(());
        }
        let [lines, width] = self.token_shape();
        let positions: Vec<_> = self.rows().iter().map(grid_positions).collect();
        let mut values = reserve(3 * lines * width)?;
        for axis in 0..3 {
            self.lay_out(&mut values, 0, |row, at| positions[row].0[at][axis]);
        }
        batch.insert("position_ids", shaped(&[3, lines, width], values));
        if !self.packed {
            let deltas = positions
                .iter()
                .map(|(positions, next)| next - positions.len() as i64);
            batch.insert("rope_deltas", shaped(&[lines, 1], deltas.collect()));
        }
        Ok(())
    }

    fn per_token(&self, padding: i64, value: impl Fn(&Row, usize) -> i64) -> Result<ArrayD<i64>> {
        let shape = self.token_shape();
        let mut values = reserve(shape[0] * shape[1])?;
        self.lay_out(&mut values, padding, |row, at| value(&self.rows()[row], at));
        Ok(shaped(&shape, values))
    }

    /// Appends `value(row, token)` for every token, with the padding between.
    fn lay_out(&self, values: &mut Vec<i64>, padding: i64, value: impl Fn(usize, usize) -> i64) {
        for (index, row) in self.rows().iter().enumerate() {
            let (before, width) = if self.packed {
                (0, row.len())
            } else {
                (self.offset(index), self.width)
            };
            let start = values.len();
            values.resize(start + before, padding);
            values.extend((0..row.len()).map(|at| value(index, at)));
            values.resize(start + width, padding);
        }
    }
}

/// Each token's position in time, height and width, and the position that would come next.
///
/// Text counts up on all three axes. An image stands still in time and spreads over the other two,
/// and the text after it goes on from the image's longer side.
fn grid_positions(row: &Row) -> (Vec<[i64; 3]>, i64) {
    let (mut positions, mut next) = (Vec::with_capacity(row.len()), 0);
    let mut images = row.images().iter().peekable();
    while positions.len() < row.len() {
        let Some(image) = images.next_if(|image| image.span().start == positions.len()) else {
            positions.push([next; 3]);
            next += 1;
            continue;
        };
        let (columns, rows) = (
            i64::from(image.grid().width),
            i64::from(image.grid().height),
        );
        positions
            .extend((0..rows * columns).map(|at| [next, next + at / columns, next + at % columns]));
        next += rows.max(columns);
    }
    (positions, next)
}

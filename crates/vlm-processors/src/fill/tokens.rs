//! The tensors that have a value for each token.

use super::room_for;
use crate::{
    Output, Plan, Row,
    error::Result,
    family::Positions,
    plan::{PerToken, positions},
};

impl Plan {
    pub(super) fn token_values(&self, output: &Output, what: PerToken) -> Result<Vec<i64>> {
        let (mut values, padding) = (room_for(output)?, output.padding());
        let mut lay_out = |value: &dyn Fn(usize, &Row, &mut Vec<i64>)| {
            for (index, (row, length)) in self.rows().iter().zip(self.lengths()).enumerate() {
                let start = values.len();
                values.resize(start + self.layout.lead(index, row), padding);
                value(index, row, &mut values);
                let rest = 0..(start + length - values.len()) as i64;
                // The padding of a packed line is one more example.
                match what {
                    PerToken::Example => values.extend(rest.map(|_| index as i64 + 1)),
                    PerToken::Position(_) | PerToken::FourPositions if self.layout.is_packed() => {
                        values.extend(rest);
                    }
                    _ => values.extend(rest.map(|_| padding)),
                }
            }
        };
        match what {
            PerToken::Id => lay_out(&|_, row, out| out.extend(ids(row))),
            PerToken::One => lay_out(&|_, row, out| out.extend(ids(row).map(|_| 1))),
            PerToken::Kind => lay_out(&|_, row, out| out.extend(kinds(row))),
            PerToken::Label => lay_out(&|_, row, out| {
                let label = |(id, is_learnt)| if is_learnt { id } else { padding };
                out.extend(ids(row).zip(self.learnt(row)).map(label));
            }),
            PerToken::IsLearnt => {
                lay_out(&|_, row, out| out.extend(self.learnt(row).map(i64::from)))
            }
            PerToken::Example => {
                lay_out(&|index, row, out| out.extend(ids(row).map(|_| index as i64)));
            }
            PerToken::Position(Positions::Plain) => lay_out(&counted),
            PerToken::Position(Positions::Grid) | PerToken::FourPositions => {
                if let PerToken::FourPositions = what {
                    lay_out(&counted);
                }
                let rows: Vec<_> = self.rows().iter().map(positions::grid).collect();
                for axis in 0..3 {
                    lay_out(&|index, _, out| out.extend(rows[index].iter().map(|at| at[axis])));
                }
            }
        }
        Ok(values)
    }

    /// In a packed line, a row's first token would be predicted from the row before.
    fn learnt(&self, row: &Row) -> impl Iterator<Item = bool> {
        let skipped = usize::from(self.layout.is_packed());
        (row.learnt.iter().enumerate()).map(move |(at, &is_learnt)| is_learnt && at >= skipped)
    }
}

fn counted(_: usize, row: &Row, out: &mut Vec<i64>) {
    out.extend(0..row.len() as i64);
}

fn ids(row: &Row) -> impl Iterator<Item = i64> {
    row.ids().iter().copied().map(i64::from)
}

/// The id alone does not tell: some families fill videos with the image token.
fn kinds(row: &Row) -> Vec<i64> {
    if let Some(stored) = &row.stored {
        return stored.kinds.clone();
    }
    let mut kinds = vec![0; row.len()];
    for item in row.items() {
        for run in &item.placement.runs {
            kinds[run.clone()].fill(item.modality.kind.type_id());
        }
    }
    kinds
}

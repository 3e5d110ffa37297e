//! Telling a row of totals or averages by its numbers, whatever its label says.

use crate::rows::Slot;

/// The numbers of the rows so far, by column.
#[derive(Default)]
pub(super) struct Summary {
    columns: Vec<Column>,
    rows: u32,
}

#[derive(Clone, Copy, Default)]
struct Column {
    sum: f64,
    count: u32,
    last: f32,
}

impl Summary {
    /// Takes in a row, and says whether each of its numbers is the sum or the mean of those above.
    pub fn is_summed_up_by(&mut self, row: &[Slot]) -> bool {
        let numbers = || row.iter().flat_map(|slot| &slot.numbers).copied();
        let width = row.iter().map(|slot| slot.numbers.len()).sum();
        self.columns.resize(width, Column::default());

        let known = || numbers().zip(&self.columns).filter(|(n, _)| !n.is_nan());
        // Zeros and repeats agree in ordinary tables too, and so may a few numbers in a long one.
        let telling = known().filter(|&(number, column)| number != 0.0 && number != column.last);
        let found = self.rows >= 2
            && known().all(|(number, column)| column.is_summed_up_by(number))
            && telling.count() >= 3 + self.rows.ilog10() as usize;

        self.rows = self.rows.saturating_add(1);
        let mut columns = self.columns.iter_mut();
        for slot in row {
            let cells = slot.numbers.iter().zip(&mut columns);
            cells.for_each(|(&number, column)| column.add(number));
        }
        found
    }
}

impl Column {
    /// Like a spreadsheet, this passes over gaps.
    fn add(&mut self, number: f32) {
        if !number.is_nan() {
            self.sum += f64::from(number);
            self.count = self.count.saturating_add(1);
            self.last = number;
        }
    }

    /// A spreadsheet saves numbers as it shows them, so each may be off by half its last digit.
    fn is_summed_up_by(&self, number: f32) -> bool {
        let shown = number.to_string();
        let decimals = shown.split_once('.').map_or(1, |(_, digits)| digits.len());
        let (number, count) = (f64::from(number), f64::from(self.count));
        let digit = 0.1_f64.powi(decimals as i32).max(number.abs() * 1e-4);
        (number - self.sum).abs() <= digit * (count + 1.0) / 2.0
            || (number - self.sum / count).abs() <= digit
    }
}

//! What was read, but deserves a look.

use std::fmt;

use crate::Place;

/// Something in an accepted input that its author should hear about.
///
/// There is at most one notice of a kind for a field, however many records it concerns.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// Empty cells of a series were read as NaN.
    EmptyCells {
        /// The series field.
        field: String,
        /// How many cells.
        count: usize,
        /// The column of the first.
        column: String,
        /// The row of the first.
        first: Place,
    },
    /// An optional field was empty or `null`, and took its default.
    Defaulted {
        /// The field.
        field: String,
        /// In how many records.
        count: usize,
        /// The first of them.
        first: Place,
    },
    /// An optional field took its default while a name much like its own was passed over.
    NearMiss {
        /// The field.
        field: String,
        /// The key or column that was passed over.
        found: String,
        /// Where that first happened.
        first: Place,
    },
    /// An optional field took its default, though a row above a table's header names it.
    AboveHeader {
        /// The field.
        field: String,
        /// The header.
        header: Place,
    },
    /// A row of a table was read as a record, though each of its numbers is the sum or the mean of
    /// those above it.
    LikelySummary {
        /// The first such row.
        first: Place,
    },
    /// The point in numbers like `1.234` was read as a decimal mark because commas separate the
    /// cells, though no number in the table rules out that it separates thousands.
    AssumedDecimalPoint {
        /// The first such cell, quoted.
        found: String,
        /// Its column.
        column: String,
        /// Its row.
        first: Place,
    },
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count: &usize| if *count == 1 { "" } else { "s" };
        match self {
            Self::EmptyCells {
                field,
                count,
                column,
                first,
            } => write!(
                f,
                "{count} empty {field} cell{} read as NaN, first {column} in {first}",
                plural(count)
            ),
            Self::Defaulted {
                field,
                count,
                first,
            } => write!(
                f,
                "{count} empty {field} value{} read as the default, first in {first}",
                plural(count)
            ),
            Self::NearMiss {
                field,
                found,
                first,
            } => write!(
                f,
                "{first}: {found:?} is passed over and {field} takes its default; \
                 did you mean {field:?}?"
            ),
            Self::AboveHeader { field, header } => write!(
                f,
                "{header}: {field} is named above this row but not in it, so it takes its default"
            ),
            Self::LikelySummary { first } => write!(
                f,
                "{first} is read as a record, but holds the sums or means of the rows above it; \
                 remove it if it is a summary"
            ),
            Self::AssumedDecimalPoint {
                found,
                column,
                first,
            } => write!(
                f,
                "{first}: {column}: the point in {found} is read as a decimal mark; \
                 if it separates thousands, save the table without such separators"
            ),
        }
    }
}

/// Gathers notices, folding repeats into the first of their kind.
#[derive(Default)]
pub(crate) struct Notices(pub Vec<Notice>);

impl Notices {
    pub fn empty_cell(&mut self, name: &str, column: &str, place: Place) {
        for notice in &mut self.0 {
            if let Notice::EmptyCells { field, count, .. } = notice
                && field == name
            {
                *count += 1;
                return;
            }
        }
        self.0.push(Notice::EmptyCells {
            field: name.to_owned(),
            count: 1,
            column: column.to_owned(),
            first: place,
        });
    }

    pub fn defaulted(&mut self, name: &str, place: Place) {
        for notice in &mut self.0 {
            if let Notice::Defaulted { field, count, .. } = notice
                && field == name
            {
                *count += 1;
                return;
            }
        }
        self.0.push(Notice::Defaulted {
            field: name.to_owned(),
            count: 1,
            first: place,
        });
    }

    pub fn near_miss(&mut self, name: &str, found: &str, place: Place) {
        let told =
            |notice: &Notice| matches!(notice, Notice::NearMiss { field, .. } if field == name);
        if !self.0.iter().any(told) {
            self.0.push(Notice::NearMiss {
                field: name.to_owned(),
                found: found.to_owned(),
                first: place,
            });
        }
    }
}

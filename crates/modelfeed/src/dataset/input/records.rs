//! The rows of all files, one after another.

use std::iter;

use super::{
    Input, Record,
    open::{Rows, rows_of},
};
use crate::{
    dataset::error::{Error, Result},
    vision::Limits,
};

/// There is at least one, or else an error. An error is the last item.
pub(in crate::dataset) struct Records<'a> {
    input: &'a Input,
    limits: &'a Limits,
    /// The file that is being read, and how many have been opened.
    rows: Rows,
    opened: usize,
    /// The length of the files before it, and that of all.
    earlier_bytes: u64,
    all_bytes: Option<u64>,
    has_given: bool,
}

impl<'a> Records<'a> {
    pub fn new(input: &'a Input, limits: &'a Limits) -> Self {
        Self {
            input,
            limits,
            rows: Box::new(iter::empty()),
            opened: 0,
            earlier_bytes: 0,
            all_bytes: input.bytes(),
            has_given: false,
        }
    }

    fn row(&mut self) -> Result<Option<Record>> {
        loop {
            if let Some(record) = self.rows.next().transpose()? {
                let read = (self.earlier_bytes + record.file_bytes_read) as f64;
                let share_read = self.all_bytes.map(|all| (read / all as f64).min(1.0));
                return Ok(Some(Record {
                    share_read,
                    ..record
                }));
            }
            let (done, rest) = self.input.files.split_at(self.opened);
            let Some(file) = rest.first() else {
                return match self.has_given {
                    true => Ok(None),
                    false => Err(Error::input(&self.input.label(), "there are no rows")),
                };
            };
            self.earlier_bytes += done.last().and_then(|it| it.bytes).unwrap_or(0);
            (self.rows, self.opened) = (rows_of(file, self.limits)?, self.opened + 1);
        }
    }
}

impl Iterator for Records<'_> {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        let row = self.row();
        self.has_given = true;
        if row.is_err() {
            (self.rows, self.opened) = (Box::new(iter::empty()), self.input.files.len());
        }
        row.transpose()
    }
}

//! Numbers in a table, where the decimal mark may be a point or a comma.
//!
//! `1,234` is read as a decimal fraction, on trust. The table is accepted in the end only if
//! some number such as `0,5` bears that out, and no number has the other mark.

use lexical_parse_float::FromLexical;

use crate::{Error, Notice, Place, Problem, error::quote};

/// What locales put between thousands, apart from a point or a comma.
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// Reads the numbers of one table.
#[derive(Default)]
pub(super) struct Numbers {
    /// The first number that had a mark.
    witness: Option<Witness>,
    /// Whether any number could be read only with the witness's mark as the decimal mark.
    proven: bool,
    scratch: Vec<u8>,
}

struct Witness {
    mark: char,
    cell: String,
    column: String,
    place: Place,
}

impl Numbers {
    /// The number in `cell`, or `None` if it holds something else.
    #[inline]
    pub fn parse(
        &mut self,
        cell: &[u8],
        column: &str,
        place: Place,
    ) -> Result<Option<f64>, Problem> {
        match self.parse_plain(cell) {
            Some(number) => Ok(Some(number)),
            None => self.parse_formatted(cell, column, place),
        }
    }

    /// Refuses the table if its decimal mark is still in doubt, unless the separator speaks for it.
    pub fn finish(self, separator: u8) -> Result<Option<Notice>, Error> {
        let Some(witness) = self.witness.filter(|_| !self.proven) else {
            return Ok(None);
        };
        let (found, column, first) = (witness.cell, witness.column, witness.place);
        // Where thousands have points, decimals have commas, and cells mostly have semicolons.
        if (witness.mark, separator) == ('.', b',') {
            return Ok(Some(Notice::AssumedDecimalPoint {
                found,
                column,
                first,
            }));
        }
        Err(Problem::AmbiguousNumber {
            field: column,
            found,
        }
        .at(first))
    }

    /// The quick way, for a number with no mark but the proven one.
    #[inline]
    fn parse_plain(&mut self, cell: &[u8]) -> Option<f64> {
        if self.witness.as_ref().filter(|_| self.proven)?.mark == '.' {
            return f64::from_lexical(cell).ok();
        }
        self.scratch.clear();
        self.scratch.extend(cell.iter().map(|&byte| match byte {
            b',' => b'.',
            b'.' => b',',
            other => other,
        }));
        f64::from_lexical(&self.scratch).ok()
    }

    fn parse_formatted(
        &mut self,
        cell: &[u8],
        column: &str,
        place: Place,
    ) -> Result<Option<f64>, Problem> {
        let Ok(text) = str::from_utf8(cell) else {
            return Ok(None);
        };
        let text = text.trim().replace('−', "-");
        let (mark, number) = match (read_with(&text, '.', ','), read_with(&text, ',', '.')) {
            (None, None) => return Ok(None),
            (Some(number), Some(_)) if !text.contains(['.', ',']) => return Ok(Some(number)),
            (Some(with_point), Some(with_comma)) => {
                let mark = if text.contains('.') { '.' } else { ',' };
                self.agree(mark, cell, column, place)?;
                return Ok(Some(if mark == '.' { with_point } else { with_comma }));
            }
            (Some(number), None) => ('.', number),
            (None, Some(number)) => (',', number),
        };
        self.agree(mark, cell, column, place)?;
        self.proven = true;
        Ok(Some(number))
    }

    /// Checks that `cell`, read with `mark` for its decimals, agrees with the cells before it.
    fn agree(
        &mut self,
        mark: char,
        cell: &[u8],
        column: &str,
        place: Place,
    ) -> Result<(), Problem> {
        let first = || Witness {
            mark,
            cell: quote(cell),
            column: column.to_owned(),
            place,
        };
        let witness = self.witness.get_or_insert_with(first);
        if witness.mark == mark {
            return Ok(());
        }
        Err(Problem::MixedDecimalMarks {
            field: column.to_owned(),
            found: quote(cell),
            other: witness.cell.clone(),
            other_line: witness.place.line.unwrap_or_default(),
        })
    }
}

/// Reads `text` as a locale with these marks writes it. Thousands must come in proper groups.
fn read_with(text: &str, decimal: char, thousands: char) -> Option<f64> {
    let is_spacer = |c| c == thousands || SPACERS.contains(&c);
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    if let Some((first, rest)) = whole.trim_start_matches(['-', '+']).split_once(is_spacer) {
        let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        let leads = (1..=3).contains(&first.len()) && is_digits(first) && !first.starts_with('0');
        if !leads
            || !rest
                .split(is_spacer)
                .all(|group| group.len() == 3 && is_digits(group))
        {
            return None;
        }
    }
    let point = if text.contains(decimal) { "." } else { "" };
    format!("{}{point}{fraction}", whole.replace(is_spacer, ""))
        .parse()
        .ok()
}

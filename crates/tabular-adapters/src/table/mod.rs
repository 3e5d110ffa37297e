//! CSV and TSV, as spreadsheets save them.

mod header;
mod lines;
mod numbers;
mod summary;

use std::io::Read;

use csv::ByteRecord;

use self::{
    header::{Column, Header, Target},
    lines::Table,
    numbers::Numbers,
    summary::Summary,
};
use crate::{
    Error, Notice, Place, Problem,
    cursor::Token,
    error::quote,
    field::{Choice, Kind, narrow},
    names::fold,
    rows::{Doubt, Rows},
};

/// How much of the input's start is searched for the header.
const HEAD_BYTES: u64 = 1 << 20;

/// Labels, folded, with which spreadsheets start a row that sums up the others.
const SUMMARY_LABELS: [&str; 7] = [
    "total",
    "totals",
    "subtotal",
    "grandtotal",
    "sum",
    "average",
    "mean",
];

pub(crate) fn read(input: &mut dyn Read, rows: &mut Rows) -> Result<(), Error> {
    let mut head = Vec::new();
    input
        .take(HEAD_BYTES)
        .read_to_end(&mut head)
        .map_err(Error::Read)?;
    let header = Header::find(&head, rows)?;

    let mut table = Table::new(head.as_slice().chain(input), header.separator);
    let mut numbers = Numbers::default();
    let (mut summary, mut first_summary) = (Summary::default(), None);
    let mut cells = ByteRecord::new();
    while let Some(line) = table.next_row(&mut cells)? {
        if line > header.line && !cells.iter().all(is_blank) {
            let place = rows.place(Some(line));
            check_layout(&cells, &header)
                .and_then(|()| read_row(&cells, &header, &mut numbers, rows, place))
                .map_err(|problem| problem.at(place))?;
            if first_summary.is_none() && summary.is_summed_up_by(&rows.next) {
                first_summary = Some(Notice::LikelySummary { first: place });
            }
            rows.push(place)?;
        }
    }
    rows.notices.0.extend(first_summary);
    rows.notices.0.extend(numbers.finish(header.separator)?);
    Ok(())
}

/// Refuses a row that is not one record under the header, though its cells might read as one.
fn check_layout(cells: &ByteRecord, header: &Header) -> Result<(), Problem> {
    let width = header.columns.len();
    let is_a_row = |line: &[u8]| memchr::memchr_iter(header.separator, line).count() + 1 >= width;
    // The `csv` crate lets a quotation run on to the next quotation mark, however far that is.
    let holds_rows =
        |cell: &&[u8]| cell.len() >= width && cell.split(|&b| b == b'\n').skip(1).any(is_a_row);
    if cells.as_slice().contains(&b'\n')
        && let Some(cell) = cells.iter().find(holds_rows)
    {
        return Err(Problem::OpenQuote { start: quote(cell) });
    }
    let mut labelled = cells.iter().zip(&header.columns);
    if let Some((first, Column { target: None, .. })) = labelled.find(|(cell, _)| !is_blank(cell)) {
        let label = fold(&String::from_utf8_lossy(first));
        if SUMMARY_LABELS.contains(&label.trim_end_matches(':')) {
            return Err(Problem::SummaryRow {
                label: quote(first),
            });
        }
    }
    if cells.len() != width {
        return Err(Problem::RowWidth {
            expected: width,
            found: cells.len(),
            start: describe(&cells[0]),
        });
    }
    Ok(())
}

fn read_row(
    cells: &ByteRecord,
    header: &Header,
    numbers: &mut Numbers,
    rows: &mut Rows,
    place: Place,
) -> Result<(), Problem> {
    for (cell, Column { name, target }) in cells.iter().zip(&header.columns) {
        let Some(Target { field, offset }) = *target else {
            continue;
        };
        let (slot, field) = (&mut rows.next[field], &rows.schema.fields[field]);
        let refuse = |expected| Problem::value(name.clone(), expected, describe(cell));
        match &field.kind {
            Kind::Choice(_) if is_blank(cell) => {
                slot.id = field.default_id().ok_or_else(|| refuse("a value"))?;
                slot.doubt = Some(Doubt::Empty);
            }
            Kind::Choice(choice) => {
                let text = String::from_utf8_lossy(cell);
                let number = match choice {
                    Choice::Integers(_) => numbers.parse(cell, name, place)?,
                    Choice::Labels(_) => None,
                };
                let token = number.map_or(Token::Text(&text), Token::Number);
                slot.id = choice.id(token).ok_or_else(|| choice.refuse(name, token))?;
            }
            kind => {
                slot.numbers[offset] = match (numbers.parse(cell, name, place)?, kind) {
                    (None, Kind::Series { .. }) if is_blank(cell) => {
                        rows.notices.empty_cell(&field.name, name, place);
                        f32::NAN
                    }
                    (None, Kind::Series { .. }) => {
                        return Err(refuse("a number, or an empty cell for a gap"));
                    }
                    (None, _) => return Err(refuse("a number, or NaN if it is unknown")),
                    (number, _) => narrow(number).map_err(refuse)?,
                }
            }
        }
    }
    Ok(())
}

fn is_blank(cell: &[u8]) -> bool {
    str::from_utf8(cell).is_ok_and(|text| text.trim().is_empty())
}

fn describe(cell: &[u8]) -> String {
    if is_blank(cell) {
        "an empty cell".to_owned()
    } else {
        quote(cell)
    }
}

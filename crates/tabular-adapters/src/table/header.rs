//! Finding a table's header, and where each of its columns goes.

use std::collections::{HashMap, HashSet};

use csv::ByteRecord;

use super::lines::Table;
use crate::{
    Error, Field, Notice, Place, Problem, Schema,
    error::quote,
    field::Kind,
    names::{fold, is_separator, look_alike, near_miss},
    rows::Rows,
};

const SEPARATORS: [u8; 3] = *b",;\t";

/// How many rows may stand above the header, blank lines aside.
const MAX_TITLE_ROWS: usize = 100;

pub(super) struct Header {
    pub separator: u8,
    pub line: u64,
    pub columns: Vec<Column>,
}

pub(super) struct Column {
    /// The name as the table spells it.
    pub name: String,
    /// `None` for a column that is passed over.
    pub target: Option<Target>,
}

/// A field, and a position among the values that one record gives it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Target {
    pub field: usize,
    pub offset: usize,
}

impl Header {
    /// Finds the header in `head`, and gives the optional fields that it lacks their defaults.
    pub fn find(head: &[u8], rows: &mut Rows) -> Result<Self, Error> {
        let known = KnownNames::new(rows.schema);
        let mut header = Self::locate(head, &known)?.ok_or_else(|| no_header(head, rows.schema))?;
        let place = Place {
            record: None,
            line: Some(header.line),
        };
        header
            .bind(&known, rows, place)
            .map_err(|problem| problem.at(place))?;
        header.report_names_above(head, &known, rows, place)?;
        Ok(header)
    }

    /// Merged cells and `cutoff: 28` in a title both put a name where it has no effect.
    fn report_names_above(
        &self,
        head: &[u8],
        known: &KnownNames,
        rows: &mut Rows,
        place: Place,
    ) -> Result<(), Error> {
        let targets = self.columns.iter().filter_map(|column| column.target);
        let mut settled: HashSet<usize> = targets.map(|target| target.field).collect();
        let (mut table, mut cells) = (Table::new(head, self.separator), ByteRecord::new());
        while table
            .next_row(&mut cells)?
            .is_some_and(|line| line < self.line)
        {
            for cell in cells.iter().map(String::from_utf8_lossy) {
                let meaning = cell
                    .split([':', '='])
                    .next()
                    .and_then(|name| known.get(name));
                if let Some(Meaning { field, .. }) = meaning
                    && settled.insert(field)
                {
                    let field = rows.schema.fields[field].name.clone();
                    rows.notices.0.push(Notice::AboveHeader {
                        field,
                        header: place,
                    });
                }
            }
        }
        Ok(())
    }

    /// The first row that, split at some separator, is mostly the schema's names.
    ///
    /// Failing that, the row with the most of them, so that the refusal can say what it lacks.
    /// Nothing below the first is preferred, as that would drop the records in between.
    fn locate(head: &[u8], known: &KnownNames) -> Result<Option<Self>, Error> {
        let mut tables = SEPARATORS.map(|separator| (separator, Table::new(head, separator)));
        let (mut best, mut best_count) = (None, 0);
        let mut cells = ByteRecord::new();
        for _ in 0..=MAX_TITLE_ROWS {
            for (separator, table) in &mut tables {
                let Some(line) = table.next_row(&mut cells)? else {
                    continue;
                };
                let names = cells.iter().map(String::from_utf8_lossy);
                let count = names
                    .clone()
                    .filter(|name| known.get(name).is_some())
                    .count();
                if count > best_count {
                    let columns = names.map(|name| Column {
                        name: name.trim().to_owned(),
                        target: None,
                    });
                    best = Some(Self {
                        separator: *separator,
                        line,
                        columns: columns.collect(),
                    });
                    best_count = count;
                }
            }
            if best_count > known.column_count / 2 {
                break;
            }
        }
        Ok(best)
    }

    fn bind(&mut self, known: &KnownNames, rows: &mut Rows, place: Place) -> Result<(), Problem> {
        let fields = &rows.schema.fields;
        let meanings: Vec<_> = self
            .columns
            .iter()
            .map(|column| known.get(&column.name))
            .collect();
        let first_steps = (0..fields.len())
            .map(|field| self.first_step(field, &fields[field], &meanings))
            .collect::<Result<Vec<_>, _>>()?;

        let (mut bound, mut unknown) = (HashSet::new(), Vec::new());
        for (column, meaning) in self.columns.iter_mut().zip(meanings) {
            column.target = meaning.and_then(|meaning| meaning.target(fields, &first_steps));
            match column.target {
                Some(target) if bound.insert(target) => {}
                Some(_) => {
                    return Err(Problem::Duplicate {
                        field: format!("column {}", column.name),
                    });
                }
                None => unknown.push(column.name.clone()),
            }
        }

        for (position, field) in fields.iter().enumerate() {
            let is_absent = |&offset: &usize| {
                !bound.contains(&Target {
                    field: position,
                    offset,
                })
            };
            let Some(offset) = (0..field.width()).find(is_absent) else {
                continue;
            };
            let name = column_name(field, offset, first_steps[position]);
            rows.next[position].id = field.default_id().ok_or_else(|| Problem::Missing {
                field: format!("column {name}"),
                near_miss: near_miss(&name, &unknown).cloned(),
            })?;
            if let Some(found) = look_alike(&name, &unknown) {
                rows.notices.near_miss(&name, found, place);
            }
        }
        Ok(())
    }

    /// Whether a series is numbered from 0 or from 1. All its variables must agree.
    fn first_step(
        &self,
        position: usize,
        field: &Field,
        meanings: &[Option<Meaning>],
    ) -> Result<usize, Problem> {
        let Kind::Series { length, .. } = field.kind else {
            return Ok(0);
        };
        let column_for = |step| {
            let is_it = |meaning: &Meaning| meaning.field == position && meaning.step == Some(step);
            let at = meanings
                .iter()
                .position(|meaning| meaning.as_ref().is_some_and(is_it))?;
            Some(self.columns[at].name.clone())
        };
        let first_step = usize::from(column_for(0).is_none());
        match (column_for(first_step), column_for(first_step + length)) {
            (Some(first), Some(last)) => Err(Problem::Numbering {
                first,
                last,
                length,
            }),
            _ => Ok(first_step),
        }
    }
}

/// What a column's name says, before it is known where the numbering starts.
#[derive(Clone, Copy)]
struct Meaning {
    field: usize,
    variable: usize,
    step: Option<usize>,
}

impl Meaning {
    /// `None` for a number far outside the series, as in `rain_2024`: an extra column.
    fn target(self, fields: &[Field], first_steps: &[usize]) -> Option<Target> {
        let field = &fields[self.field];
        let step = self.step.map_or(0, |step| step - first_steps[self.field]);
        let offset = step
            .checked_mul(field.variables().len())?
            .checked_add(self.variable)?;
        (offset < field.width()).then_some(Target {
            field: self.field,
            offset,
        })
    }
}

/// The schema's column names, folded.
#[derive(Default)]
struct KnownNames {
    plain: HashMap<String, Meaning>,
    numbered: HashMap<String, Meaning>,
    column_count: usize,
}

impl KnownNames {
    fn new(schema: &Schema) -> Self {
        let mut known = Self::default();
        for (position, field) in schema.fields.iter().enumerate() {
            let meanings = match field.kind {
                Kind::Series { .. } => &mut known.numbered,
                _ => &mut known.plain,
            };
            for (variable, name) in field.column_stems().iter().enumerate() {
                meanings.insert(
                    fold(name),
                    Meaning {
                        field: position,
                        variable,
                        step: None,
                    },
                );
            }
            known.column_count += field.width();
        }
        known
    }

    fn get(&self, name: &str) -> Option<Meaning> {
        self.plain.get(&fold(name)).copied().or_else(|| {
            let (variable, step) = name.trim().rsplit_once(is_separator)?;
            let step = Some(step.parse().ok()?);
            Some(Meaning {
                step,
                ..*self.numbered.get(&fold(variable))?
            })
        })
    }
}

/// The name of the column that holds the value at `offset` of a field.
fn column_name(field: &Field, offset: usize, first_step: usize) -> String {
    let stems = field.column_stems();
    let (step, stem) = (offset / stems.len(), &stems[offset % stems.len()]);
    match field.kind {
        Kind::Series { .. } => format!("{stem}_{}", first_step + step),
        _ => stem.clone(),
    }
}

fn no_header(head: &[u8], schema: &Schema) -> Error {
    match schema.fields.first() {
        Some(field) if !head.trim_ascii().is_empty() => Error::NoHeader {
            example: column_name(field, 0, 1),
            start: quote(head),
        },
        _ => Error::NoRecords,
    }
}

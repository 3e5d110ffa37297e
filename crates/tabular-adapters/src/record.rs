//! The rules for one record, shared by JSON and typed values.

use crate::{
    Field, Problem, Schema,
    cursor::{Cursor, Fault, Token, explain, parser},
    error::quote,
    field::{Kind, narrow},
    names::{Names, look_alike, near_miss},
    rows::{Doubt, Slot},
};

/// A record may come as a JSON string, and that string may be JSON-encoded once more.
const MAX_STRING_LAYERS: usize = 2;

/// Reads the record at `cursor` into `slots`, one for each field.
pub(crate) fn read(
    cursor: &mut impl Cursor,
    schema: &Schema,
    slots: &mut [Slot],
) -> Result<(), Fault> {
    read_within(cursor, schema, slots, MAX_STRING_LAYERS)
}

fn read_within(
    cursor: &mut impl Cursor,
    schema: &Schema,
    slots: &mut [Slot],
    layers: usize,
) -> Result<(), Fault> {
    let found = match cursor.token()? {
        Token::Object => return read_fields(cursor, schema, slots),
        Token::Text(text) if layers > 0 => {
            let mut inner = parser(text.as_bytes());
            let outcome = read_within(&mut inner, schema, slots, layers - 1);
            match outcome.and_then(|()| Ok(inner.finish()?)) {
                Err(Fault::Syntax(error)) => {
                    let reason = explain(&error, text.as_bytes());
                    format!("{}, which is not valid JSON: {reason}", quote(text))
                }
                outcome => return outcome,
            }
        }
        Token::Text(_) => format!("more than {MAX_STRING_LAYERS} strings inside one another"),
        other => other.to_string(),
    };
    Err(Problem::NotARecord { found }.into())
}

fn read_fields(cursor: &mut impl Cursor, schema: &Schema, slots: &mut [Slot]) -> Result<(), Fault> {
    let keys = Keys::read(cursor, &schema.names, None, |position, cursor| {
        read_field(cursor, &schema.fields[position], &mut slots[position])
    })?;
    for position in keys.absent() {
        let (field, slot) = (&schema.fields[position], &mut slots[position]);
        slot.id = field.default_id().ok_or_else(|| keys.missing(position))?;
        slot.doubt = look_alike(&field.name, &keys.unknown)
            .cloned()
            .map(Doubt::NearMiss);
    }
    Ok(())
}

fn read_field<C: Cursor>(cursor: &mut C, field: &Field, slot: &mut Slot) -> Result<(), Fault> {
    match &field.kind {
        Kind::Series { variables, length } => {
            read_variables(cursor, field, variables, |position, cursor| {
                let steps = slot.numbers[position..].iter_mut().step_by(variables.len());
                read_series(cursor, steps, *length, || {
                    path(Some(field), &variables[position])
                })
            })
        }
        Kind::Scalars { variables } => {
            read_variables(cursor, field, variables, |position, cursor| {
                slot.numbers[position] =
                    number(cursor.token()?, || path(Some(field), &variables[position]))?;
                Ok(())
            })
        }
        Kind::Choice(choice) => {
            let token = cursor.token()?;
            let empty = matches!(token, Token::Null);
            let id = if empty {
                field.default_id()
            } else {
                choice.id(token)
            };
            slot.id = id.ok_or_else(|| choice.refuse(&field.name, token))?;
            slot.doubt = empty.then_some(Doubt::Empty);
            Ok(())
        }
    }
}

/// Visits each of a field's variables, all of which must be there.
fn read_variables<C: Cursor>(
    cursor: &mut C,
    field: &Field,
    variables: &Names,
    visit: impl FnMut(usize, &mut C) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let token = cursor.token()?;
    if !matches!(token, Token::Object) {
        let expected = format!("an object with keys such as {:?}", variables[0]);
        return Err(Problem::value(field.name.clone(), &expected, token).into());
    }
    let keys = Keys::read(cursor, variables, Some(field), visit)?;
    keys.absent()
        .next()
        .map_or(Ok(()), |position| Err(keys.missing(position).into()))
}

fn read_series<'a>(
    cursor: &mut impl Cursor,
    mut steps: impl Iterator<Item = &'a mut f32>,
    length: usize,
    path: impl Fn() -> String,
) -> Result<(), Fault> {
    let token = cursor.token()?;
    if !matches!(token, Token::List) {
        return Err(Problem::value(path(), &format!("a list of {length} numbers"), token).into());
    }
    let mut found = 0;
    cursor.items(|cursor| {
        let value = match cursor.token()? {
            Token::Null => f32::NAN,
            token => number(token, || format!("{}[{found}]", path()))?,
        };
        // A list that is too long is read to its end, so that the refusal can give its length.
        if let Some(step) = steps.next() {
            *step = value;
        }
        found += 1;
        Ok(())
    })?;
    if found != length {
        return Err(Problem::Length {
            field: path(),
            expected: length,
            found,
        }
        .into());
    }
    Ok(())
}

#[inline(always)]
fn number(token: Token, path: impl FnOnce() -> String) -> Result<f32, Fault> {
    narrow(token.number()).map_err(|expected| Problem::value(path(), expected, token).into())
}

fn path(parent: Option<&Field>, key: &str) -> String {
    parent.map_or_else(|| key.to_owned(), |parent| format!("{}.{key}", parent.name))
}

/// Which keys an object turned out to have.
struct Keys<'a> {
    names: &'a Names,
    parent: Option<&'a Field>,
    seen: Vec<bool>,
    unknown: Vec<String>,
}

impl<'a> Keys<'a> {
    /// Visits the entries that `names` lists, refusing any that comes twice.
    fn read<C: Cursor>(
        cursor: &mut C,
        names: &'a Names,
        parent: Option<&'a Field>,
        mut visit: impl FnMut(usize, &mut C) -> Result<(), Fault>,
    ) -> Result<Self, Fault> {
        let (mut seen, mut unknown, mut guess) = (vec![false; names.len()], Vec::new(), 0);
        let find = |key: &str| {
            let position = names.position(key, guess);
            match position {
                Some(position) => guess = position + 1,
                None => unknown.push(key.to_owned()),
            }
            position
        };
        cursor.entries(find, |position, cursor| {
            if std::mem::replace(&mut seen[position], true) {
                return Err(Problem::Duplicate {
                    field: path(parent, &names[position]),
                }
                .into());
            }
            visit(position, cursor)
        })?;
        Ok(Self {
            names,
            parent,
            seen,
            unknown,
        })
    }

    fn absent(&self) -> impl Iterator<Item = usize> {
        (0..self.seen.len()).filter(|&position| !self.seen[position])
    }

    fn missing(&self, position: usize) -> Problem {
        let name = &self.names[position];
        Problem::Missing {
            field: path(self.parent, name),
            near_miss: near_miss(name, &self.unknown).cloned(),
        }
    }
}

//! A checked list of fields, and the calls that turn records into tensors.

use std::{borrow::Borrow, collections::HashSet, hash::Hash, io::Read};

use crate::{
    Encoded, Error, Field, Format, Value,
    cursor::Fault,
    field::{Choice, Kind, Scaling},
    format::utf8,
    json,
    names::{Names, fold},
    record,
    rows::Rows,
    table,
};

/// What a model takes: its fields, each of which fills one tensor.
#[derive(Debug, Clone)]
pub struct Schema {
    pub(crate) fields: Vec<Field>,
    pub(crate) names: Names,
    pub(crate) max_output_bytes: usize,
}

impl Schema {
    /// Checks `fields`. The tensors come out in their order.
    ///
    /// # Errors
    /// [`Error::Schema`] if a field is empty, has a default or a normalisation that does not suit
    /// it, or repeats a name. Names count as equal where a table's header cannot tell them apart.
    pub fn new(fields: impl IntoIterator<Item = Field>) -> Result<Self, Error> {
        let fields = Vec::from_iter(fields);
        let mut taken = TakenNames::default();
        for field in &fields {
            let checked = check(field).and_then(|()| taken.add(field));
            checked.map_err(|reason| Error::Schema {
                field: field.name.clone(),
                reason,
            })?;
        }
        Ok(Self {
            names: Names::new(fields.iter().map(|field| &field.name)),
            fields,
            max_output_bytes: usize::try_from(4_u64 << 30).unwrap_or(usize::MAX),
        })
    }

    /// Limits the size of the tensors of one call. The default is 4 GiB.
    #[must_use]
    pub fn with_max_output_bytes(mut self, bytes: usize) -> Self {
        self.max_output_bytes = bytes;
        self
    }

    /// The names of the tensors, in order.
    pub fn tensor_names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.tensor.as_str())
    }

    /// Reads every record of a file or a stream, holding little of it at a time.
    ///
    /// The text is UTF-8, or UTF-16 with a byte-order mark. `input` needs no buffering.
    ///
    /// # Errors
    /// The first thing that cannot be read refuses the whole input, as does having no records.
    pub fn read(&self, input: impl Read, format: Format) -> Result<Encoded, Error> {
        let mut rows = Rows::new(self)?;
        match format {
            Format::Json => json::read(&mut utf8(input), &mut rows)?,
            Format::Table => table::read(&mut utf8(input), &mut rows)?,
        }
        rows.finish()
    }

    /// Encodes records that are already in memory, each an object or JSON text that holds one.
    ///
    /// # Errors
    /// The first record that does not fit the schema refuses them all, as does having none.
    pub fn encode(
        &self,
        records: impl IntoIterator<Item: Borrow<Value>>,
    ) -> Result<Encoded, Error> {
        let mut rows = Rows::new(self)?;
        for value in records {
            let place = rows.place(None);
            match record::read(&mut value.borrow(), self, &mut rows.next) {
                Ok(()) => rows.push(place)?,
                Err(Fault::Refused(problem)) => return Err(problem.at(place)),
                Err(Fault::Syntax(_)) => unreachable!("typed values are not parsed"),
            }
        }
        rows.finish()
    }
}

fn check(field: &Field) -> Result<(), String> {
    match &field.kind {
        Kind::Choice(Choice::Labels(labels)) if labels.is_empty() => {
            return Err("has no labels".into());
        }
        Kind::Choice(Choice::Labels(labels)) => {
            let mut seen = HashSet::new();
            labels
                .iter()
                .try_for_each(|(label, _)| claim(&mut seen, label, label))?;
        }
        Kind::Choice(Choice::Integers(allowed)) if allowed.is_empty() => {
            return Err("allows no integer".into());
        }
        Kind::Choice(Choice::Integers(allowed)) => {
            // Numbers are read as `f64`, in which larger neighbours are equal.
            if let Some(large) = allowed.iter().find(|n| n.unsigned_abs() >= 1 << 53) {
                return Err(format!("{large} is too large to be read exactly"));
            }
        }
        Kind::Series { length: 0, .. } => return Err("has a length of 0".into()),
        _ if field.variables().is_empty() => return Err("has no variables".into()),
        _ => {}
    }
    if field.default.is_some() && field.default_id().is_none() {
        return Err("its default is not an allowed label or integer".into());
    }
    field
        .scaling
        .as_ref()
        .map_or(Ok(()), |scaling| check_scaling(scaling, field.variables()))
}

fn check_scaling(Scaling { mean, std }: &Scaling, variables: &[String]) -> Result<(), String> {
    if variables.is_empty() {
        return Err("only a series or scalars can be normalised".into());
    }
    if mean.len() != variables.len() || std.len() != variables.len() {
        return Err(format!(
            "has {} variables, but {} values for the mean and {} for the std",
            variables.len(),
            mean.len(),
            std.len()
        ));
    }
    for ((name, mean), std) in variables.iter().zip(mean).zip(std) {
        if !(mean.is_finite() && std.is_finite() && *std > 0.0) {
            return Err(format!(
                "{name} needs a finite mean and a std above 0, got {mean} and {std}"
            ));
        }
    }
    Ok(())
}

/// The names that the fields so far have used.
#[derive(Default)]
struct TakenNames<'a> {
    keys: HashSet<&'a str>,
    tensors: HashSet<&'a str>,
    columns: HashSet<String>,
    numbered_columns: HashSet<String>,
}

impl<'a> TakenNames<'a> {
    fn add(&mut self, field: &'a Field) -> Result<(), String> {
        claim(&mut self.keys, &field.name, &field.name)?;
        claim(&mut self.tensors, &field.tensor, &field.tensor)?;
        let taken = match field.kind {
            Kind::Series { .. } => &mut self.numbered_columns,
            _ => &mut self.columns,
        };
        field
            .column_stems()
            .iter()
            .try_for_each(|name| claim(taken, fold(name), name))
    }
}

fn claim<K: Eq + Hash>(taken: &mut HashSet<K>, key: K, name: &str) -> Result<(), String> {
    if taken.insert(key) {
        Ok(())
    } else {
        Err(format!("the name {name:?} is used twice"))
    }
}

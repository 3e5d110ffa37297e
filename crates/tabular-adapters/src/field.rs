//! The four kinds of field, and the values that each allows.

use crate::{
    Problem, Value,
    cursor::Token,
    names::{Names, near_miss},
};

/// One key of a record, and the tensor that it fills.
///
/// A field is checked when it goes into [`Schema::new`](crate::Schema::new).
#[derive(Debug, Clone)]
pub struct Field {
    pub(crate) name: String,
    pub(crate) tensor: String,
    pub(crate) kind: Kind,
    pub(crate) default: Option<Value>,
    pub(crate) scaling: Option<Scaling>,
}

#[derive(Debug, Clone)]
pub(crate) enum Kind {
    Series { variables: Names, length: usize },
    Scalars { variables: Names },
    Choice(Choice),
}

/// The values of a field that becomes one integer.
#[derive(Debug, Clone)]
pub(crate) enum Choice {
    /// Each label in lower case, with its id.
    Labels(Vec<(String, i64)>),
    Integers(Vec<i64>),
}

/// A mean and a standard deviation for each variable.
#[derive(Debug, Clone)]
pub(crate) struct Scaling {
    pub mean: Vec<f32>,
    pub std: Vec<f32>,
}

impl Field {
    /// An object with a list of `length` numbers for each variable; a `null` in a list is NaN.
    ///
    /// The tensor is `f32` `[records, length, variables]`.
    pub fn series(
        name: &str,
        variables: impl IntoIterator<Item: Into<String>>,
        length: usize,
    ) -> Self {
        let variables = Names::new(variables);
        Self::new(name, Kind::Series { variables, length })
    }

    /// An object with one number for each variable.
    ///
    /// The tensor is `f32` `[records, variables]`.
    pub fn scalars(name: &str, variables: impl IntoIterator<Item: Into<String>>) -> Self {
        let variables = Names::new(variables);
        Self::new(name, Kind::Scalars { variables })
    }

    /// One of `labels`, trimmed and in any letter case. Labels that share an id are aliases.
    ///
    /// The tensor is `i64` `[records]` and holds the ids.
    pub fn category(name: &str, labels: impl IntoIterator<Item = (impl AsRef<str>, i64)>) -> Self {
        let labels = labels
            .into_iter()
            .map(|(label, id)| (plain(label.as_ref()), id));
        Self::new(name, Kind::Choice(Choice::Labels(labels.collect())))
    }

    /// One of the `allowed` integers, which may be written as `28`, `28.0` or `"28"`. Their
    /// magnitude must be below 2^53.
    ///
    /// The tensor is `i64` `[records]` and holds the integers themselves.
    pub fn integer(name: &str, allowed: impl IntoIterator<Item = i64>) -> Self {
        Self::new(
            name,
            Kind::Choice(Choice::Integers(Vec::from_iter(allowed))),
        )
    }

    /// Names the tensor, which otherwise has the field's name.
    #[must_use]
    pub fn with_tensor_name(mut self, name: &str) -> Self {
        name.clone_into(&mut self.tensor);
        self
    }

    /// Makes a category or an integer optional: a record without it is read as giving `value`.
    #[must_use]
    pub fn with_default(mut self, value: impl Into<Value>) -> Self {
        self.default = Some(value.into());
        self
    }

    /// Normalises a series or scalars by variable: NaN becomes the mean, then
    /// `(x - mean) / std` in `f32`.
    #[must_use]
    pub fn with_normalization(
        mut self,
        mean: impl Into<Vec<f32>>,
        std: impl Into<Vec<f32>>,
    ) -> Self {
        self.scaling = Some(Scaling {
            mean: mean.into(),
            std: std.into(),
        });
        self
    }

    fn new(name: &str, kind: Kind) -> Self {
        Self {
            name: name.to_owned(),
            tensor: name.to_owned(),
            kind,
            default: None,
            scaling: None,
        }
    }

    /// The variables of a series or of scalars; a choice has none.
    pub(crate) fn variables(&self) -> &[String] {
        match &self.kind {
            Kind::Series { variables, .. } | Kind::Scalars { variables } => variables,
            Kind::Choice(_) => &[],
        }
    }

    /// The names that a table's columns have for this field, less any step number.
    pub(crate) fn column_stems(&self) -> &[String] {
        match self.kind {
            Kind::Choice(_) => std::slice::from_ref(&self.name),
            _ => self.variables(),
        }
    }

    /// How many values one record adds to the tensor, saturating.
    pub(crate) fn width(&self) -> usize {
        match &self.kind {
            Kind::Series { variables, length } => variables.len().saturating_mul(*length),
            Kind::Scalars { variables } => variables.len(),
            Kind::Choice(_) => 1,
        }
    }

    /// The integer for a record that leaves this field out, if it may.
    pub(crate) fn default_id(&self) -> Option<i64> {
        match (&self.kind, &self.default) {
            (Kind::Choice(choice), Some(value)) => choice.id(value.into()),
            _ => None,
        }
    }
}

impl Choice {
    /// The integer that `token` stands for, if it is allowed.
    pub fn id(&self, token: Token) -> Option<i64> {
        match (self, token) {
            (Self::Labels(labels), Token::Text(text)) => {
                let text = plain(text);
                labels
                    .iter()
                    .find(|(label, _)| *label == text)
                    .map(|&(_, id)| id)
            }
            (Self::Labels(_), _) => None,
            (Self::Integers(allowed), _) => {
                let number = token.number()?;
                allowed
                    .iter()
                    .copied()
                    .find(|&integer| integer as f64 == number)
            }
        }
    }

    /// Why `token` has no id.
    pub fn refuse(&self, field: &str, token: Token) -> Problem {
        let allowed: Vec<String> = match self {
            Self::Labels(labels) => labels.iter().map(|(label, _)| label.clone()).collect(),
            Self::Integers(allowed) => allowed.iter().map(i64::to_string).collect(),
        };
        Problem::Value {
            field: field.to_owned(),
            expected: format!("one of {}", allowed.join(", ")),
            found: token.to_string(),
            near_miss: match (self, token) {
                (Self::Labels(_), Token::Text(text)) => near_miss(text, &allowed).cloned(),
                _ => None,
            },
        }
    }
}

impl Scaling {
    /// Normalises one record's values, in which the variable changes fastest.
    pub fn apply(&self, values: &mut [f32]) {
        for step in values.chunks_exact_mut(self.mean.len()) {
            for ((value, &mean), &std) in step.iter_mut().zip(&self.mean).zip(&self.std) {
                let known = if value.is_nan() { mean } else { *value };
                *value = (known - mean) / std;
            }
        }
    }
}

/// Narrows a number for a tensor, or says what was expected instead.
#[inline]
pub(crate) fn narrow(number: Option<f64>) -> Result<f32, &'static str> {
    match number.ok_or("a number")? as f32 {
        narrow if narrow.is_finite() => Ok(narrow),
        // One bit pattern for every NaN, so that equal records give equal bytes.
        narrow if narrow.is_nan() => Ok(f32::NAN),
        _ => Err("a finite number within the range of f32"),
    }
}

fn plain(label: &str) -> String {
    label.trim().to_lowercase()
}

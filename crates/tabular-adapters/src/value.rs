//! Records built in memory, with no JSON in between.

/// A record, or a part of one, for [`Schema::encode`](crate::Schema::encode).
///
/// It has the shapes of JSON and follows the same rules, but its numbers may be NaN.
///
/// ```
/// use tabular_adapters::Value;
///
/// let record = Value::object([
///     ("crop", "maize".into()),
///     ("weather", Value::object([("rain", [0.5, f64::NAN, 2.0])])),
/// ]);
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// No value: a gap in a series, or the default of an optional field.
    Null,
    /// A boolean. No field takes one; it is here to be refused by name, not read as 0 or 1.
    Bool(bool),
    /// A number.
    Number(f64),
    /// A label, a number written as text, or a whole record as JSON.
    Text(String),
    /// The values of a series.
    List(Vec<Value>),
    /// Named values, in any order.
    Object(Vec<(String, Value)>),
}

impl Value {
    /// An object with these keys and values.
    pub fn object(entries: impl IntoIterator<Item = (impl Into<String>, impl Into<Self>)>) -> Self {
        let entries = entries.into_iter();
        Self::Object(
            entries
                .map(|(key, value)| (key.into(), value.into()))
                .collect(),
        )
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from!(bool => Bool, f32 => Number, f64 => Number, i32 => Number, u32 => Number);
value_from!(&str => Text, String => Text);

impl From<i64> for Value {
    fn from(value: i64) -> Self {
        Self::Number(value as f64)
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Self>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self::List(values.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Self>> From<Vec<T>> for Value {
    fn from(values: Vec<T>) -> Self {
        Self::from_iter(values)
    }
}

impl<T: Into<Self>, const N: usize> From<[T; N]> for Value {
    fn from(values: [T; N]) -> Self {
        Self::from_iter(values)
    }
}

impl<T: Into<Self> + Clone> From<&[T]> for Value {
    fn from(values: &[T]) -> Self {
        values.iter().cloned().collect()
    }
}

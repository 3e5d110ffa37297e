//! The values that requests are read from: JSON's, or those of a binding's language.

use serde_json::Value;

use crate::{ImageError, ImageSource};

/// A value that is converted only as far as the reader asks, so an unused column may hold anything.
pub trait Input: Sized {
    /// Whether it is the language's `null`.
    fn is_null(&self) -> bool;

    /// Its outermost level.
    fn open(self) -> Result<Node<Self>, Fault>;

    /// All of it, for the template.
    fn into_json(self) -> Result<Value, Fault>;

    /// A [`Node::Other`] that stands where an image does. `None` if the language has no images.
    fn to_image(&self) -> Option<Result<ImageSource, ImageError>>;
}

/// The outermost level of an [`Input`].
pub enum Node<V> {
    /// A string.
    Text(String),
    /// A list.
    List(Vec<V>),
    /// An object, in the order of its keys.
    Object(Vec<(String, V)>),
    /// A number, a flag, `null`, or something that JSON does not have.
    Other(V),
}

/// Why a value cannot be converted.
#[derive(Debug)]
pub struct Fault {
    /// The place inside the value, such as `[0].name`.
    pub at: String,
    /// What is wrong there.
    pub problem: String,
}

impl Fault {
    /// A fault of the value itself.
    pub fn new(problem: impl Into<String>) -> Self {
        Self {
            at: String::new(),
            problem: problem.into(),
        }
    }

    /// A string that holds this UTF-16 unit without its partner.
    pub fn lone_surrogate(unit: u32) -> Self {
        Self::new(format!(
            "cannot be read: it holds half of a character (the lone surrogate \\u{unit:04x}), \
             as when a text is cut inside an emoji"
        ))
    }

    /// The same fault, seen from the value that holds this one at `step`.
    pub fn inside(self, step: String) -> Self {
        let at = step + &self.at;
        Self { at, ..self }
    }
}

impl<V: Input> Node<V> {
    /// Whether it is `""` or `[]`, as a table writes a cell that has no value.
    pub(super) fn is_empty(&self) -> bool {
        match self {
            Self::Text(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Object(_) | Self::Other(_) => false,
        }
    }

    pub(super) fn into_json(self) -> Result<Value, Fault> {
        let item = |(index, item): (usize, V)| {
            let json = item.into_json();
            json.map_err(|fault| fault.inside(format!("[{index}]")))
        };
        let entry = |(key, value): (String, V)| match value.into_json() {
            Ok(json) => Ok((key, json)),
            Err(fault) => Err(fault.inside(format!(".{key}"))),
        };
        match self {
            Self::Text(text) => Ok(text.into()),
            Self::List(items) => items.into_iter().enumerate().map(item).collect(),
            Self::Object(entries) => entries.into_iter().map(entry).collect(),
            Self::Other(value) => value.into_json(),
        }
    }
}

impl Input for Value {
    fn is_null(&self) -> bool {
        self.is_null()
    }

    fn open(self) -> Result<Node<Self>, Fault> {
        Ok(match self {
            Self::String(text) => Node::Text(text),
            Self::Array(items) => Node::List(items),
            Self::Object(fields) => Node::Object(fields.into_iter().collect()),
            other => Node::Other(other),
        })
    }

    fn into_json(self) -> Result<Value, Fault> {
        Ok(self)
    }

    fn to_image(&self) -> Option<Result<ImageSource, ImageError>> {
        None
    }
}

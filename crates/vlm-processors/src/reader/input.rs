//! The values that requests are read from: JSON's, or those of a binding's language.

use serde_json::{Value, json};
use text_encoder::beyond_json;

use crate::{ImageError, ImageSource};

/// It is made of Unicode noncharacters.
const UNREADABLE: &str = "\u{fdee}unreadable\u{fdef}";

/// A value that is converted only as far as the reader asks, so an unused column may hold anything.
pub trait Input: Sized {
    /// Whether it is the language's `null`.
    fn is_null(&self) -> bool;

    /// Whether it is NaN, with which pandas fills an empty cell of a row.
    fn is_nan(&self) -> bool;

    /// Its outermost level.
    fn open(self) -> Result<Node<Self>, Fault>;

    /// All of it, for the template.
    fn into_json(self) -> Result<Value, Fault>;

    /// A [`Node::Other`] that stands where an image does. `None` if the language has no images.
    fn to_image(&self) -> Option<Result<ImageSource, ImageError>>;

    /// Whether a string that stands where an image or a video does is the bytes of its file, as it
    /// can be in a language that has one type for both.
    fn is_file(_text: &str) -> bool {
        false
    }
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

/// How far a binding has gone into a value that it converts.
#[derive(Clone, Copy, Default)]
pub struct Depth(usize);

impl Depth {
    /// As deep as `serde_json` reads. It also ends a list that holds itself.
    const MAX: usize = 128;

    /// One level further in.
    pub fn deeper(self) -> Result<Self, Fault> {
        match self.0 < Self::MAX {
            true => Ok(Self(self.0 + 1)),
            false => Err(Fault::new(format!(
                "is nested more than {} deep",
                Self::MAX
            ))),
        }
    }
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

    /// A value that has this fault once it is read.
    pub fn into_value(self) -> Value {
        json!({UNREADABLE: [self.at, self.problem]})
    }

    /// The fault of such a value.
    pub fn of_value(value: &Value) -> Option<Self> {
        let (_, fault) = value
            .as_object()?
            .iter()
            .next()
            .filter(|it| it.0 == UNREADABLE)?;
        let (at, problem) = serde::Deserialize::deserialize(fault).ok()?;
        Some(Self { at, problem })
    }

    /// The first fault that `find` has with a value, or with one that it holds.
    pub fn within(value: &Value, find: &impl Fn(&Value) -> Option<Self>) -> Option<Self> {
        find(value).or_else(|| match value {
            Value::Array(items) => (items.iter().enumerate())
                .find_map(|(at, item)| Some(Self::within(item, find)?.inside(format!("[{at}]")))),
            Value::Object(fields) => (fields.iter())
                .find_map(|(key, it)| Some(Self::within(it, find)?.inside(format!(".{key}")))),
            _ => None,
        })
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
        self.into_json_with(V::into_json, V::into_json)
    }
}

impl<V> Node<V> {
    /// All of it. `inner` converts what a list or an object holds, and `other` a [`Node::Other`].
    pub fn into_json_with(
        self,
        inner: impl Fn(V) -> Result<Value, Fault>,
        other: impl FnOnce(V) -> Result<Value, Fault>,
    ) -> Result<Value, Fault> {
        let item = |(index, item): (usize, V)| {
            inner(item).map_err(|fault| fault.inside(format!("[{index}]")))
        };
        let entry = |(key, value): (String, V)| match inner(value) {
            Ok(json) => Ok((key, json)),
            Err(fault) => Err(fault.inside(format!(".{key}"))),
        };
        match self {
            Self::Text(text) => Ok(text.into()),
            Self::List(items) => items.into_iter().enumerate().map(item).collect(),
            Self::Object(entries) => entries.into_iter().map(entry).collect(),
            Self::Other(value) => other(value),
        }
    }
}

impl Input for Value {
    fn is_null(&self) -> bool {
        self.is_null()
    }

    fn is_nan(&self) -> bool {
        beyond_json::non_finite(self).is_some_and(f64::is_nan)
    }

    fn open(self) -> Result<Node<Self>, Fault> {
        if let Some(fault) = Fault::of_value(&self) {
            return Err(fault);
        }
        Ok(match self {
            _ if beyond_json::non_finite(&self).is_some() => Node::Other(self),
            Self::String(text) => Node::Text(text),
            Self::Array(items) => Node::List(items),
            Self::Object(fields) => Node::Object(fields.into_iter().collect()),
            other => Node::Other(other),
        })
    }

    fn into_json(self) -> Result<Value, Fault> {
        Fault::within(&self, &Fault::of_value).map_or(Ok(self), Err)
    }

    fn to_image(&self) -> Option<Result<ImageSource, ImageError>> {
        None
    }
}

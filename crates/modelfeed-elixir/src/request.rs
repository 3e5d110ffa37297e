//! Elixir's terms as what the one reader reads.

use modelfeed::{
    Options, Request,
    vision::{
        ImageError, ImageSource,
        bindings::{self, Fault, Input, Node, Roles},
    },
};
use rustler::{Binary, NifResult, Term};
use serde_json::Value as Json;

use crate::{
    argument::{items, must_be},
    error::of_vision,
    tensor, value,
};

/// One request, a list of them, or the JSON text of either.
pub(crate) fn requests(given: Term, options: &Options) -> NifResult<Vec<Request>> {
    if let Ok(json) = given.decode::<Binary>() {
        return Request::from_json(json.as_slice()).map_err(of_vision);
    }
    let rows = match items(given).map(Vec::from_iter) {
        Some(rows) if !value::is_keyed(&rows) => rows,
        None if !given.is_map() => {
            return Err(must_be("requests", "a map, a list of maps or JSON text"));
        }
        _ => vec![given],
    };
    let read = |(index, &term)| {
        let request = bindings::read(Value { term, options }, Roles::OfDatasets);
        request.map_err(|error| of_vision(error.in_batch(index, rows.len())))
    };
    rows.iter().enumerate().map(read).collect()
}

struct Value<'a, 'env> {
    term: Term<'env>,
    options: &'a Options,
}

impl Input for Value<'_, '_> {
    fn is_null(&self) -> bool {
        value::is_null(self.term)
    }

    fn is_nan(&self) -> bool {
        false
    }

    fn open(self) -> Result<Node<Self>, Fault> {
        let inner = |term| Self { term, ..self };
        Ok(match value::open(self.term)? {
            Node::Text(text) => Node::Text(text),
            Node::List(items) => Node::List(items.into_iter().map(inner).collect()),
            Node::Object(entries) => {
                let entries = entries.into_iter().map(|(key, term)| (key, inner(term)));
                Node::Object(entries.collect())
            }
            Node::Other(term) => Node::Other(inner(term)),
        })
    }

    fn into_json(self) -> Result<Json, Fault> {
        value::to_json(self.term)
    }

    fn to_image(&self) -> Option<Result<ImageSource, ImageError>> {
        match self.term.decode::<Binary>() {
            Ok(file) => Some(Ok(file.as_slice().into())),
            // Only a struct is a map that has not been opened.
            Err(_) => (self.term.is_map()).then(|| tensor::to_image(self.term, self.options)),
        }
    }

    /// A dark BMP or TIFF can be valid UTF-8. Every header that can be has a zero byte, which no
    /// path, URL or base64 has.
    fn is_file(text: &str) -> bool {
        text.contains('\0')
    }
}

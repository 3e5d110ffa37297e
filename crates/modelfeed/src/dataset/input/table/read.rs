//! Such a record as what the one reader reads.

use serde_json::Value;

use super::BYTES;
use crate::{
    Request,
    vision::{
        Error, ImageError, ImageSource,
        bindings::{self, Fault, Input, Node, Roles},
    },
};

pub(in crate::dataset) fn request(record: &[u8]) -> Result<Request, Error> {
    let (json, binary) = record.split_at(memchr::memchr(0, record).unwrap_or(record.len()));
    let row = Cell {
        json: bindings::parse_json(json)?,
        binary: binary.get(1..).unwrap_or_default(),
    };
    bindings::read(row, Roles::OfDatasets)
}

struct Cell<'a> {
    json: Value,
    binary: &'a [u8],
}

impl Input for Cell<'_> {
    fn is_null(&self) -> bool {
        self.json.is_null()
    }

    fn is_nan(&self) -> bool {
        self.json.is_nan()
    }

    fn open(self) -> Result<Node<Self>, Fault> {
        if is_binary(&self.json) {
            return Ok(Node::Other(self));
        }
        let binary = self.binary;
        let cell = |json| Self { json, binary };
        Ok(match self.json.open()? {
            Node::Text(text) => Node::Text(text),
            Node::List(items) => Node::List(items.into_iter().map(cell).collect()),
            Node::Object(entries) => {
                Node::Object(entries.into_iter().map(|it| (it.0, cell(it.1))).collect())
            }
            Node::Other(json) => Node::Other(cell(json)),
        })
    }

    fn into_json(self) -> Result<Value, Fault> {
        let problem = "is binary, which only an image or a video can be";
        let binary = Fault::within(&self.json, &|it| is_binary(it).then(|| Fault::new(problem)));
        binary.map_or_else(|| self.json.into_json(), Err)
    }

    fn to_image(&self) -> Option<Result<ImageSource, ImageError>> {
        let (start, end) = serde::Deserialize::deserialize(self.json.get(BYTES)?).ok()?;
        Some(Ok(self.binary.get(start..end)?.into()))
    }
}

fn is_binary(json: &Value) -> bool {
    json.get(BYTES).is_some()
}

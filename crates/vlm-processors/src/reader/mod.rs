//! The one reader: a request or a dataset's row, in any dialect and from any door, as a [`Request`].

mod columns;
mod forms;
mod image;
mod images;
mod input;
mod json;
mod markers;
mod object;
mod parts;
mod tools;
mod turns;
mod video;
mod videos;

use serde_json::Value;

pub use self::{
    columns::is_row,
    images::Images,
    input::{Depth, Fault, Input, Node},
    json::parse_json,
    turns::Roles,
    videos::Videos,
};
use crate::{
    Request,
    error::{Error, Result},
};

impl Request {
    /// Reads one request, or an array of them, from text or its UTF-8 bytes.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Vec<Self>> {
        let bytes = json.as_ref();
        let value = parse_json(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))?;
        // An owned text makes room for the images that are decoded out of it.
        drop(json);
        match value {
            Value::Array(rows) => {
                let count = rows.len();
                let read = |(index, row)| {
                    Self::from_value(row).map_err(|error: Error| error.in_batch(index, count))
                };
                rows.into_iter().enumerate().map(read).collect()
            }
            one => Ok(vec![Self::from_value(one)?]),
        }
    }

    /// Reads one request in the form of transformers, OpenAI or Anthropic, or one row of a dataset
    /// in the form of LLaVA, ShareGPT, TRL, Alpaca or ms-swift. Keys that do not concern the prompt, such as `model` and `id`,
    /// are passed over.
    pub fn from_value(value: Value) -> Result<Self> {
        read(value, Roles::OfDatasets)
    }
}

/// Reads a request out of the values of any language.
pub fn read(row: impl Input, roles: Roles) -> Result<Request> {
    columns::request(row, roles)
}

#![doc = include_str!("../README.md")]

// What a model takes.
mod field;
mod schema;
mod yield_model;

// The ways in. Typed values and JSON share `record`; all three fill `rows`.
mod cursor;
mod format;
mod json;
mod record;
mod table;
mod value;

// What comes out.
mod error;
mod notice;
mod rows;

mod names;

pub use encoding_core;
pub use error::{Error, Place, Problem};
pub use field::Field;
pub use format::Format;
pub use notice::Notice;
pub use rows::Encoded;
pub use schema::Schema;
pub use value::Value;
pub use yield_model::YieldModel;

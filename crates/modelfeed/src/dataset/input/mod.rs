//! From the bytes of files to requests.

mod files;
mod lines;
mod open;
mod record;
mod records;
mod split;
#[cfg(feature = "parquet")]
pub(super) mod table;

use serde_json::Value;

pub use self::{
    files::Input,
    lines::{request_from_text, split_rows},
    record::Origin,
};
pub(super) use self::{
    files::InputFile,
    record::{Format, Record},
    records::Records,
};
use super::RowError;
use crate::Request;

/// The request for one row of a dataset: [`Request::from_value`], with a [`RowError`].
///
/// In a row with `conversations`, `image` or `images`, each `<image>` in the text marks the place
/// of the next image, and takes the newline that sets it off with it. Without markers the
/// images open the first user message. In any other row `<image>` stays text.
///
/// ```
/// use modelfeed::{Part, dataset::request_from_row};
///
/// let request = request_from_row(serde_json::json!({
///     "image": "cat.jpg",
///     "conversations": [
///         {"from": "human", "value": "<image>\nWhat is this?"},
///         {"from": "gpt", "value": "A cat."},
///     ],
/// }))?;
/// let question = &request.messages[0];
/// assert_eq!(question.role, "user");
/// assert!(matches!(&question.content[..], [Part::Image(_), Part::Text(text)] if text == "What is this?"));
/// # Ok::<(), modelfeed::dataset::RowError>(())
/// ```
pub fn request_from_row(row: Value) -> Result<Request, RowError> {
    Request::from_value(row).map_err(RowError::of_reading)
}

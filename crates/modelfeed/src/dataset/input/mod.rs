//! From the bytes of a file to requests.

mod record;
mod split;

use serde_json::Value;

pub use self::record::Origin;
pub(super) use self::{record::Record, split::Records};
use super::RowError;
use crate::Request;

/// The request for one row of a dataset: [`Request::from_value`], with a [`RowError`].
///
/// In a row with `conversations`, `image` or `images`, each `<image>` in the text marks the place
/// of the next picture, and takes the newline that sets it off with it. Without markers the
/// pictures open the first user message. In any other row `<image>` stays text.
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

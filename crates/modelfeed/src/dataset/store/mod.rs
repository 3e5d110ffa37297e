//! The stored format.
//!
//! ```text
//! index.json                 written last; until then it is called unfinished.json
//! refused.jsonl              the rows that were skipped
//! shard-00000.safetensors    for each NAME, with the rows' values end to end:
//! shard-00001.safetensors        NAME          [values]
//! ...                            NAME.index    [rows, 1 + rank]: start or -1, then the shape
//! ```
//!
//! A shard's header thus has the same few entries however many rows there are, and any row is
//! found with a few small reads. Names that start with `_` are ours, not the model's.

mod folder;
mod header;
mod history;
mod index;
mod reader;
mod shard;
mod shard_writer;
mod writer;

pub use self::reader::Dataset;
pub(super) use self::{history::Past, writer::Writer};
use super::{Origin, provenance::Fingerprint};

const INDEX: &str = "index.json";
const UNFINISHED: &str = "unfinished.json";
const REFUSED: &str = "refused.jsonl";

const INDEX_SUFFIX: &str = ".index";
/// The start in `NAME.index` of a row that has no such tensor.
const ABSENT: i64 = -1;
/// A row's number and line in the input.
const ORIGIN: &str = "_origin";
/// The fingerprints of a row's text and then of its pictures.
const FINGERPRINTS: &str = "_fingerprints";

fn shard_name(number: usize) -> String {
    format!("shard-{number:05}.safetensors")
}

fn is_shard_name(name: &str) -> bool {
    let number = name.trim_matches(|c: char| !c.is_ascii_digit());
    number
        .parse()
        .is_ok_and(|number| name == shard_name(number))
}

/// What a stored row was made from.
pub(super) struct Stamp {
    pub origin: Origin,
    pub text: Fingerprint,
    pub pictures: Vec<Fingerprint>,
}

//! The stored format.
//!
//! ```text
//! index.json                 the shards and their checksums; unfinished.json until the end
//! refused.jsonl              the rows that were skipped
//! shard-00000.safetensors    for each NAME, with the rows' values end to end:
//! shard-00001.safetensors        NAME          [values]
//! ...                            NAME.index    [rows, 1 + rank]: start or -1, then the shape
//! ```
//!
//! A shard's header thus has the same few entries however many rows there are, and any row is
//! found with a few small reads. Names that start with `_` are ours, not the model's.

mod checksum;
mod column;
mod folder;
mod history;
mod index;
mod reader;
mod repair;
mod shard;
mod shard_writer;
mod spool;
#[cfg(test)]
mod tests;
mod writer;

use std::{io, iter, path::Path};

use encoding_core::{Batch, ndarray::Array1};

pub use self::reader::Dataset;
pub(super) use self::{history::Past, writer::Writer};
use super::{Origin, provenance::Fingerprint};
use crate::Plan;

const INDEX: &str = "index.json";
const UNFINISHED: &str = "unfinished.json";
const REFUSED: &str = "refused.jsonl";

const INDEX_SUFFIX: &str = ".index";
/// The start in `NAME.index` of a row that has no such tensor.
const ABSENT: i64 = -1;
/// A row's number and line in the input.
const ORIGIN: &str = "_origin";
/// The number of its file, from 0. Only the rows of later files than the first have it.
const FILE: &str = "_file";
/// The fingerprints of a row's text and then of its images.
const FINGERPRINTS: &str = "_fingerprints";

/// Whether the format leaves a name free for a model's tensor.
fn is_for_the_model(name: &str) -> bool {
    !name.starts_with('_') && !name.ends_with(INDEX_SUFFIX)
}

/// Whether an encoder has written to this folder.
pub(super) fn is_in(folder: &Path) -> bool {
    folder.join(UNFINISHED).exists() || folder.join(shard_name(0)).exists()
}

/// What the one row of a plan adds to a shard, if each of its items is a file.
pub(super) fn bytes_for(plan: &Plan) -> u64 {
    let numbers = |count: usize| (count * size_of::<i64>()) as u64;
    let entry = |rank: usize| numbers(1 + rank);
    let items = plan.images().count() + plan.videos().count();
    let stamp = numbers(2 + 1 + items) + 2 * entry(1);
    let tensors = (plan.outputs().iter()).map(|it| it.bytes() + entry(it.shape().len()));
    tensors.fold(stamp, u64::saturating_add)
}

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
    pub file: usize,
    pub origin: Origin,
    pub text: Fingerprint,
    pub pictures: Vec<Fingerprint>,
}

impl Stamp {
    /// The row as it is stored. A tensor that readers would pass over is refused.
    fn attach_to(self, mut row: Batch) -> io::Result<Batch> {
        if let Some((name, _)) = row.iter().find(|(name, _)| !is_for_the_model(name)) {
            let message = format!("the stored format reserves the tensor name {name:?}");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let origin = [self.origin.row as i64, self.origin.line as i64];
        let fingerprints = iter::once(self.text).chain(self.pictures);
        row.insert(ORIGIN, Array1::from_iter(origin));
        if self.file > 0 {
            row.insert(FILE, Array1::from_iter([self.file as i64]));
        }
        row.insert(FINGERPRINTS, Array1::from_iter(fingerprints));
        Ok(row)
    }
}

//! Byte-pair encoding, for lists of merges and for tiktoken's ranks alike.

mod cache;
mod dictionary;
mod file;
mod joints;
mod merge;
mod model;
mod pairs;
mod words;

pub(super) use self::{
    dictionary::Dictionary,
    joints::Joints,
    merge::{Merge, Merger, Pair},
    model::Bpe,
    words::{Rules, Words},
};

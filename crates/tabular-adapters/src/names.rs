//! Looking names up, exactly and as people misspell them.

use std::{collections::HashMap, ops::Deref};

/// Names in a fixed order that can be looked up.
#[derive(Debug, Clone)]
pub(crate) struct Names {
    list: Vec<String>,
    positions: HashMap<String, usize>,
}

impl Names {
    pub fn new(names: impl IntoIterator<Item: Into<String>>) -> Self {
        let list: Vec<String> = names.into_iter().map(Into::into).collect();
        let positions = list.iter().cloned().zip(0..).collect();
        Self { list, positions }
    }

    /// Finds `name`, trying `guess` first: keys mostly come in order, which spares the hash.
    pub fn position(&self, name: &str, guess: usize) -> Option<usize> {
        if self.list.get(guess).is_some_and(|known| known == name) {
            return Some(guess);
        }
        self.positions.get(name).copied()
    }
}

impl Deref for Names {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.list
    }
}

/// Whether `c` may stand between a variable and its step number in a column name.
pub(crate) fn is_separator(c: char) -> bool {
    c == '_' || c.is_whitespace()
}

/// Drops what varies between spellings of one column name: case, spaces, `_` and `-`.
pub(crate) fn fold(name: &str) -> String {
    name.replace(|c| is_separator(c) || c == '-', "")
        .to_lowercase()
}

/// The candidate that is a slip of the keyboard away from `name`, if any is.
pub(crate) fn near_miss<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a String>,
) -> Option<&'a String> {
    let name = fold(name);
    let slips = (name.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .map(|candidate| (fold(candidate), candidate))
        .filter(|(folded, _)| folded.len().abs_diff(name.len()) <= slips)
        .map(|(folded, candidate)| (strsim::osa_distance(&name, &folded), candidate))
        .filter(|&(distance, _)| distance <= slips)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

/// The candidate that may have been meant as `name`: a near miss, or `name` and more words.
pub(crate) fn look_alike<'a>(name: &str, candidates: &'a [String]) -> Option<&'a String> {
    let start = fold(name);
    near_miss(name, candidates).or_else(|| candidates.iter().find(|c| fold(c).starts_with(&start)))
}

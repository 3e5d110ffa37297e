//! Names from the user and from the server that become paths in the cache, and cannot leave it.

use std::path::{Component, Path};

/// An ETag or a commit, which names one file or folder.
#[derive(Clone, PartialEq)]
pub(super) struct Name(String);

impl Name {
    pub fn new(text: &str) -> Option<Self> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.+=".contains(c);
        (is_segment(text) && text.chars().all(is_plain)).then(|| Self(text.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A revision or a path in a repository: segments with slashes between them. The root has none.
#[derive(Default)]
pub(super) struct RepoPath(String);

impl RepoPath {
    pub fn new(text: &str) -> Option<Self> {
        text.split('/').all(is_segment).then(|| Self(text.into()))
    }

    pub fn of_folder(folder: &Path) -> Option<Self> {
        let mut parts = folder.components().filter(|&it| it != Component::CurDir);
        parts.try_fold(Self::default(), |path, part| {
            let segment = part.as_os_str().to_str().filter(|it| is_segment(it))?;
            Some(Self(path.join(segment)))
        })
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn join(&self, file: &str) -> String {
        match self.as_str() {
            "" => file.into(),
            folder => format!("{folder}/{file}"),
        }
    }

    /// Whether it is a full SHA-1 or SHA-256, whose meaning cannot change.
    pub fn is_commit(&self) -> bool {
        let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        matches!(self.0.len(), 40 | 64) && self.0.bytes().all(is_digit)
    }
}

/// Whether it names an entry of a folder on any system. Windows drops dots and spaces at the end.
pub(super) fn is_segment(text: &str) -> bool {
    !text.trim_end_matches(['.', ' ']).is_empty()
        && !text.contains(|c: char| c.is_control() || "/\\:".contains(c))
}

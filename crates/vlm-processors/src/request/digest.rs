//! The hash of a file's bytes, which is taken when it is first asked for.

use std::{
    io,
    path::Path,
    sync::{Arc, OnceLock},
};

use blake3::{Hash, Hasher};

use super::picture::open_regular;

/// Its clones share the work.
#[derive(Clone, Debug, Default)]
pub(super) struct Digest(Arc<OnceLock<Hash>>);

impl Digest {
    pub fn of_bytes(&self, bytes: &[u8]) -> Hash {
        *self.0.get_or_init(|| blake3::hash(bytes))
    }

    pub fn of_file(&self, path: &Path) -> io::Result<Hash> {
        if let Some(&known) = self.0.get() {
            return Ok(known);
        }
        let hash = Hasher::new().update_reader(open_regular(path)?)?.finalize();
        Ok(*self.0.get_or_init(|| hash))
    }

    /// Whether it has been taken, and of other bytes than these.
    pub fn disagrees_with(&self, bytes: &[u8]) -> bool {
        self.0.get().is_some_and(|&it| it != blake3::hash(bytes))
    }
}

/// The hash of a content, with a word on how it is read.
pub(super) fn tagged(tag: &str, content: Hash) -> Hash {
    Hasher::new()
        .update(content.as_bytes())
        .update(tag.as_bytes())
        .finalize()
}

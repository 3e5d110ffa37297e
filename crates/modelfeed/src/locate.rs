//! From what a user calls a model to its folder.

use std::path::{Path, PathBuf};

use crate::Error;

/// The folder of a model given as a path or, with the `hub` feature, as a Hub id.
///
/// A folder that exists wins. Otherwise a name like `owner/name` is looked up on the Hugging Face
/// Hub at `revision` (`main` by default), and the files that describe its inputs and stop
/// ids, never its weights, are downloaded to the standard cache. `HF_HOME`, `HF_HUB_CACHE`, `HF_TOKEN`,
/// `HF_ENDPOINT` and `HF_HUB_OFFLINE` are honoured.
pub fn locate(model: impl AsRef<Path>, revision: Option<&str>) -> Result<PathBuf, Error> {
    let path = model.as_ref().to_owned();
    if path.is_dir() {
        return if revision.is_some() {
            Err(Error::RevisionOfFolder { path })
        } else {
            Ok(path)
        };
    }
    let hint = match path.to_str().filter(|name| is_hub_id(name)) {
        _ if path.exists() => "; that is a file",
        None => "",
        #[cfg(not(feature = "hub"))]
        Some(_) => "; Hub ids need the `hub` feature",
        #[cfg(feature = "hub")]
        Some(id) => {
            let download = crate::hub::download(id, revision.unwrap_or("main"));
            return download.map_err(|problem| Error::Hub {
                id: id.into(),
                problem,
            });
        }
    };
    Err(Error::NoFolder { path, hint })
}

/// `name` or `owner/name`, in the characters that the Hub allows.
fn is_hub_id(name: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
            && word
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split('/').count() <= 2 && name.split('/').all(is_word)
}

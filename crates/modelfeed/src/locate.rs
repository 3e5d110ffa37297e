//! From what a user calls a model to its folder.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use crate::Error;

/// Where and how [`locate_with`] looks for a model. The fields mean what the arguments of the same
/// names mean to `from_pretrained` in transformers.
///
/// ```
/// let mut options = modelfeed::LocateOptions::default();
/// options.subfolder = Some("tokenizer".into());
/// options.token = modelfeed::Token::Anonymous;
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LocateOptions {
    /// The branch, tag or commit on the Hub; `main` by default. A local folder has none.
    pub revision: Option<String>,
    /// The folder that holds the model's files, within the repository or the local folder.
    pub subfolder: Option<PathBuf>,
    /// The access token that is sent to the Hub.
    pub token: Token,
    /// The cache, in place of the one that `HF_HUB_CACHE` or `HF_HOME` gives.
    pub cache_dir: Option<PathBuf>,
    /// Uses the cache alone, as `HF_HUB_OFFLINE` does.
    pub local_files_only: bool,
    /// Stops a download, whatever it is waiting for. The call then fails with an error of the kind
    /// [`Cancelled`](crate::ErrorKind::Cancelled) or [`Deadline`](crate::ErrorKind::Deadline).
    #[cfg(feature = "vision")]
    pub cancel: Option<crate::Cancel>,
}

/// Which access token is sent to the Hub.
#[derive(Clone, Default)]
#[non_exhaustive]
pub enum Token {
    /// That of `HF_TOKEN`, or else of the file that `hf auth login` writes, if there is one and
    /// `HF_HUB_DISABLE_IMPLICIT_TOKEN` is not set.
    #[default]
    Saved,
    /// The saved one, which must exist. This is `token=True` in Python.
    Required,
    /// None. This is `token=False` in Python.
    Anonymous,
    /// This one. `Debug` does not show it.
    Given(String),
}

impl fmt::Debug for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Saved => "Saved",
            Self::Required => "Required",
            Self::Anonymous => "Anonymous",
            Self::Given(_) => "Given(..)",
        })
    }
}

/// The folder of a model given as a path or, with the `hub` feature, as a Hub id.
///
/// A folder that exists wins. Otherwise a name like `owner/name` is looked up on the Hugging Face
/// Hub at `revision` (`main` by default), and the files that describe its inputs and stop
/// ids, never its weights, are downloaded to the standard cache. `HF_HOME`, `HF_HUB_CACHE`,
/// `HF_TOKEN`, `HF_ENDPOINT`, `HF_HUB_OFFLINE`, `HF_HUB_ETAG_TIMEOUT` and `HF_HUB_DOWNLOAD_TIMEOUT`
/// are honoured. Any number of processes may share the cache, Python's among them.
pub fn locate(model: impl AsRef<Path>, revision: Option<&str>) -> Result<PathBuf, Error> {
    let options = LocateOptions {
        revision: revision.map(String::from),
        ..LocateOptions::default()
    };
    locate_with(model, &options)
}

/// The same as [`locate`], with more options.
pub fn locate_with(model: impl AsRef<Path>, options: &LocateOptions) -> Result<PathBuf, Error> {
    let mut path = model.as_ref().to_owned();
    let is_local = path.is_dir();
    if is_local {
        if options.revision.is_some() {
            return Err(Error::RevisionOfFolder { path });
        }
        path.extend(&options.subfolder);
        if path.is_dir() {
            return Ok(path);
        }
    }
    let hint = match path.to_str().filter(|name| !is_local && is_hub_id(name)) {
        _ if path.exists() => "; that is a file",
        None => "",
        #[cfg(not(feature = "hub"))]
        Some(_) => "; Hub ids need the `hub` feature",
        #[cfg(feature = "hub")]
        Some(id) => return crate::hub::download(id, options),
    };
    Err(Error::NoFolder { path, hint })
}

/// `name` or `owner/name`, in the characters that the Hub allows. The cache writes `--` for the
/// slash, so no id has that.
fn is_hub_id(name: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
            && word
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    !name.contains("--") && name.split('/').count() <= 2 && name.split('/').all(is_word)
}

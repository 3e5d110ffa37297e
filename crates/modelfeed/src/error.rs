//! Why a model could not be found or loaded.

use std::path::PathBuf;

use crate::ErrorKind;

/// Why a model could not be found or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The name is that of no folder, and is not taken for a Hub id.
    #[error("there is no model folder {}{hint}", path.display())]
    NoFolder {
        /// The name as given.
        path: PathBuf,
        /// What else to know.
        hint: &'static str,
    },
    /// A revision was given with a folder.
    #[error("{} is a folder, which has no revisions", path.display())]
    RevisionOfFolder {
        /// The folder.
        path: PathBuf,
    },
    /// The name is that of no folder, and the Hub did not give the model either.
    #[error("{id} is not a folder, and {problem}")]
    Hub {
        /// The name as given.
        id: String,
        /// What went wrong at the Hub.
        #[source]
        problem: HubProblem,
    },
    /// A chat model's files are at fault, or the call was cancelled.
    #[cfg(feature = "vision")]
    #[error(transparent)]
    Vision(#[from] vlm_processors::Error),
    /// A tabular model's files are at fault.
    #[cfg(feature = "tabular")]
    #[error(transparent)]
    Tabular(#[from] tabular_adapters::Error),
    /// A field of [`LocateOptions`](crate::LocateOptions), or the variable that stands in for it,
    /// has a value that cannot be used.
    #[error("{name} {problem}")]
    Option {
        /// The field or the variable.
        name: &'static str,
        /// What is wrong with it.
        problem: String,
    },
}

impl Error {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::RevisionOfFolder { .. } | Self::Option { .. } => ErrorKind::Option,
            Self::Hub {
                problem: HubProblem::Unreachable { .. } | HubProblem::Failed { .. },
                ..
            } => ErrorKind::Network,
            Self::NoFolder { .. } | Self::Hub { .. } => ErrorKind::Model,
            #[cfg(feature = "vision")]
            Self::Vision(cause) => cause.kind(),
            #[cfg(feature = "tabular")]
            Self::Tabular(cause) => cause.kind(),
        }
    }
}

/// Why the Hugging Face Hub did not give a model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HubProblem {
    /// The model or the revision does not exist, or is private.
    #[error("the Hub has no such model at revision {revision:?}; if it is private, set HF_TOKEN")]
    Missing {
        /// The revision asked for.
        revision: String,
    },
    /// The model's terms must be accepted first.
    #[error("the model is gated: accept its terms on the Hub and set HF_TOKEN")]
    Gated,
    /// The Hub refused, without saying that the model is gated.
    #[error("the Hub forbids access to it; check HF_TOKEN")]
    Forbidden,
    /// `HF_HUB_OFFLINE` or `local_files_only` is set, and the cache does not have the model.
    #[error("it is not in the Hugging Face cache, and HF_HUB_OFFLINE or local_files_only is set")]
    Offline,
    /// The Hub did not answer and the cache does not have the model.
    #[error("the Hub is unreachable: {reason}")]
    Unreachable {
        /// What the client said.
        reason: String,
    },
    /// Anything else, such as a cache that cannot be written.
    #[error("its download failed: {reason}")]
    Failed {
        /// What the client said.
        reason: String,
    },
    /// The Hub has none of a model's files in the subfolder that was asked for.
    #[error("the Hub has no model files in its subfolder {subfolder:?}")]
    NoSubfolder {
        /// The subfolder asked for.
        subfolder: String,
    },
}

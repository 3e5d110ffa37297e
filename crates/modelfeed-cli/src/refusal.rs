//! Why a command gives up.

use std::{fmt::Display, io};

use modelfeed::ErrorKind;

use crate::terminal;

pub type Result<T, E = Refusal> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Model(#[from] modelfeed::Error),
    #[error(transparent)]
    Vision(#[from] modelfeed::vision::Error),
    #[error(transparent)]
    Text(#[from] modelfeed::text::Error),
    #[error(transparent)]
    Tabular(#[from] modelfeed::tabular::Error),
    #[cfg(feature = "dataset")]
    #[error(transparent)]
    Dataset(#[from] modelfeed::dataset::Error),
    #[cfg(feature = "dataset")]
    #[error("{refused} of {rows} rows refused")]
    Rows { refused: u64, rows: u64 },
    #[cfg(feature = "dataset")]
    #[error("{damaged} of {shards} shards are damaged or unreadable")]
    Shards { damaged: usize, shards: usize },
    #[error(transparent)]
    Save(#[from] modelfeed::encoding::BatchError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{what} does not apply to {model}")]
    NotApplicable {
        what: &'static str,
        model: &'static str,
    },
    #[error("{name}: {cause}")]
    In { name: String, cause: Box<Refusal> },
}

impl Refusal {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Model(cause) => cause.kind(),
            Self::Vision(cause) => cause.kind(),
            Self::Text(cause) => cause.kind(),
            Self::Tabular(cause) => cause.kind(),
            #[cfg(feature = "dataset")]
            Self::Dataset(cause) => cause.kind(),
            #[cfg(feature = "dataset")]
            Self::Rows { .. } => ErrorKind::Request,
            #[cfg(feature = "dataset")]
            Self::Shards { .. } => ErrorKind::System,
            Self::Save(cause) => cause.kind(),
            Self::Io(_) => ErrorKind::System,
            Self::NotApplicable { .. } => ErrorKind::Option,
            Self::In { cause, .. } => cause.kind(),
        }
    }

    /// Writes the refusal to standard error, with the flag that lifts it if there is one.
    pub fn report(&self) {
        terminal::tell("error", self);
        if let ErrorKind::Limit(name) = self.kind() {
            terminal::tell("help", format!("pass --limit {name}=N"));
        }
        #[cfg(feature = "dataset")]
        if let Self::Dataset(modelfeed::dataset::Error::Row { .. }) = self {
            terminal::tell(
                "help",
                "`dataset check` lists all such rows, and --skip-bad leaves them out",
            );
        }
    }
}

pub trait Naming<T> {
    /// Says which file a refusal is about.
    fn naming(self, name: impl Display) -> Result<T>;
}

impl<T, E: Into<Refusal>> Naming<T> for Result<T, E> {
    fn naming(self, name: impl Display) -> Result<T> {
        self.map_err(|cause| Refusal::In {
            name: name.to_string(),
            cause: Box::new(cause.into()),
        })
    }
}

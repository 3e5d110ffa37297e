//! Why a row, or a whole dataset, is refused.

use std::{
    io,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{Origin, input::Record};
use crate::{ErrorKind, vision};

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a dataset could not be checked, encoded or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the operating system said.
        #[source]
        cause: io::Error,
    },
    /// A file could not be written. The shards finished before are kept.
    #[error("cannot write to {}: {cause}", path.display())]
    Write {
        /// The output folder or file.
        path: PathBuf,
        /// What the operating system said.
        #[source]
        cause: io::Error,
    },
    /// The input cannot be divided into rows, or has none.
    #[error("{}: {problem}", path.display())]
    Input {
        /// The input.
        path: PathBuf,
        /// What is wrong with it, and where.
        problem: String,
    },
    /// A row is refused, and may not be skipped.
    #[error("{}: {}: {}", path.display(), row.origin, row.cause)]
    Row {
        /// Its file.
        path: PathBuf,
        /// Which, and why.
        #[source]
        row: Box<RefusedRow>,
    },
    /// Skipping the refused rows leaves nothing to store.
    #[error("{}: all {rows} rows are refused, starting with {first}", path.display())]
    AllRefused {
        /// The input.
        path: PathBuf,
        /// How many rows it has.
        rows: u64,
        /// The first of them.
        #[source]
        first: Box<RefusedRow>,
    },
    /// The processor can take no row at all, or ran out of memory.
    #[error(transparent)]
    Processor(vision::Error),
    /// The output folder holds something other than a dataset.
    #[error("{} holds other files, such as {name}; choose a new or empty folder", folder.display())]
    Occupied {
        /// The output folder.
        folder: PathBuf,
        /// One of the files.
        name: String,
    },
    /// Another run is at work in the output folder.
    #[error("{} is being written by another run", folder.display())]
    Busy {
        /// The output folder.
        folder: PathBuf,
    },
    /// The output folder holds rows that this run would not give.
    #[error("since {} was written, {change}; undo that, delete the folder or choose another", folder.display())]
    Changed {
        /// The output folder.
        folder: PathBuf,
        /// The first difference.
        #[source]
        change: Change,
    },
    /// The run that wrote the folder has not come to its end.
    #[error("{} is unfinished; encode the dataset again to resume", folder.display())]
    Unfinished {
        /// The folder.
        folder: PathBuf,
    },
    /// The folder is in a later version of the format.
    #[error("{} has format version {found}, and this release reads version {known}", path.display())]
    Version {
        /// The index.
        path: PathBuf,
        /// Its version.
        found: u64,
        /// The version that this release reads.
        known: u64,
    },
    /// An index or a shard is not as it was written.
    #[error("{} is damaged: {problem}", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// A row beyond the last was asked for.
    #[error("there is no row [{index}] in a dataset of {rows} rows")]
    OutOfRange {
        /// The index asked for.
        index: usize,
        /// The rows there are.
        rows: usize,
    },
    /// The caller's progress function returned this error.
    #[error(transparent)]
    Stopped(io::Error),
    /// The shards cannot fit the disk.
    #[error(
        "{}: the first {rows} rows alone take {}, and the disk has room for {}; \
         free some, choose a smaller dtype, or encode while training",
        folder.display(), in_mib(*bytes), in_mib(*free)
    )]
    #[non_exhaustive]
    NoRoom {
        /// The output folder.
        folder: PathBuf,
        /// The rows that were planned.
        rows: u64,
        /// What they would take.
        bytes: u64,
        /// What is free, with what the folder holds already.
        free: u64,
    },
    /// An output would replace a file of the input, or be taken for one by the next run.
    #[error("{} is part of the input; write to another place", path.display())]
    #[non_exhaustive]
    OutputInInput {
        /// The output.
        path: PathBuf,
    },
}

/// How a run differs from the one that wrote a folder.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Change {
    /// The input has other bytes.
    #[error("the input {} has changed", .0.display())]
    Input(PathBuf),
    /// One of the model's files is different, new or gone.
    #[error("the model's {0} has changed")]
    ModelFile(String),
    /// An option, or the release of this library, is different.
    #[error("{name} has changed from {was} to {now}")]
    Setting {
        /// Which.
        name: String,
        /// Its value then.
        was: String,
        /// Its value now.
        now: String,
    },
    /// An image or a video of a stored row has other bytes.
    #[error("the image or video {name} of {origin} has changed")]
    Picture {
        /// Its path or URL.
        name: String,
        /// Its row.
        origin: Origin,
    },
    /// A stored row would now be refused.
    #[error("{} is no longer accepted ({})", .0.origin, .0.cause)]
    NowRefused(#[source] Box<RefusedRow>),
    /// A skipped row would now be stored.
    #[error("the skipped {0} is no longer refused")]
    NowAccepted(Origin),
    /// Encoding the rows of this missing shard again does not give the shard that was written.
    #[error("the rows of the missing {0} or their images or videos have changed")]
    Shard(String),
}

/// A row that the model would not take.
#[derive(Debug, thiserror::Error)]
#[error("{}{origin}: {cause}", file.as_ref().map(|it| format!("{}: ", it.display())).unwrap_or_default())]
#[non_exhaustive]
pub struct RefusedRow {
    /// Where it is.
    pub origin: Origin,
    /// Why.
    #[source]
    pub cause: RowError,
    /// Its file, unless the input is one file.
    pub file: Option<PathBuf>,
}

/// Why a row is refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RowError {
    /// It is not JSON in UTF-8.
    #[error("not valid JSON at line {line} column {column}: {problem}")]
    Json {
        /// The line in the file, from 1.
        line: u64,
        /// The character in that line, from 1.
        column: u64,
        /// What is wrong there.
        problem: String,
    },
    /// Its JSON is longer than the limits on a text and an image in base64 together.
    #[error(
        "its {bytes} bytes are over the limit of {limit}; raise max_image_bytes, or if it is several rows, put each on its own line"
    )]
    TooLong {
        /// Its length.
        bytes: u64,
        /// The most it may have.
        limit: u64,
    },
    /// It is in none of the forms of a row, or holds something that would be lost.
    #[error("{at} {problem}")]
    Form {
        /// The field, such as `conversations[2].from`.
        at: String,
        /// What is wrong with it.
        problem: String,
    },
    /// Its text marks places for more or fewer images than it lists.
    #[error("the number of <image> markers is {markers}, but the number of images is {images}")]
    MarkerCount {
        /// The `<image>` markers, and the image parts that name no image.
        markers: usize,
        /// The entries of `image` or `images`.
        images: usize,
    },
    /// The processor refuses its request.
    #[error(transparent)]
    Request(#[from] vision::Error),
}

impl Error {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Row { row, .. } | Self::AllRefused { first: row, .. } => row.cause.kind(),
            Self::Processor(cause) => cause.kind(),
            Self::Input { .. } => ErrorKind::Request,
            Self::Occupied { .. }
            | Self::Changed { .. }
            | Self::Unfinished { .. }
            | Self::Version { .. }
            | Self::OutputInInput { .. }
            | Self::OutOfRange { .. } => ErrorKind::Option,
            Self::Read { .. }
            | Self::Write { .. }
            | Self::NoRoom { .. }
            | Self::Busy { .. }
            | Self::Damaged { .. }
            | Self::Stopped(_) => ErrorKind::System,
        }
    }

    pub(super) fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::Read {
            path: path.into(),
            cause,
        }
    }

    pub(super) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::Write {
            path: path.into(),
            cause,
        }
    }

    pub(super) fn input(path: &Path, problem: impl ToString) -> Self {
        Self::Input {
            path: path.into(),
            problem: problem.to_string(),
        }
    }

    pub(super) fn of_row(path: &Path, row: Box<RefusedRow>) -> Self {
        let path = path.into();
        Self::Row { path, row }
    }

    pub(super) fn damaged(path: &Path, problem: impl ToString) -> Self {
        Self::Damaged {
            path: path.into(),
            problem: problem.to_string(),
        }
    }
}

impl RowError {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Json { .. } | Self::Form { .. } | Self::MarkerCount { .. } => ErrorKind::Request,
            Self::TooLong { .. } => ErrorKind::Limit("max_image_bytes"),
            Self::Request(cause) => cause.kind(),
        }
    }

    /// A refusal of the reader, which calls a row a request.
    pub(super) fn of_reading(error: vision::Error) -> Self {
        match error {
            vision::Error::Request { at, problem } => Self::Form {
                at: at.replace("the request", "the row"),
                problem,
            },
            vision::Error::MarkerCount {
                markers, images, ..
            } => Self::MarkerCount { markers, images },
            other => Self::Request(other),
        }
    }
}

impl RefusedRow {
    pub(super) fn new(record: &Record, cause: RowError) -> Self {
        Self {
            origin: record.origin,
            cause,
            file: record.file.among_several(),
        }
    }

    /// The row as it is listed in `refused.jsonl`: `line`, `row` and `error`, after its `file` if
    /// it has one.
    pub fn to_json(&self) -> Value {
        let error = self.cause.to_string().into();
        json_at(self.file.as_deref(), self.origin, "error", error)
    }
}

/// A row's place and one more key.
pub(super) fn json_at(file: Option<&Path>, origin: Origin, key: &str, value: Value) -> Value {
    let file = file.map(|path| ("file", path.to_string_lossy().into()));
    let place = [("line", origin.line.into()), ("row", origin.row.into())];
    Value::from_iter(file.into_iter().chain(place).chain([(key, value)]))
}

fn in_mib(bytes: u64) -> String {
    format!("{} MiB", bytes >> 20)
}

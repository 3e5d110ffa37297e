//! Why a file gives no pixels.

/// Why a file, or a call, is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file, a scan or a restart interval ends before its last pixel.
    #[error("the JPEG data ends early")]
    Truncated,
    /// The file breaks the format in a way that libjpeg-turbo does not forgive.
    #[error("damaged JPEG: {0}")]
    Damaged(&'static str),
    /// The file uses a part of the format that Pillow does not read either.
    #[error("unsupported JPEG: {0}")]
    Unsupported(&'static str),
    /// The image is larger than [`Options::max_pixels`](crate::Options::max_pixels).
    #[error("the image has {pixels} pixels, and max_pixels is {limit}")]
    TooManyPixels {
        /// Its width times its height.
        pixels: u64,
        /// The limit.
        limit: u64,
    },
    /// The file has more scans than [`Options::max_scans`](crate::Options::max_scans).
    #[error("the file has more scans than max_scans, which is {limit}")]
    TooManyScans {
        /// The limit.
        limit: u64,
    },
    /// An allocation failed.
    #[error("cannot allocate {bytes} bytes")]
    OutOfMemory {
        /// Its size.
        bytes: u64,
    },
    /// The first row asked for lies below the image.
    #[error("row {row} is outside an image of {height} rows")]
    NoSuchRow {
        /// The row, counted from 0.
        row: u32,
        /// The image's height.
        height: u32,
    },
    /// A buffer ends inside a row, or holds more rows than are left.
    #[error("{bytes} bytes are not up to {rows_left} whole rows of {row_bytes} bytes")]
    BufferLength {
        /// The buffer's length.
        bytes: usize,
        /// The length of a row.
        row_bytes: usize,
        /// The rows that have not been read.
        rows_left: usize,
    },
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

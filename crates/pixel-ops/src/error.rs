#[cfg(feature = "decode")]
use crate::Format;
use crate::Size;

/// Why an image, a view or a buffer was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An image, a canvas or a target size has a side of zero.
    #[error("a size of {size} holds no pixel")]
    EmptySize {
        /// The size given.
        size: Size,
    },
    /// The number of values in an image or a view does not fit a `usize`.
    #[error("a size of {size} holds more values than this machine can address")]
    TooLarge {
        /// The size given.
        size: Size,
    },
    /// Pixels were given with a number of channels other than 1 to 4.
    #[error("an image has 1 to 4 channels, not {channels}")]
    Channels {
        /// The number given.
        channels: usize,
    },
    /// The bytes of an image do not match its size.
    #[error("an image of {size} takes {expected} bytes but {actual} were given")]
    InputLength {
        /// The size given.
        size: Size,
        /// The bytes that it takes.
        expected: usize,
        /// The bytes given.
        actual: usize,
    },
    /// An output buffer does not match its view.
    #[error("the view has {expected} values but the output buffer holds {actual}")]
    OutputLength {
        /// The length of the view.
        expected: usize,
        /// The length of the buffer.
        actual: usize,
    },
    /// A layout holds a zero, or its tiles or merged patches do not cover the canvas exactly.
    #[error("a canvas of {canvas} cannot be cut into whole {layout}")]
    Layout {
        /// The canvas of the view.
        canvas: Size,
        /// The layout of the view.
        layout: crate::Layout,
    },
    /// The allocator refused.
    #[error("out of memory: {bytes} bytes could not be allocated")]
    OutOfMemory {
        /// The bytes asked for.
        bytes: u64,
    },
    /// A file is over one of its [`Limits`](crate::Limits).
    #[error(
        "the image has {actual} {counted}, over the limit of {limit}; raise {field} to allow it"
    )]
    Limit {
        /// The field of `Limits` that was passed, such as `max_image_pixels`.
        field: &'static str,
        /// What it counts, in words.
        counted: &'static str,
        /// The count in the file, or the count at which reading stopped.
        actual: u64,
        /// The value of the field.
        limit: u64,
    },
    /// A file has no byte.
    #[cfg(feature = "decode")]
    #[error("the file is empty")]
    EmptyFile,
    /// The first bytes are those of no known format.
    #[cfg(feature = "decode")]
    #[error("not a JPEG, PNG, WebP, GIF, BMP, TIFF or AVIF image: it starts with \"{}\"", start.escape_ascii())]
    UnknownFormat {
        /// The first few bytes.
        start: Vec<u8>,
    },
    /// The format is known, such as HEIC, PDF, SVG, or AVIF without its feature, and is not decoded.
    #[cfg(feature = "decode")]
    #[error("{name} is not supported; convert it to PNG or JPEG")]
    UnsupportedFormat {
        /// The name of the format.
        name: &'static str,
    },
    /// The file uses a part of its format that is not decoded.
    #[cfg(feature = "decode")]
    #[error("this kind of {format} is not supported: {feature}")]
    UnsupportedFeature {
        /// The format of the file.
        format: Format,
        /// What it uses.
        feature: String,
    },
    /// The data ends before the last pixel.
    #[cfg(feature = "decode")]
    #[error("the {format} is truncated: its data ends early")]
    Truncated {
        /// The format of the file.
        format: Format,
    },
    /// The file breaks the rules of its format, or made its decoder panic.
    #[cfg(feature = "decode")]
    #[error("the {format} is damaged: {reason}")]
    Damaged {
        /// The format of the file.
        format: Format,
        /// What is wrong with it.
        reason: String,
    },
    /// The reader given to [`probe_reader`](crate::probe_reader) failed.
    #[cfg(feature = "decode")]
    #[error("the image could not be read: {0}")]
    Read(#[source] std::io::Error),
    /// Grey in integers or floats has a level below 0, above 255 or not a number.
    #[doc(hidden)]
    #[error("the image has values outside 0 to 255, such as {level}")]
    LevelRange {
        /// The first such level.
        level: f32,
    },
    /// The caller has asked for the work to stop.
    #[doc(hidden)]
    #[error("it was stopped")]
    Stopped,
}

use crate::Size;

/// Why a picture, a view or a buffer was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A picture, a canvas or a target size has a side of zero.
    #[error("a size of {size} holds no pixel")]
    EmptySize {
        /// The size given.
        size: Size,
    },
    /// The number of values in a picture or a view does not fit a `usize`.
    #[error("a size of {size} holds more values than this machine can address")]
    TooLarge {
        /// The size given.
        size: Size,
    },
    /// Pixels were given with a number of channels other than 1 to 4.
    #[error("a picture has 1 to 4 channels, not {channels}")]
    Channels {
        /// The number given.
        channels: usize,
    },
    /// The bytes of a picture do not match its size.
    #[error("a picture of {size} takes {expected} bytes but {actual} were given")]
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
}

//! How a dataset uses threads: they go to different rows, not to one row's images.

use std::num::NonZeroUsize;

use super::error::{Error, Result};
use crate::Processor;
pub(super) use crate::vision::pixel_ops::threads::try_stream;

/// The processor for one of the threads of [`try_stream`].
pub(super) fn single_threaded(processor: &Processor) -> Result<Processor> {
    let mut options = processor.options().clone();
    options.threads = Some(NonZeroUsize::MIN);
    processor.with_options(options).map_err(Error::Processor)
}

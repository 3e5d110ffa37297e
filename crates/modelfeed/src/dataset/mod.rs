//! Datasets of chats: [`Checker`] finds the rows that a model would not take, [`Encoder`] stores
//! their tensors, and [`Dataset`] reads those back by row.
//!
//! An [`Input`] is files of JSON Lines, JSON or Parquet, of rows that [`request_from_row`] takes.
//! It is streamed over the processor's threads, and memory does not grow with its length.
//!
//! ```no_run
//! use modelfeed::{LocalMedia, Processor};
//! use modelfeed::dataset::{Checker, Dataset, Encoder};
//!
//! let images = LocalMedia::confined("images")?;
//! let processor = Processor::from_path("model")?.with_media(images);
//!
//! let report = Checker::new(&processor).run("train.jsonl", |progress| {
//!     progress.refused.inspect(|row| eprintln!("{row}"));
//!     Ok(())
//! })?;
//! println!("the longest row has {:?} tokens", report.lengths.percentile(100));
//!
//! Encoder::new(&processor, "model").run("train.jsonl", "encoded", |_| Ok(()))?;
//! println!("{}", Dataset::open("encoded")?.get(0)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod encode;
mod error;
mod indexed;
mod input;
mod output;
mod pipeline;
mod provenance;
mod report;
mod room;
mod sampler;
mod store;

pub use self::{
    check::Checker,
    encode::Encoder,
    error::{Change, Error, RefusedRow, RowError},
    input::{Input, Origin, request_from_row},
    report::{Lengths, Progress, Report, Warning},
    store::Dataset,
};

/// What the bindings build on. It may change in any release.
#[doc(hidden)]
pub mod bindings {
    pub use super::{
        indexed::Rows,
        input::{request_from_text, split_rows},
        sampler::packed_batches,
    };
}

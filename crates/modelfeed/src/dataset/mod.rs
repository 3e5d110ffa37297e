//! Whole files of chats: [`Checker`] finds the rows that a model would not take, [`Encoder`] stores
//! their tensors, and [`Dataset`] reads those back by row.
//!
//! A file is JSON Lines or a JSON array, of rows that [`request_from_row`] takes. It is streamed
//! over the processor's threads, and memory does not grow with its length.
//!
//! ```no_run
//! use modelfeed::{LocalMedia, Processor};
//! use modelfeed::dataset::{Checker, Dataset, Encoder};
//!
//! let pictures = LocalMedia::confined("pictures")?;
//! let processor = Processor::from_path("model")?.with_media(pictures);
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
mod input;
mod pipeline;
mod provenance;
mod report;
mod store;

pub use self::{
    check::Checker,
    encode::Encoder,
    error::{Change, Error, RefusedRow, RowError},
    input::{Origin, request_from_row},
    report::{Lengths, Progress, Report, Warning},
    store::Dataset,
};

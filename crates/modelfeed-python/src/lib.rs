//! `modelfeed._native`: the Rust crates as the Python package calls them.
//!
//! Only `Encoding` is public as it stands. The signatures that users know from transformers and
//! tokenizers are in `python/modelfeed`, and `_native.pyi` there describes this module.

// From Python and back.
mod call;
mod chats;
mod error;
mod ints;
mod options;
mod picture;
mod signals;
mod tensors;
mod values;

// The classes.
mod datasets;
mod encoding;
mod folder;
mod plan;
mod post_processor;
mod processor;
mod serving;
mod tabular;
mod tokenizer;

// Settings of the whole process.
mod process;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        call::{pads_to, truncates_to},
        chats::{Request, split_batch, urls},
        datasets::{Rows, Shards, packed_batches, read_row, split_rows},
        encoding::Encoding,
        folder::{file_names, locate, processor_files, tokenizer_files},
        picture::{Intake, Picture},
        plan::Plan,
        post_processor::PostProcessor,
        process::{cap_backend, pool_held, pool_limit, set_pool_limit},
        processor::{Processor, check_pack},
        serving::{Cancel, DecodeStream, ModelInfo},
        tabular::Schema,
        tokenizer::Tokenizer,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        // rust-numpy runs Python code at its first use, and panics if Ctrl-C interrupts that.
        numpy::get_array_module(module.py()).map(drop)
    }
}

//! `Modelfeed.Native`: the Rust crates as the Elixir package calls them.
//!
//! A function whose time grows with its input runs on a dirty scheduler.

// From Elixir and back.
mod argument;
mod error;
mod handle;
mod keywords;
mod request;
mod tensor;
mod timeout;
mod value;

// The modules of the package.
mod encoding;
mod getters;
mod plan;
mod post_processor;
mod processor;
mod tokenizer;

rustler::init!("Elixir.Modelfeed.Native");

/// Runs `work` on a stack as large as a main thread's. A dirty scheduler has only 320 KiB, for which
/// the depths that templates and JSON are allowed are too much, and an overflow would end the VM.
fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::grow(8 << 20, work)
}

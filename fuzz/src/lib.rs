//! What the targets share.

#[cfg(feature = "all")]
mod json;
#[cfg(feature = "all")]
mod models;

use std::panic;

#[cfg(feature = "all")]
pub use crate::{json::*, models::*};

/// libFuzzer's hook aborts on every panic. With this one, a panic in a dependency is only printed,
/// for where we make an error of it. If it reaches the target, the run still ends.
pub fn let_dependencies_panic() {
    let abort = panic::take_hook();
    panic::set_hook(Box::new(move |panic| match panic.location() {
        Some(place) if place.file().contains("registry") => eprintln!("a panic at {place}"),
        _ => abort(panic),
    }));
}

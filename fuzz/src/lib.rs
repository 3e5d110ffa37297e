//! What the targets share.

#[cfg(feature = "safe")]
mod datasets;
#[cfg(feature = "pixels")]
mod images;
#[cfg(feature = "safe")]
mod json;
#[cfg(feature = "safe")]
mod models;

use std::panic;

#[cfg(feature = "pixels")]
pub use crate::images::*;
#[cfg(feature = "safe")]
pub use crate::{datasets::*, json::*, models::*};

/// libFuzzer's hook aborts on every panic. With this one, a panic in a dependency is only printed,
/// for where we make an error of it. If it reaches the target, the run still ends.
pub fn let_dependencies_panic() {
    let abort = panic::take_hook();
    panic::set_hook(Box::new(move |panic| match panic.location() {
        Some(place) if place.file().contains("registry") => eprintln!("a panic at {place}"),
        _ => abort(panic),
    }));
}

#![doc = include_str!("../README.md")]
//!
//! # The way of a file
//!
//! ```text
//! syntax ─┬─ one Huffman scan: entropy::sequential ─ a few MCUs ─┬─ IDCT ─ Plane ─ colour ─ rows
//!         └─ any other: scan by scan into Coefficients ──────────┘
//! ```

mod block;
mod coefficients;
mod colour;
mod decoder;
mod entropy;
mod error;
mod kernel;
mod memory;
mod plane;
mod progress;
mod rows;
mod smoothing;
mod syntax;

pub use crate::colour::Colour;
pub use crate::decoder::{Decoder, Options, check_headers};
pub use crate::error::Error;
pub use crate::kernel::Backend;
pub use crate::rows::Rows;

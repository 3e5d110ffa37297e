#![cfg_attr(all(feature = "vision", feature = "tabular"), doc = include_str!("../README.md"))]
#![cfg_attr(
    not(all(feature = "vision", feature = "tabular")),
    doc = "Chats, images and records to tensors."
)]

#[cfg(feature = "dataset")]
pub mod dataset;
mod error;
#[cfg(feature = "fetch")]
mod fetch;
#[cfg(feature = "hub")]
mod hub;
mod locate;
#[cfg(any(feature = "vision", feature = "tabular"))]
mod model;
#[cfg(any(feature = "fetch", feature = "hub"))]
mod web;

pub use encoding_core::{self as encoding, Batch, ErrorKind, Side, Tensor, pool};
#[cfg(feature = "tabular")]
pub use tabular_adapters::{self as tabular, YieldModel};
#[cfg(feature = "text")]
pub use text_encoder::{self as text, Tokenizer};
#[cfg(feature = "vision")]
pub use vlm_processors::{
    self as vision, Cancel, LocalMedia, Message, ModelInfo, Options, Part, Plan, Processor, Request,
};

#[cfg(feature = "fetch")]
pub use crate::fetch::{Fetch, is_public};
#[cfg(any(feature = "vision", feature = "tabular"))]
pub use crate::model::Model;
pub use crate::{
    error::{Error, HubProblem},
    locate::{LocateOptions, Token, locate, locate_with},
};

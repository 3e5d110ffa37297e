#![doc = include_str!("../README.md")]

mod error;
mod finish;
#[cfg(feature = "tokenizers")]
mod interop;
mod layout;
mod processor;
mod settings;
mod template;
mod trim;
mod windows;

pub use encoding_core;
pub use error::{ProcessError, TemplateError};
pub use finish::{finish, fit};
pub use processor::PostProcessor;
pub use settings::{Bert, ByteLevel, Kind, Roberta, SpecialToken};
pub use template::Template;

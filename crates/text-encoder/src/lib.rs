#![doc = include_str!("../README.md")]

mod added;
#[doc(hidden)]
pub mod beyond_json;
mod class;
mod config;
mod decode;
mod encode;
mod engine;
mod error;
mod folder;
mod frame;
mod load;
mod marks;
mod mistral;
mod prompt;
mod qwen_vl;
mod shield;
mod specials;
mod stream;
mod template;
mod tokenizer;
mod vocabulary;

pub use encoding_core::{
    ByteOffset, CharOffset, Encoding, ErrorKind, Side, Truncation, TruncationStrategy,
};
pub use postproc;

pub use crate::{
    decode::{DecodeOptions, InvalidUtf8},
    encode::EncodeOptions,
    error::Error,
    folder::Folder,
    prompt::Prompt,
    shield::Shield,
    specials::Specials,
    stream::DecodeStream,
    template::{ChatTemplate, RenderOptions},
    tokenizer::{Saved, Tokenizer},
};

//! The text tokenizer.

use std::path::PathBuf;

use modelfeed::{
    text::{
        self, DecodeOptions, EncodeOptions, Folder, InvalidUtf8, Truncation, TruncationStrategy,
    },
    vision::bindings::Keyword as _,
};
use pyo3::{prelude::*, types::PyList};

use crate::{
    encoding::Encoding,
    error::{ModelError, OptionError, of_text, refuse},
    folder::Files,
    ints::Ints,
    options::{Keyword, side},
    post_processor::PostProcessor,
    serving::DecodeStream,
};

/// A vocabulary and its rules.
#[pyclass(frozen, module = "modelfeed._native")]
pub(crate) struct Tokenizer(text::Tokenizer, Ints);

impl From<text::Tokenizer> for Tokenizer {
    fn from(tokenizer: text::Tokenizer) -> Self {
        Self(tokenizer, Ints::default())
    }
}

/// The fields of [`EncodeOptions`], in their order.
type Keywords<'py> = (
    bool,
    Option<Window>,
    Bound<'py, PyAny>,
    Bound<'py, PyAny>,
    bool,
);

/// The fields of [`Truncation`], in their order.
type Window = (usize, usize, String, String);

#[pymethods]
impl Tokenizer {
    #[new]
    fn new(py: Python, label: PathBuf, files: Files) -> PyResult<Self> {
        let load = || text::Tokenizer::from_folder(&Folder::in_memory(label, files));
        py.detach(load)
            .map(Self::from)
            .map_err(refuse::<ModelError>)
    }

    fn encode(
        &self,
        py: Python,
        text: &str,
        pair: Option<&str>,
        keywords: Keywords,
    ) -> PyResult<Encoding> {
        let options = encode_options(keywords)?;
        let encoding = py.detach(|| self.0.encode_chars(text, pair, &options));
        encoding.map(Encoding).map_err(of_text)
    }

    fn ids<'py>(
        &self,
        py: Python<'py>,
        text: &str,
        keywords: Keywords,
    ) -> PyResult<Bound<'py, PyList>> {
        let options = encode_options(keywords)?;
        let ids = py.detach(|| self.0.ids(text, &options)).map_err(of_text)?;
        self.1.list(py, &ids, self.0.vocab_size())
    }

    fn decode(
        &self,
        py: Python,
        ids: Vec<u32>,
        skip_special_tokens: bool,
        errors: &str,
        image_pad: bool,
    ) -> PyResult<String> {
        let mut options = DecodeOptions::default();
        options.skip_special_tokens = skip_special_tokens;
        options.image_pad = image_pad;
        options.invalid_utf8 = match errors {
            "replace" => InvalidUtf8::Replace,
            "ignore" => InvalidUtf8::Ignore,
            "strict" => InvalidUtf8::Strict,
            _ => return Err(not_among("errors", "replace, ignore, strict", errors)),
        };
        py.detach(|| self.0.decode_with(&ids, &options))
            .map_err(of_text)
    }

    fn decode_bytes(&self, py: Python, ids: Vec<u32>) -> PyResult<Vec<u8>> {
        py.detach(|| self.0.decode_bytes(&ids)).map_err(of_text)
    }

    fn decode_stream(&self, py: Python, prompt: Vec<u32>, skip: bool) -> PyResult<DecodeStream> {
        let stream = py.detach(|| self.0.decode_stream(&prompt, skip));
        Ok(DecodeStream(stream.map_err(of_text)?.into()))
    }

    fn token_to_id(&self, token: &str) -> Option<u32> {
        self.0.token_to_id(token)
    }

    fn id_to_token(&self, id: u32) -> Option<String> {
        self.0.id_to_token(id)
    }

    fn named_token(&self, name: &str) -> Option<&str> {
        self.0.named_token(name)
    }

    #[getter]
    fn named_tokens(&self) -> Vec<(&str, &str)> {
        self.0.named_tokens().collect()
    }

    #[getter]
    fn listed_tokens(&self) -> &[String] {
        self.0.listed_tokens()
    }

    #[getter]
    fn vocab_size(&self) -> usize {
        self.0.vocab_size()
    }

    #[getter]
    fn special_tokens(&self) -> Vec<(&str, u32)> {
        self.0.special_tokens().collect()
    }

    #[getter]
    fn padding_side(&self) -> String {
        self.0.padding_side().to_string()
    }

    #[getter]
    fn truncation_side(&self) -> String {
        self.0.truncation_side().to_string()
    }

    #[getter]
    fn model_max_length(&self) -> Option<usize> {
        self.0.model_max_length()
    }

    #[getter]
    fn post_processor(&self) -> Option<PostProcessor> {
        self.0.post_processor().cloned().map(PostProcessor)
    }
}

fn encode_options(keywords: Keywords) -> PyResult<EncodeOptions> {
    let (add_special_tokens, window, allowed, disallowed, image_pad) = keywords;
    let specials = |name, value| Keyword { name, value }.specials();
    let mut options = EncodeOptions::default();
    options.add_special_tokens = add_special_tokens;
    options.allowed_special = specials("allowed_special", allowed)?;
    options.disallowed_special = specials("disallowed_special", disallowed)?;
    options.image_pad = image_pad;
    if let Some((max_length, stride, name, direction)) = window {
        options.truncation = Some(Truncation {
            max_length,
            stride,
            strategy: strategy(&name)?,
            side: side(&direction)?,
        });
    }
    Ok(options)
}

fn strategy(name: &str) -> PyResult<TruncationStrategy> {
    const NAMES: &str = "longest_first, only_first, only_second";
    match name {
        "longest_first" => Ok(TruncationStrategy::LongestFirst),
        "only_first" => Ok(TruncationStrategy::OnlyFirst),
        "only_second" => Ok(TruncationStrategy::OnlySecond),
        _ => Err(not_among("strategy", NAMES, name)),
    }
}

fn not_among(option: &str, choices: &str, found: &str) -> PyErr {
    refuse::<OptionError>(format_args!(
        "{option} must be one of {choices}, not '{found}'"
    ))
}

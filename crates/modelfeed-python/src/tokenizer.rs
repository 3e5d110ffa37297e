//! The text tokenizer.

use std::path::PathBuf;

use modelfeed::{
    text::{
        self, DecodeOptions, EncodeOptions, Folder, InvalidUtf8, Truncation, TruncationStrategy,
    },
    vision::bindings::{Effort, Keyword as _},
};
use pyo3::{prelude::*, pybacked::PyBackedStr, types::PyList};

use crate::{
    encoding::Encoding,
    error::{ModelError, OptionError, of_text, refuse},
    folder::Files,
    ints::Ints,
    options::{Keyword, side},
    post_processor::PostProcessor,
    serving::DecodeStream,
    signals::run,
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
        let loaded = run(py, Effort::UNBOUNDED, load)?;
        loaded.map(Self::from).map_err(refuse::<ModelError>)
    }

    fn encode(
        &self,
        py: Python,
        text: PyBackedStr,
        pair: Option<PyBackedStr>,
        keywords: Keywords,
    ) -> PyResult<Encoding> {
        let options = encode_options(keywords)?;
        let len = text.len() + pair.as_deref().map_or(0, str::len);
        let encoding = self.run(py, len, move |it| {
            it.encode_chars(&text, pair.as_deref(), &options)
        });
        encoding.map(Encoding)
    }

    fn ids<'py>(
        &self,
        py: Python<'py>,
        text: PyBackedStr,
        keywords: Keywords,
    ) -> PyResult<Bound<'py, PyList>> {
        let options = encode_options(keywords)?;
        let ids = self.run(py, text.len(), move |it| it.ids(&text, &options))?;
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
        self.run(py, ids.len(), move |it| it.decode_with(&ids, &options))
    }

    fn decode_bytes(&self, py: Python, ids: Vec<u32>) -> PyResult<Vec<u8>> {
        self.run(py, ids.len(), move |it| it.decode_bytes(&ids))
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

impl Tokenizer {
    /// Does `work` on so many bytes or ids.
    fn run<T: Send + 'static>(
        &self,
        py: Python,
        len: usize,
        work: impl FnOnce(&text::Tokenizer) -> Result<T, text::Error> + Send + 'static,
    ) -> PyResult<T> {
        let tokenizer = self.0.clone();
        run(py, Effort::of_text(len), move || work(&tokenizer))?.map_err(of_text)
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

//! The keywords of a call to one of transformers' processors, read from `modelfeed._call.Call`.

use modelfeed::vision::bindings::{Call, Padding};
use pyo3::prelude::*;

use crate::options::side;

#[derive(FromPyObject)]
pub(crate) struct Keywords<'py> {
    padding: Option<Bound<'py, PyAny>>,
    truncation: Option<Bound<'py, PyAny>>,
    max_length: Option<usize>,
    add_special_tokens: Option<Bound<'py, PyAny>>,
    return_tensors: Option<String>,
    return_attention_mask: Bound<'py, PyAny>,
    return_mm_token_type_ids: Option<Bound<'py, PyAny>>,
    return_assistant_tokens_mask: bool,
    tokenizer: Settings,
}

/// What a user can assign on a `modelfeed.Tokenizer`.
#[derive(FromPyObject)]
struct Settings {
    /// transformers says with a huge number that there is none.
    model_max_length: Option<f64>,
    truncation_side: String,
}

fn padding(value: Bound<PyAny>) -> PyResult<Padding> {
    Ok(match value.extract() {
        Ok("do_not_pad") => Padding::Off,
        Ok("max_length") => Padding::MaxLength,
        _ if value.is_truthy()? => Padding::Longest,
        _ => Padding::No,
    })
}

impl Keywords<'_> {
    pub fn read(self) -> PyResult<Call> {
        let truncates =
            |it: Bound<PyAny>| Ok::<_, PyErr>(it.is_truthy()? && it.ne("do_not_truncate")?);
        let is_truthy = |it: Bound<PyAny>| it.is_truthy();
        let model_max_length = self.tokenizer.model_max_length.map(|it| it as usize);
        Ok(Call {
            padding: self.padding.map(padding).transpose()?,
            truncation: self.truncation.map(truncates).transpose()?,
            max_length: self.max_length,
            model_max_length: model_max_length.filter(|&length| length < usize::MAX),
            truncation_side: side(&self.tokenizer.truncation_side)?,
            add_special_tokens: self.add_special_tokens.map(is_truthy).transpose()?,
            return_tensors: self.return_tensors.is_some(),
            return_attention_mask: self.return_attention_mask.is_truthy()?,
            return_mm_token_type_ids: self.return_mm_token_type_ids.map(is_truthy).transpose()?,
            return_assistant_tokens_mask: self.return_assistant_tokens_mask,
        })
    }
}

/// The length that a tokenizer's call cuts a text to.
#[pyfunction]
pub(crate) fn truncates_to(call: Keywords) -> PyResult<Option<usize>> {
    Ok(call.read()?.truncates_to())
}

/// The length that it pads texts to.
#[pyfunction]
pub(crate) fn pads_to(call: Keywords, longest: usize, multiple: usize) -> PyResult<Option<usize>> {
    Ok(call.read()?.pads_to(longest, multiple.try_into().ok()))
}

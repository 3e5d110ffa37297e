//! `Encoding`, under the names that users of tokenizers know. Its comments are its docstrings.

use std::ops::Range;

use modelfeed::encoding::{self as core, CharOffset, Padding, Token};
use pyo3::{
    prelude::*,
    types::{PyTuple, PyType},
};

use crate::{
    error::{LimitError, OptionError, RequestError, refuse},
    options::side,
};

type Span = (usize, usize);

/// The tokens of a text or a pair of texts, with everything that ties them back to it.
///
/// Offsets count characters. `Encoding(ids, tokens, offsets, word_ids)` wraps the tokens of any
/// tokenizer; a column that is left out is empty text, `(0, 0)` or `None` throughout.
#[pyclass(eq, from_py_object, module = "modelfeed")]
#[derive(Clone, PartialEq)]
pub(crate) struct Encoding(pub core::Encoding<CharOffset>);

#[pymethods]
impl Encoding {
    #[new]
    #[pyo3(signature = (ids=None, tokens=None, offsets=None, word_ids=None))]
    fn new(
        ids: Option<Vec<u32>>,
        tokens: Option<Vec<String>>,
        offsets: Option<Vec<Span>>,
        word_ids: Option<Vec<Option<u32>>>,
    ) -> PyResult<Self> {
        let ids = ids.unwrap_or_default();
        let texts = column("tokens", tokens, ids.len())?;
        let offsets = column("offsets", offsets, ids.len())?;
        let words = column("word_ids", word_ids, ids.len())?;
        let rows = ids.into_iter().zip(texts).zip(offsets).zip(words);
        let tokens = rows.map(|(((id, text), offsets), word)| Token {
            id,
            text,
            offsets: range(offsets),
            word,
        });
        Ok(Self(tokens.collect()))
    }

    /// Each token's id in the vocabulary.
    #[getter]
    fn ids(&self) -> &[u32] {
        self.0.ids()
    }

    /// Each token's type (or segment) id.
    #[getter]
    fn type_ids(&self) -> &[u32] {
        self.0.type_ids()
    }

    /// Each token's spelling in the vocabulary.
    #[getter]
    fn tokens(&self) -> Vec<&str> {
        self.0.tokens().collect()
    }

    /// The word that each token belongs to, counted within its sequence.
    #[getter]
    fn word_ids(&self) -> &[Option<u32>] {
        self.0.word_ids()
    }

    /// The older name of `word_ids`.
    #[getter]
    fn words(&self) -> &[Option<u32>] {
        self.0.word_ids()
    }

    /// The sequence that each token belongs to: `None` for one that was added.
    #[getter]
    fn sequence_ids(&self) -> Vec<Option<usize>> {
        self.0.sequence_ids().collect()
    }

    /// Where each token is in its sequence's text: `(0, 0)` for one that was added.
    #[getter]
    fn offsets(&self) -> Vec<Span> {
        self.0.offsets().iter().cloned().map(span).collect()
    }

    /// 1 for each token that post-processing or padding added, 0 for the text's own.
    #[getter]
    fn special_tokens_mask(&self) -> &[u32] {
        self.0.special_tokens_mask()
    }

    /// 0 for each padding token, 1 for the others.
    #[getter]
    fn attention_mask(&self) -> &[u32] {
        self.0.attention_mask()
    }

    /// Copies of the further windows that truncation made.
    #[getter]
    fn overflowing(&self) -> Vec<Self> {
        self.0.overflowing().iter().cloned().map(Self).collect()
    }

    /// Copies of this encoding and of each of its overflow windows.
    #[getter]
    fn windows(&self) -> Vec<Self> {
        self.0.windows().cloned().map(Self).collect()
    }

    /// The number of sequences: 2 for a pair.
    #[getter]
    fn n_sequences(&self) -> usize {
        self.0.sequence_count()
    }

    /// The sequence that a token belongs to.
    fn token_to_sequence(&self, token_index: usize) -> Option<usize> {
        self.0.token_to_sequence(token_index)
    }

    /// A token's place in the text of its sequence.
    fn token_to_chars(&self, token_index: usize) -> Option<Span> {
        Some(span(self.0.token_to_chars(token_index)?.1))
    }

    /// A token's word in its sequence.
    fn token_to_word(&self, token_index: usize) -> Option<u32> {
        Some(self.0.token_to_word(token_index)?.1)
    }

    /// The half-open range of the tokens that spell a word.
    #[pyo3(signature = (word_index, sequence_index=0))]
    fn word_to_tokens(&self, word_index: u32, sequence_index: usize) -> Option<Span> {
        let tokens = self.0.word_to_tokens(word_index, sequence_index)?;
        Some((tokens.start, tokens.end))
    }

    /// A word's place in the text.
    #[pyo3(signature = (word_index, sequence_index=0))]
    fn word_to_chars(&self, word_index: u32, sequence_index: usize) -> Option<Span> {
        self.0.word_to_chars(word_index, sequence_index).map(span)
    }

    /// The first token that covers a character.
    #[pyo3(signature = (char_pos, sequence_index=0))]
    fn char_to_token(&self, char_pos: usize, sequence_index: usize) -> Option<usize> {
        self.0.char_to_token(CharOffset(char_pos), sequence_index)
    }

    /// The word that covers a character.
    #[pyo3(signature = (char_pos, sequence_index=0))]
    fn char_to_word(&self, char_pos: usize, sequence_index: usize) -> Option<u32> {
        self.0.char_to_word(CharOffset(char_pos), sequence_index)
    }

    /// Joins encodings end to end. With `growing_offsets`, as if their texts were joined too.
    #[staticmethod]
    #[pyo3(signature = (encodings, growing_offsets=true))]
    fn merge(encodings: Vec<Self>, growing_offsets: bool) -> Self {
        let parts = encodings.into_iter().map(|encoding| encoding.0);
        Self(core::Encoding::merge(parts, growing_offsets))
    }

    /// One step of `merge`: adds `other` to the end of this encoding.
    #[pyo3(signature = (other, growing_offsets=true))]
    fn append(this: &Bound<Self>, other: Self, growing_offsets: bool) -> PyResult<()> {
        // Borrowed only now, so that `other` may be this very encoding.
        this.try_borrow_mut()?.0.append(&other.0, growing_offsets);
        Ok(())
    }

    /// Pads this encoding and its overflow windows to `length`. Longer ones stay as they are.
    #[pyo3(signature = (length, direction="right", pad_id=0, pad_type_id=0, pad_token="[PAD]"))]
    fn pad(
        &mut self,
        length: usize,
        direction: &str,
        pad_id: u32,
        pad_type_id: u32,
        pad_token: &str,
    ) -> PyResult<()> {
        let padding = Padding {
            side: side(direction)?,
            id: pad_id,
            type_id: pad_type_id,
            text: pad_token.into(),
        };
        self.0.pad(length, &padding).map_err(refuse::<LimitError>)
    }

    /// Keeps `max_length` tokens. The rest become windows that overlap by `stride` tokens.
    #[pyo3(signature = (max_length, stride=0, direction="right"))]
    fn truncate(&mut self, max_length: usize, stride: usize, direction: &str) -> PyResult<()> {
        let truncated = self.0.truncate(max_length, stride, side(direction)?);
        truncated.map_err(refuse::<OptionError>)
    }

    /// Adds a special token at the end of every window.
    #[pyo3(signature = (id, token, type_id=0))]
    fn push_special(&mut self, id: u32, token: &str, type_id: u32) {
        self.0.push_special(id, token, type_id);
    }

    /// Gives all tokens of every window this type id.
    fn set_type_id(&mut self, type_id: u32) {
        self.0.set_type_id(type_id);
    }

    /// Marks all tokens of every window as one sequence: 0 is the first of a pair, 1 the second.
    fn set_sequence_id(&mut self, sequence_id: usize) {
        self.0.set_sequence_id(sequence_id);
    }

    /// Replaces each token's offsets, in every window, with `edit(index, token, offsets)`.
    fn edit_offsets(&mut self, edit: &Bound<PyAny>) -> PyResult<()> {
        let (mut edited, mut outcome) = (self.0.clone(), Ok(()));
        edited.edit_offsets(|index, token, offsets| {
            if outcome.is_ok() {
                let answer = edit.call1((index, token, span(offsets[index].clone())));
                outcome = answer
                    .and_then(|answer| answer.extract())
                    .map(|answer| offsets[index] = range(answer));
            }
        });
        outcome.map(|()| self.0 = edited)
    }

    /// A copy in characters, for an encoding made from offsets in the UTF-8 bytes of `texts`.
    #[pyo3(name = "into_char_offsets")]
    fn to_char_offsets(&self, texts: Vec<String>) -> PyResult<Self> {
        // The JSON does not record the unit.
        let bytes: core::Encoding =
            serde_json::from_str(&self.to_json()).expect("an encoding reads its own JSON");
        let texts: Vec<_> = texts.iter().map(String::as_str).collect();
        let chars = bytes.into_char_offsets(&texts);
        chars.map(Self).map_err(refuse::<RequestError>)
    }

    /// The JSON that tokenizers 0.23 pickles an encoding as.
    fn to_json(&self) -> String {
        serde_json::to_string(&self.0).expect("the columns are plain data")
    }

    /// Reads what `to_json` writes.
    #[staticmethod]
    fn from_json(json: &str) -> PyResult<Self> {
        let encoding = serde_json::from_str(json);
        encoding.map(Self).map_err(refuse::<RequestError>)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> (Bound<'py, PyType>, Bound<'py, PyTuple>, String) {
        (py.get_type::<Self>(), PyTuple::empty(py), self.to_json())
    }

    fn __setstate__(&mut self, state: &str) -> PyResult<()> {
        Self::from_json(state).map(|encoding| *self = encoding)
    }
}

fn span(range: Range<CharOffset>) -> Span {
    (range.start.0, range.end.0)
}

fn range((start, end): Span) -> Range<CharOffset> {
    CharOffset(start)..CharOffset(end)
}

fn column<T: Clone + Default>(name: &str, given: Option<Vec<T>>, ids: usize) -> PyResult<Vec<T>> {
    match given {
        None => Ok(vec![T::default(); ids]),
        Some(values) if values.len() == ids => Ok(values),
        Some(values) => Err(refuse::<RequestError>(format_args!(
            "{name} has {} entries for {ids} ids",
            values.len()
        ))),
    }
}

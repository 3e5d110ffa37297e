//! Turning byte offsets into character offsets.

use std::ops::Range;

use crate::{ByteOffset, CharOffset, Encoding, ErrorKind};

/// Why the offsets of an [`Encoding`] do not fit the texts given for it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OffsetError {
    /// A sequence has no text.
    #[error("token {token} belongs to sequence {sequence}, but texts were given for {texts}")]
    MissingText {
        /// The token's index in its window.
        token: usize,
        /// Its sequence.
        sequence: usize,
        /// The number of texts.
        texts: usize,
    },
    /// A token lies outside its text, or ends before it starts.
    #[error("token {token} spans bytes {bytes:?}, which is not within a text of {text_len} bytes")]
    OutOfRange {
        /// The token's index in its window.
        token: usize,
        /// Its offsets.
        bytes: Range<usize>,
        /// The length of its text in bytes.
        text_len: usize,
    },
}

impl OffsetError {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        ErrorKind::Option
    }
}

impl Encoding<ByteOffset> {
    /// The same encoding with its offsets in characters, given the text of each sequence.
    ///
    /// A token that holds only some of a character's bytes spans the whole character.
    ///
    /// # Errors
    /// If a sequence has no text, or a token lies outside its text.
    pub fn into_char_offsets(self, texts: &[&str]) -> Result<Encoding<CharOffset>, OffsetError> {
        let rulers: Vec<_> = texts.iter().map(|text| Ruler::new(text)).collect();
        self.measured_with(&rulers)
    }

    fn measured_with(self, rulers: &[Ruler]) -> Result<Encoding<CharOffset>, OffsetError> {
        let mut offsets = Vec::with_capacity(self.len());
        for (token, span) in self.offsets.iter().enumerate() {
            let sequence = self.token_to_sequence(token).unwrap_or(0);
            let ruler = rulers.get(sequence).ok_or(OffsetError::MissingText {
                token,
                sequence,
                texts: rulers.len(),
            })?;
            let bytes = span.start.0..span.end.0;
            offsets.push(ruler.chars(&bytes).ok_or(OffsetError::OutOfRange {
                token,
                bytes,
                text_len: ruler.text.len(),
            })?);
        }
        let windows = self
            .overflowing
            .into_iter()
            .map(|window| window.measured_with(rulers));
        Ok(Encoding {
            ids: self.ids,
            type_ids: self.type_ids,
            tokens: self.tokens,
            word_ids: self.word_ids,
            offsets,
            special_tokens_mask: self.special_tokens_mask,
            attention_mask: self.attention_mask,
            overflowing: windows.collect::<Result<_, _>>()?,
            sequences: self.sequences,
        })
    }
}

/// Counts the characters before any byte of a text without walking all of it.
struct Ruler<'a> {
    text: &'a str,
    /// How many characters start before each multiple of [`Self::STEP`] bytes.
    marks: Vec<usize>,
}

impl<'a> Ruler<'a> {
    const STEP: usize = 32;

    fn new(text: &'a str) -> Self {
        let mut marks = vec![0];
        let mut total = 0;
        for chunk in text.as_bytes().chunks_exact(Self::STEP) {
            total += char_starts(chunk);
            marks.push(total);
        }
        Self { text, marks }
    }

    fn chars(&self, bytes: &Range<usize>) -> Option<Range<CharOffset>> {
        self.text.as_bytes().get(bytes.clone())?;
        let inside_char = !self.text.is_char_boundary(bytes.start);
        let start = self.starts_before(bytes.start) - usize::from(inside_char);
        let end = if bytes.is_empty() {
            start
        } else {
            self.starts_before(bytes.end)
        };
        Some(CharOffset(start)..CharOffset(end))
    }

    fn starts_before(&self, byte: usize) -> usize {
        let mark = byte / Self::STEP;
        self.marks[mark] + char_starts(&self.text.as_bytes()[mark * Self::STEP..byte])
    }
}

fn char_starts(utf8: &[u8]) -> usize {
    utf8.iter()
        .filter(|&&byte| !matches!(byte, 0x80..0xC0))
        .count()
}

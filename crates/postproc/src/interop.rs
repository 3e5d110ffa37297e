//! Our post-processors inside a tokenizer of the `tokenizers` crate.

use encoding_core::{ByteOffset, CharOffset, Encoding, Offset};

use crate::trim::Unit;
use crate::{PostProcessor, ProcessError};

/// `tokenizers` passes offsets in bytes or in characters, and does not say which.
const EITHER_UNIT: Unit = Unit {
    narrowest: CharOffset::char_width,
    widest: ByteOffset::char_width,
};

/// The trait does not tell bytes from characters, which leaves one case in doubt. In bytes, a
/// prepended space is trimmed, as `tokenizers` itself would, if the rest of its token has exactly
/// one byte more than it has characters (`é`).
impl tokenizers::PostProcessor for PostProcessor {
    fn added_tokens(&self, is_pair: bool) -> usize {
        self.added_tokens(is_pair)
    }

    fn process(
        &self,
        first: tokenizers::Encoding,
        second: Option<tokenizers::Encoding>,
        add_special_tokens: bool,
    ) -> tokenizers::Result<tokenizers::Encoding> {
        let layout = self.layout(second.is_some(), add_special_tokens)?;
        let inputs: [Encoding; 2] = [
            (&first).try_into()?,
            (&second.unwrap_or_default()).try_into()?,
        ];
        Ok(layout.fill(inputs, EITHER_UNIT)?.into())
    }

    /// Takes one sequence or a pair, and returns them merged into one.
    fn process_encodings(
        &self,
        encodings: Vec<tokenizers::Encoding>,
        add_special_tokens: bool,
    ) -> tokenizers::Result<Vec<tokenizers::Encoding>> {
        let count = encodings.len();
        let mut encodings = encodings.into_iter();
        let (Some(first), second, None) = (encodings.next(), encodings.next(), encodings.next())
        else {
            return Err(ProcessError::SequenceCount { count }.into());
        };
        let merged = tokenizers::PostProcessor::process(self, first, second, add_special_tokens)?;
        Ok(vec![merged])
    }
}

//! Everything that happens to tokens after the model has produced them, short of padding.

use encoding_core::{Encoding, Offset, Truncation};

use crate::windows::check_memory;
use crate::{PostProcessor, ProcessError};

/// Truncates a sequence or a pair so that it fits together with its special tokens, then
/// post-processes it, as `Tokenizer::post_process` of `tokenizers` does.
///
/// Without a post-processor, a pair is joined and its second sequence gets type id 1.
///
/// # Errors
/// If the tokens cannot be made to fit, and as [`PostProcessor::process`].
pub fn finish<U: Offset>(
    processor: Option<&PostProcessor>,
    mut first: Encoding<U>,
    mut second: Option<Encoding<U>>,
    truncation: Option<&Truncation>,
    add_special_tokens: bool,
) -> Result<Encoding<U>, ProcessError> {
    if let Some(truncation) = truncation {
        fit(
            processor,
            &mut first,
            second.as_mut(),
            truncation,
            add_special_tokens,
        )?;
    }
    match (processor, second) {
        (Some(processor), second) => processor.process(first, second, add_special_tokens),
        (None, None) => Ok(first),
        (None, Some(mut second)) => {
            check_memory(&first, &second)?;
            first.set_sequence_id(0);
            second.set_sequence_id(1);
            second.set_type_id(1);
            Ok(Encoding::merge([first, second], false))
        }
    }
}

/// The truncation of [`finish`] alone.
#[doc(hidden)]
pub fn fit<U: Offset>(
    processor: Option<&PostProcessor>,
    first: &mut Encoding<U>,
    second: Option<&mut Encoding<U>>,
    truncation: &Truncation,
    add_special_tokens: bool,
) -> Result<(), ProcessError> {
    let max_length = truncation.max_length;
    let added = match processor {
        Some(processor) if add_special_tokens => processor.added_tokens(second.is_some()),
        _ => 0,
    };
    let room = max_length
        .checked_sub(added)
        .ok_or(ProcessError::NoRoom { max_length, added })?;
    Truncation {
        max_length: room,
        ..*truncation
    }
    .apply(first, second)
    .map_err(|cause| ProcessError::Truncation {
        cause,
        max_length,
        added,
    })
}

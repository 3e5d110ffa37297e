//! The decoder of a `tokenizer.json`, and how it can be run one token at a time.

use std::slice;

use tokenizers::{Decoder as _, DecoderWrapper};

use super::{Joining, Piece, alphabet};

#[derive(Debug)]
pub(super) struct Decoder {
    steps: Vec<DecoderWrapper>,
    pub joining: Joining,
}

impl Decoder {
    pub fn new(decoder: DecoderWrapper) -> Self {
        use DecoderWrapper::{ByteFallback, ByteLevel, Fuse, Metaspace, Replace, Sequence, Strip};
        let steps = match &decoder {
            Sequence(sequence) => sequence.get_decoders(),
            one => slice::from_ref(one),
        };
        let replacements = steps.iter().take_while(|it| matches!(it, Replace(_)));
        let joining = match (steps, &steps[replacements.count()..]) {
            ([ByteLevel(_)], _) => Joining::Bytes,
            (_, [ByteFallback(_)] | [ByteFallback(_), Fuse(_)]) => {
                Joining::Fallback { strip: None }
            }
            (_, [ByteFallback(_), Fuse(_), Strip(strip)]) if strip.stop == 0 => Joining::Fallback {
                strip: Some((strip.content, strip.start)),
            },
            _ => Joining::InContext {
                drops_space: steps.iter().any(|it| matches!(it, Metaspace(_))),
            },
        };
        let steps = steps.into();
        Self { steps, joining }
    }

    pub fn decode(&self, texts: Vec<String>) -> tokenizers::Result<Vec<u8>> {
        // The library's decoder would replace invalid UTF-8 before the caller's policy applies.
        if self.joining == Joining::Bytes {
            return Ok(texts.into_iter().flat_map(alphabet::bytes_of).collect());
        }
        Ok(run(&self.steps, texts)?.into())
    }

    /// One token of a vocabulary with [byte fallback](Joining::Fallback).
    pub fn piece(&self, text: String) -> tokenizers::Result<Piece> {
        let is_replacement = |step: &&DecoderWrapper| matches!(step, DecoderWrapper::Replace(_));
        let text = run(self.steps.iter().take_while(is_replacement), vec![text])?;
        let digits = text.strip_prefix("<0x").and_then(|it| it.strip_suffix('>'));
        let byte = digits.and_then(|it| u8::from_str_radix(it, 16).ok().filter(|_| it.len() == 2));
        Ok(byte.map_or(Piece::Text(text), Piece::Byte))
    }
}

fn run<'a>(
    steps: impl IntoIterator<Item = &'a DecoderWrapper>,
    texts: Vec<String>,
) -> tokenizers::Result<String> {
    let decoded = (steps.into_iter()).try_fold(texts, |texts, step| step.decode_chain(texts))?;
    Ok(decoded.concat())
}

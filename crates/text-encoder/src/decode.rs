//! Tokens to text.

use crate::{
    Tokenizer,
    engine::{Joining, Piece},
    error::{Error, Result},
};

/// What decoding does with bytes that are not UTF-8, as when the ids end inside a character.
///
/// It applies to byte-level and tiktoken vocabularies. The decoders of others always replace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum InvalidUtf8 {
    /// Writes U+FFFD in their place.
    #[default]
    Replace,
    /// Leaves them out.
    Ignore,
    /// Refuses with [`Error::InvalidUtf8`].
    Strict,
}

/// How [`Tokenizer::decode_with`] treats ids.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct DecodeOptions {
    /// Leaves special tokens out.
    pub skip_special_tokens: bool,
    /// What becomes of bytes that are not UTF-8.
    pub invalid_utf8: InvalidUtf8,
    /// Reads the ids between Qwen-VL's `<img>` and `</img>` as the bytes of a path; see
    /// [`EncodeOptions::image_pad`](crate::EncodeOptions::image_pad).
    pub image_pad: bool,
}

impl Tokenizer {
    /// The text of `ids`, special tokens included.
    pub fn decode(&self, ids: &[u32]) -> Result<String> {
        self.decode_with(ids, &DecodeOptions::default())
    }

    /// The text of `ids`.
    pub fn decode_with(&self, ids: &[u32], options: &DecodeOptions) -> Result<String> {
        let plain = |ids: &[u32]| self.bytes(ids, options.skip_special_tokens);
        let bytes = match options.image_pad {
            true => self
                .parts
                .image_tags
                .ok_or(Error::NoImageSlots)?
                .read_slots(ids, plain)?,
            false => plain(ids)?,
        };
        match options.invalid_utf8 {
            InvalidUtf8::Replace => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            InvalidUtf8::Ignore => Ok(bytes.utf8_chunks().map(|chunk| chunk.valid()).collect()),
            InvalidUtf8::Strict => String::from_utf8(bytes).map_err(|error| Error::InvalidUtf8 {
                at: error.utf8_error().valid_up_to(),
            }),
        }
    }

    /// The bytes that one id or many stand for, which need not be UTF-8.
    ///
    /// One id keeps the space that it starts with. Several are a text, whose first space
    /// SentencePiece's vocabularies drop, as in [`Self::decode`].
    pub fn decode_bytes(&self, ids: &[u32]) -> Result<Vec<u8>> {
        self.check_ids(ids)?;
        match (self.parts.engine.joining(), ids) {
            (Joining::Fallback { strip }, _) => {
                let mut bytes = Vec::new();
                for &id in ids {
                    match self.piece(id)? {
                        Piece::Text(text) => bytes.extend(text.bytes()),
                        Piece::Byte(byte) => bytes.push(byte),
                    }
                }
                if let Some((unwanted, times)) = strip.filter(|_| ids.len() > 1) {
                    let unwanted = unwanted.to_string().into_bytes();
                    let leading = bytes.chunks(unwanted.len()).take(times);
                    let count = leading.take_while(|&it| it == unwanted).count();
                    bytes.drain(..count * unwanted.len());
                }
                Ok(bytes)
            }
            (Joining::InContext { drops_space: true }, &[id]) => {
                let (first, both) = (self.joined(ids)?, self.joined(&[id, id])?);
                Ok(both.strip_prefix(&*first).unwrap_or(&first).into())
            }
            _ => self.joined(ids),
        }
    }

    pub(crate) fn has_id(&self, id: u32) -> bool {
        self.id_to_token(id).is_some()
    }

    /// What the decoder makes of ids that are in the vocabulary.
    pub(crate) fn joined(&self, ids: &[u32]) -> Result<Vec<u8>> {
        let tokens = ids.iter().map(|&id| (id, self.parts.added.get(id)));
        self.parts.engine.decode(&Vec::from_iter(tokens))
    }

    pub(crate) fn piece(&self, id: u32) -> Result<Piece> {
        self.parts.engine.piece(id, self.parts.added.get(id))
    }

    fn bytes(&self, ids: &[u32], skip_special: bool) -> Result<Vec<u8>> {
        self.check_ids(ids)?;
        let is_kept = |id: &u32| !(skip_special && self.is_special(*id));
        self.joined(&Vec::from_iter(ids.iter().copied().filter(is_kept)))
    }

    fn check_ids(&self, ids: &[u32]) -> Result<()> {
        match ids.iter().find(|&&id| !self.has_id(id)) {
            Some(&id) => Err(Error::UnknownId {
                id,
                vocab_size: self.vocab_size(),
            }),
            None => Ok(()),
        }
    }
}

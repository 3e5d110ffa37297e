//! First-generation Qwen-VL: what its folder does not say, and its way of keeping paths in ids.

use encoding_core::{ByteOffset, Token};

use crate::{
    Tokenizer,
    added::AddedToken,
    error::{Error, Result},
    vocabulary::AddedVocabulary,
};

pub(crate) const FILE: &str = "qwen.tiktoken";
pub(crate) const END_OF_TEXT: &str = "<|endoftext|>";

/// The number of ids between `<img>` and `</img>`.
const SLOTS: usize = 256;
const PAD: &str = "<imgpad>";

/// The special tokens, in the order in which their ids follow the ranks.
pub(crate) fn special_tokens() -> impl Iterator<Item = AddedToken> {
    let chat = [END_OF_TEXT, "<|im_start|>", "<|im_end|>"].map(String::from);
    let spare = (0..205).map(|number| format!("<|extra_{number}|>"));
    let vision = [
        "<ref>", "</ref>", "<box>", "</box>", "<quad>", "</quad>", "<img>", "</img>", PAD,
    ];
    chat.into_iter()
        .chain(spare)
        .chain(vision.map(String::from))
        .map(AddedToken::special)
}

/// The ids of `<img>`, `</img>` and `<imgpad>`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ImageTags {
    open: u32,
    close: u32,
    pad: u32,
}

impl ImageTags {
    pub fn find(added: &AddedVocabulary) -> Option<Self> {
        Some(Self {
            open: added.id("<img>")?,
            close: added.id("</img>")?,
            pad: added.id(PAD)?,
        })
    }

    /// Replaces the tokens between each pair of tags by one id a byte, padded to [`SLOTS`].
    pub fn fill_slots(
        self,
        tokenizer: &Tokenizer,
        tokens: Vec<Token<ByteOffset>>,
    ) -> Result<Vec<Token<ByteOffset>>> {
        let mut filled = Vec::with_capacity(tokens.len());
        let mut first_slot = None;
        for token in tokens {
            match first_slot {
                None if token.id == self.close => return Err(Error::UnclosedImage),
                None => {
                    first_slot = (token.id == self.open).then_some(filled.len() + 1);
                    filled.push(token);
                }
                Some(first) if token.id == self.close => {
                    let bytes = filled.len() - first;
                    if bytes > SLOTS {
                        return Err(Error::ImagePathTooLong {
                            bytes,
                            slots: SLOTS,
                        });
                    }
                    let offsets = token.offsets.start..token.offsets.start;
                    filled.resize(
                        first + SLOTS,
                        Token {
                            id: self.pad,
                            text: PAD.into(),
                            offsets,
                            word: None,
                        },
                    );
                    filled.push(token);
                    first_slot = None;
                }
                Some(_) if tokenizer.is_special(token.id) => {
                    return Err(Error::SpecialInImage { token: token.text });
                }
                Some(_) => filled.extend(tokenizer.decode_bytes(&[token.id])?.into_iter().map(
                    |byte| {
                        let text = tokenizer.id_to_token(byte.into()).unwrap_or_default();
                        Token {
                            id: byte.into(),
                            text,
                            ..token.clone()
                        }
                    },
                )),
            }
        }
        first_slot.map_or(Ok(filled), |_| Err(Error::UnclosedImage))
    }

    /// Decodes `ids`: the slots as the bytes of a path, everything else through `plain`.
    pub fn read_slots(
        self,
        ids: &[u32],
        plain: impl Fn(&[u32]) -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for run in ids.split_inclusive(|&id| id == self.close) {
            let open = run.iter().position(|&id| id == self.open);
            match (open, run.ends_with(&[self.close])) {
                (None, false) => bytes.extend(plain(run)?),
                (Some(open), true) => {
                    bytes.extend(plain(&run[..=open])?);
                    for &id in run[open + 1..run.len() - 1]
                        .iter()
                        .filter(|&&id| id != self.pad)
                    {
                        bytes.push(u8::try_from(id).map_err(|_| Error::NotAPathByte { id })?);
                    }
                    bytes.extend(plain(&[self.close])?);
                }
                _ => return Err(Error::UnclosedImage),
            }
        }
        Ok(bytes)
    }
}

//! Text to tokens.

use std::{cell::OnceCell, ops::Range};

use encoding_core::{CharOffset, Encoding, Offset, Truncation};

use crate::{
    Specials, Tokenizer,
    added::{AddedToken, Counts, Piece},
    engine::{Stretch, Tokens},
    error::{Error, Result},
};

/// How [`Tokenizer::encode_with`] and its kin treat a text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EncodeOptions {
    /// Whether the post-processor adds its tokens, such as `[CLS]`. On by default.
    pub add_special_tokens: bool,
    /// Cuts a long text into windows. Off by default.
    pub truncation: Option<Truncation>,
    /// The special tokens that count when the text holds them; others are text. All by default.
    pub allowed_special: Specials,
    /// The special tokens that the text must not hold. None by default. As in tiktoken,
    /// [`Specials::All`] here means all that are not allowed.
    pub disallowed_special: Specials,
    /// Qwen-VL's original form: the bytes of the path between `<img>` and `</img>` become ids, and
    /// `<imgpad>` fills them up to 256. Off by default, when the path is ordinary text.
    pub image_pad: bool,
    /// Whether what truncation cuts off is kept as overflow windows. On by default. The windows of
    /// a pair are joined each with each, so their memory grows with the square of the length.
    pub overflowing: bool,
}

impl Default for EncodeOptions {
    fn default() -> Self {
        Self {
            add_special_tokens: true,
            truncation: None,
            allowed_special: Specials::All,
            disallowed_special: Specials::None,
            image_pad: false,
            overflowing: true,
        }
    }
}

impl Tokenizer {
    /// Encodes one text with the default options. Offsets count bytes.
    pub fn encode(&self, text: &str) -> Result<Encoding> {
        self.encode_with(text, None, &EncodeOptions::default())
    }

    /// Encodes a text or a pair. Offsets count bytes.
    pub fn encode_with(
        &self,
        text: &str,
        pair: Option<&str>,
        options: &EncodeOptions,
    ) -> Result<Encoding> {
        let first = self.sequence(text, options)?;
        let second = pair.map(|pair| self.sequence(pair, options)).transpose()?;
        self.finish(first, second, options)
    }

    /// Encodes a text or a pair. Offsets count characters, as in Python.
    pub fn encode_chars(
        &self,
        text: &str,
        pair: Option<&str>,
        options: &EncodeOptions,
    ) -> Result<Encoding<CharOffset>> {
        let sequence = |text| {
            self.sequence(text, options)?
                .into_char_offsets(&[text])
                .map_err(Error::engine)
        };
        let (first, second) = (sequence(text)?, pair.map(sequence).transpose()?);
        self.finish(first, second, options)
    }

    /// The ids of [`Self::encode_with`] alone, which are much quicker to get.
    pub fn ids(&self, text: &str, options: &EncodeOptions) -> Result<Vec<u32>> {
        if options.truncation.is_some() || options.image_pad {
            return Ok(self.encode_with(text, None, options)?.into_ids());
        }
        let ids = self.with_policy(text, options, |counts| {
            self.ids_of(
                text,
                &self.parts.matcher.split(text, 0..text.len(), counts),
                counts,
            )
        })?;
        Ok(self.framed(ids, options.add_special_tokens, |id| id))
    }

    fn finish<U: Offset>(
        &self,
        mut first: Encoding<U>,
        mut second: Option<Encoding<U>>,
        options: &EncodeOptions,
    ) -> Result<Encoding<U>> {
        let (processor, add) = (self.post_processor(), options.add_special_tokens);
        if let Some(truncation) = &options.truncation {
            postproc::fit(processor, &mut first, second.as_mut(), truncation, add)?;
        }
        if !options.overflowing {
            first.clear_overflowing();
            second.iter_mut().for_each(Encoding::clear_overflowing);
        }
        Ok(postproc::finish(processor, first, second, None, add)?)
    }

    fn sequence(&self, text: &str, options: &EncodeOptions) -> Result<Encoding> {
        let tokens = self.with_policy(text, options, |counts| {
            self.tokens_of(
                text,
                &self.parts.matcher.split(text, 0..text.len(), counts),
                counts,
            )
        })?;
        if !options.image_pad {
            return Ok(tokens.list.into_iter().collect());
        }
        let tags = self.parts.image_tags.ok_or(Error::NoImageSlots)?;
        Ok(tags.fill_slots(self, tokens.list)?.into_iter().collect())
    }

    /// Runs `encode` with the options' verdict on each special token.
    fn with_policy<T>(
        &self,
        text: &str,
        options: &EncodeOptions,
        encode: impl FnOnce(Counts) -> Result<T>,
    ) -> Result<T> {
        options.allowed_special.check(self)?;
        options.disallowed_special.check(self)?;
        let refused = OnceCell::new();
        let encoded = encode(&|token: &AddedToken, found: Range<usize>| {
            let allowed = !token.special || options.allowed_special.contains(&token.content);
            let disallowed = match &options.disallowed_special {
                Specials::All => !allowed,
                listed => listed.contains(&token.content),
            };
            if disallowed {
                refused.get_or_init(|| Error::Disallowed {
                    token: text[found.clone()].into(),
                    at: found.start,
                });
            }
            allowed
        });
        refused.into_inner().map_or(encoded, Err)
    }

    pub(crate) fn ids_of(&self, whole: &str, pieces: &[Piece], counts: Counts) -> Result<Vec<u32>> {
        let mut ids = Vec::with_capacity(whole.len() / 4);
        for (range, token) in pieces {
            match token {
                Some(token) => ids.push(token.id),
                None => self.parts.engine.ids(
                    &Stretch {
                        whole,
                        range: range.clone(),
                        counts,
                    },
                    &mut ids,
                )?,
            }
        }
        Ok(ids)
    }

    pub(crate) fn tokens_of(
        &self,
        whole: &str,
        pieces: &[Piece],
        counts: Counts,
    ) -> Result<Tokens> {
        let mut tokens = Tokens::default();
        for (range, token) in pieces {
            match token {
                Some(token) => {
                    tokens.push(token.id, whole[range.clone()].into(), range.clone());
                    tokens.end_word();
                }
                None => self.parts.engine.tokens(
                    &Stretch {
                        whole,
                        range: range.clone(),
                        counts,
                    },
                    &mut tokens,
                )?,
            }
        }
        Ok(tokens)
    }

    /// Puts the post-processor's tokens around `inner`, if `add` says so.
    pub(crate) fn framed<T>(
        &self,
        mut inner: Vec<T>,
        add: bool,
        item: impl Fn(u32) -> T,
    ) -> Vec<T> {
        if add {
            inner.splice(0..0, self.frame.before.iter().copied().map(&item));
            inner.extend(self.frame.after.iter().copied().map(&item));
        }
        inner
    }
}

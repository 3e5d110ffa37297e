//! The normaliser, splitter, model and decoder of a `tokenizer.json`, run by tokenizers 0.23
//! wherever there is no shortcut.

use std::panic::{self, AssertUnwindSafe};

use encoding_core::Side;
use postproc::PostProcessor;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use tokenizers::{
    DecoderWrapper, NormalizedString, Normalizer, NormalizerWrapper, OffsetReferential, OffsetType,
    PreTokenizedString, PreTokenizer, PreTokenizerWrapper, normalizer::Range,
};

use super::{
    Engine, Joining, Piece, Stretch, Tokens,
    decoder::Decoder,
    model::Model,
    shortcut::{self, Shortcut},
};
use crate::{
    added::{AddedToken, Matcher},
    error::{Error, Result},
    mistral,
};

/// A `tokenizer.json`, parsed.
pub(crate) struct TokenizerJson {
    pub pipeline: Pipeline,
    pub added: Vec<AddedToken>,
    pub post_processor: Option<PostProcessor>,
    pub padding: Option<SavedPadding>,
    pub truncation: Option<SavedTruncation>,
}

#[derive(Deserialize)]
pub(crate) struct SavedPadding {
    strategy: tokenizers::PaddingStrategy,
    direction: tokenizers::PaddingDirection,
    pub pad_token: String,
    pub pad_to_multiple_of: Option<usize>,
}

impl SavedPadding {
    pub fn length(&self) -> Option<usize> {
        match self.strategy {
            tokenizers::PaddingStrategy::Fixed(length) => Some(length),
            tokenizers::PaddingStrategy::BatchLongest => None,
        }
    }

    pub fn side(&self) -> Side {
        match self.direction {
            tokenizers::PaddingDirection::Left => Side::Left,
            tokenizers::PaddingDirection::Right => Side::Right,
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct SavedTruncation {
    pub max_length: usize,
}

impl TokenizerJson {
    /// The error is the reason in words, with the line where the parser knows it.
    pub fn parse(json: &str, fix_mistral_regex: bool) -> Result<Self, String> {
        guarded(|| Self::parse_unguarded(json, fix_mistral_regex))
    }

    fn parse_unguarded(json: &str, fix_mistral_regex: bool) -> tokenizers::Result<Self> {
        #[derive(Deserialize)]
        struct File<'a> {
            #[serde(default)]
            added_tokens: Vec<AddedToken>,
            #[serde(default)]
            normalizer: Value,
            #[serde(default)]
            pre_tokenizer: Value,
            #[serde(borrow)]
            model: &'a RawValue,
            post_processor: Option<PostProcessor>,
            decoder: Option<DecoderWrapper>,
            padding: Option<SavedPadding>,
            truncation: Option<SavedTruncation>,
        }

        let mut file: File = serde_json::from_str(json)?;
        let model = Model::parse(file.model.get())?;
        if fix_mistral_regex && model.len() >= mistral::FEWEST_TOKENS {
            mistral::fix(&mut file.pre_tokenizer);
        }
        let pipeline = Pipeline {
            shortcut: match &model {
                Model::Bpe(bpe) => shortcut::recognise(&file.normalizer, &file.pre_tokenizer, bpe),
                Model::Library(_) => None,
            },
            normaliser: serde_json::from_value(file.normalizer)?,
            normalised_tokens: Matcher::new([])?,
            pre_tokenizer: serde_json::from_value(file.pre_tokenizer)?,
            model,
            decoder: file.decoder.map(Decoder::new),
        };
        let File {
            added_tokens: added,
            post_processor,
            padding,
            truncation,
            ..
        } = file;
        Ok(Self {
            pipeline,
            added,
            post_processor,
            padding,
            truncation,
        })
    }
}

#[derive(Debug)]
pub(crate) struct Pipeline {
    normaliser: Option<NormalizerWrapper>,
    normalised_tokens: Matcher,
    pre_tokenizer: Option<PreTokenizerWrapper>,
    model: Model,
    shortcut: Option<Box<dyn Shortcut>>,
    decoder: Option<Decoder>,
}

impl Pipeline {
    /// Takes on the added tokens that are matched after normalisation.
    pub fn with_added<'a>(mut self, added: impl Iterator<Item = &'a AddedToken>) -> Result<Self> {
        let normalised = added.filter(|token| token.is_normalised());
        let spellings: Result<Vec<_>> = normalised
            .map(|token| Ok((self.spelling(token)?, token.clone())))
            .collect();
        self.normalised_tokens = Matcher::new(spellings?)?;
        Ok(self)
    }

    /// The text by which an added token is found, and as which it is decoded.
    fn spelling(&self, token: &AddedToken) -> Result<String> {
        let mut spelling = NormalizedString::from(token.content.as_str());
        if token.is_normalised() {
            guarded(|| self.normalise(&mut spelling)).map_err(Error::engine)?;
        }
        Ok(spelling.get().into())
    }

    /// What the decoder is given for a token.
    fn text(&self, id: u32, added: Option<&AddedToken>) -> Result<String> {
        match added {
            Some(token) => self.spelling(token),
            None => Ok(self.id_to_token(id).unwrap_or_default()),
        }
    }

    fn normalise(&self, text: &mut NormalizedString) -> tokenizers::Result<()> {
        self.normaliser
            .as_ref()
            .map_or(Ok(()), |normaliser| normaliser.normalize(text))
    }

    /// The shortcut, unless added tokens must be sought in a text that the normaliser changes.
    fn shortcut(&self, text: &str) -> Option<&dyn Shortcut> {
        let shortcut = self.shortcut.as_deref()?;
        (self.normalised_tokens.is_empty() || shortcut.is_normal(text)).then_some(shortcut)
    }

    /// Cuts a stretch that may take the shortcut at the added tokens in it.
    fn parts<'a>(
        &'a self,
        stretch: &'a Stretch,
    ) -> impl Iterator<Item = (Stretch<'a>, Option<&'a AddedToken>)> {
        let Stretch { whole, counts, .. } = *stretch;
        let pieces = self
            .normalised_tokens
            .split(whole, stretch.range.clone(), counts);
        let filled = pieces.into_iter().filter(|(range, _)| !range.is_empty());
        filled.map(move |(range, token)| {
            (
                Stretch {
                    whole,
                    range,
                    counts,
                },
                token,
            )
        })
    }

    /// Runs every step. The result's offsets count from the returned byte of the whole text.
    fn run(&self, stretch: &Stretch) -> tokenizers::Result<(PreTokenizedString, usize)> {
        // `Metaspace` treats a text at offset 0 specially, so a later stretch must not be there.
        let lead = stretch.range.start.min(1);
        let origin = stretch.range.start - lead;
        let padded = NormalizedString::from(format!("{:lead$}{}", "", stretch.text()));
        let mut text = padded
            .slice(Range::Original(lead..))
            .ok_or("an empty stretch")?;
        self.normalise(&mut text)?;

        let mut words = PreTokenizedString::from(text);
        if !self.normalised_tokens.is_empty() {
            words.split(|_, text| self.split_added(&text, stretch))?;
        }
        if let Some(pre_tokenizer) = &self.pre_tokenizer {
            pre_tokenizer.pre_tokenize(&mut words)?;
        }
        words.tokenize(|word| self.model.tokenize(word.get()))?;
        Ok((words, origin))
    }

    fn split_added(
        &self,
        text: &NormalizedString,
        stretch: &Stretch,
    ) -> tokenizers::Result<Vec<Split>> {
        let counts = |token: &AddedToken, found| {
            let source = text
                .convert_offsets(Range::Normalized(found))
                .unwrap_or_default();
            let start = stretch.range.start;
            (stretch.counts)(token, start + source.start..start + source.end)
        };
        let pieces = self
            .normalised_tokens
            .split(text.get(), 0..text.len(), &counts);
        let cut = |(range, token): (_, Option<&AddedToken>)| {
            let piece = text
                .slice(Range::Normalized(range))
                .ok_or("a cut inside a character")?;
            let whole = |token: &AddedToken| {
                vec![tokenizers::Token::new(
                    token.id,
                    piece.get().into(),
                    (0, piece.len()),
                )]
            };
            let tokens = token.map(whole);
            Ok((piece, tokens))
        };
        pieces.into_iter().map(cut).collect()
    }
}

type Split = (NormalizedString, Option<Vec<tokenizers::Token>>);

impl Engine for Pipeline {
    fn ids(&self, stretch: &Stretch, out: &mut Vec<u32>) -> Result<()> {
        if let Some(shortcut) = self.shortcut(stretch.text()) {
            for (part, token) in self.parts(stretch) {
                match token {
                    Some(token) => out.push(token.id),
                    None => shortcut.ids(&part, out)?,
                }
            }
            return Ok(());
        }
        let run = || {
            let (words, _) = self.run(stretch)?;
            out.extend(words.into_encoding(None, 0, OffsetType::None)?.get_ids());
            Ok(())
        };
        guarded(run).map_err(Error::engine)
    }

    fn tokens(&self, stretch: &Stretch, out: &mut Tokens) -> Result<()> {
        if let Some(shortcut) = self.shortcut(stretch.text())
            && shortcut.can_locate(stretch.text())
        {
            for (part, token) in self.parts(stretch) {
                match token {
                    Some(token) => {
                        out.push(token.id, part.text().into(), part.range);
                        out.end_word();
                    }
                    None => shortcut.tokens(&part, out)?,
                }
            }
            return Ok(());
        }
        let run = || {
            let (words, origin) = self.run(stretch)?;
            let first_word = out.word;
            let count = words
                .get_splits(OffsetReferential::Original, OffsetType::Byte)
                .len();
            let encoding = words.into_encoding(None, 0, OffsetType::Byte)?;
            for (at, &id) in encoding.get_ids().iter().enumerate() {
                let (start, end) = encoding.get_offsets()[at];
                out.word = first_word + encoding.get_word_ids()[at].unwrap_or_default();
                out.push(
                    id,
                    encoding.get_tokens()[at].clone(),
                    origin + start..origin + end,
                );
            }
            out.word = first_word + u32::try_from(count)?;
            Ok(())
        };
        guarded(run).map_err(Error::engine)
    }

    fn decode(&self, tokens: &[(u32, Option<&AddedToken>)]) -> Result<Vec<u8>> {
        let texts = tokens.iter().map(|&(id, added)| self.text(id, added));
        let texts = texts.collect::<Result<Vec<_>>>()?;
        match &self.decoder {
            Some(decoder) => guarded(|| decoder.decode(texts)).map_err(Error::engine),
            None => Ok(texts.join(" ").into()),
        }
    }

    fn joining(&self) -> Joining {
        let spaced = Joining::InContext { drops_space: false };
        self.decoder.as_ref().map_or(spaced, |it| it.joining)
    }

    fn piece(&self, id: u32, added: Option<&AddedToken>) -> Result<Piece> {
        let (decoder, text) = (self.decoder.as_ref(), self.text(id, added)?);
        guarded(|| decoder.expect("it has byte fallback").piece(text)).map_err(Error::engine)
    }

    fn token_to_id(&self, token: &str) -> Option<u32> {
        self.model.id(token)
    }

    fn id_to_token(&self, id: u32) -> Option<String> {
        self.model.token(id)
    }

    fn vocab_size(&self) -> usize {
        self.model.len()
    }
}

/// The library panics on some damaged files, and when its regex engine runs out of retries.
fn guarded<T>(work: impl FnOnce() -> tokenizers::Result<T>) -> Result<T, String> {
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result.map_err(|error| error.to_string()),
        Err(panic) => Err(panic
            .downcast::<String>()
            .map_or("the engine failed".into(), |text| *text)),
    }
}

//! The model of a `tokenizer.json`: what turns one word into tokens.

use std::sync::Arc;

use serde::Deserialize;
use tokenizers::{Model as _, ModelWrapper, Token};

use super::bpe::Bpe;

#[derive(Debug)]
pub(super) enum Model {
    Bpe(Arc<Bpe>),
    /// Any other kind, and BPE with affixes or an irregular vocabulary.
    Library(Box<ModelWrapper>),
}

impl Model {
    pub fn parse(json: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Head {
            r#type: Option<String>,
            dropout: Option<f32>,
        }

        if let Some(bpe) = Bpe::read(json) {
            return Ok(Self::Bpe(bpe.into()));
        }
        let in_model = |error| format!("in \"model\": {error}");
        let head: Head = serde_json::from_str(json).map_err(in_model)?;
        if head.dropout.is_some_and(|rate| rate > 0.0) {
            return Err("\"dropout\" makes the ids random; set it to null".into());
        }
        // Naming the type spares the wrapper from copying the whole vocabulary to find it out.
        let model = match head.r#type.as_deref() {
            Some("BPE") => serde_json::from_str(json).map(ModelWrapper::BPE),
            _ => serde_json::from_str(json),
        };
        Ok(Self::Library(model.map_err(in_model)?.into()))
    }

    pub fn tokenize(&self, word: &str) -> tokenizers::Result<Vec<Token>> {
        match self {
            Self::Bpe(bpe) => {
                let tokens = bpe.tokenize(word).into_iter().map(|(id, bytes)| {
                    let text = bpe.token(id).unwrap_or_default();
                    Token::new(id, text.into(), (bytes.start, bytes.end))
                });
                Ok(tokens.collect())
            }
            Self::Library(model) => model.tokenize(word),
        }
    }

    pub fn id(&self, token: &str) -> Option<u32> {
        match self {
            Self::Bpe(bpe) => bpe.id(token),
            Self::Library(model) => model.token_to_id(token),
        }
    }

    pub fn token(&self, id: u32) -> Option<String> {
        match self {
            Self::Bpe(bpe) => bpe.token(id).map(String::from),
            Self::Library(model) => model.id_to_token(id),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Bpe(bpe) => bpe.len(),
            Self::Library(model) => model.get_vocab_size(),
        }
    }
}

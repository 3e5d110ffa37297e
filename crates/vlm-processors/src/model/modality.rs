//! How a model takes one kind of item.

use std::sync::Arc;

use text_encoder::Tokenizer;

use crate::{
    error::Result,
    family::{Kind, Spec, Vision},
    settings::Settings,
};

type Load = fn(&Settings) -> Result<Vision>;

#[derive(Debug)]
pub(crate) struct Modality {
    pub kind: Kind,
    /// What the template writes for an item.
    pub placeholder: String,
    /// The token that is repeated for an item's features.
    pub fill_token: String,
    /// An image encoder has none, and no run to fill with it.
    pub fill_id: Option<u32>,
    pub vision: Vision,
    /// What `vision` was made from, and how.
    pub settings: Settings,
    load: Load,
}

impl Modality {
    pub fn images(
        spec: &Spec,
        load: Load,
        settings: Settings,
        tokenizer: &Tokenizer,
    ) -> Result<Arc<Self>> {
        const KEY: &str = "image_token";
        let vision = load(&settings)?;
        let named = settings.named_token(KEY).or(settings.processor.text(KEY)?);
        let usual = named
            .filter(|_| spec.takes_text)
            .unwrap_or(spec.image_token);
        let placeholder = vision.placeholder.as_deref().unwrap_or(usual);
        let fill_token = vision.fill_token.as_deref().unwrap_or(placeholder);
        let missing = |token| format!("{token} is not in the vocabulary");
        let id = |token| match tokenizer.token_to_id(token) {
            None if spec.takes_text => Err(settings.tokenizer.refuse(KEY, missing(token))),
            id => Ok(id),
        };
        Ok(Arc::new(Self {
            kind: Kind::Image,
            placeholder: placeholder.into(),
            fill_token: fill_token.into(),
            fill_id: id(placeholder).and(id(fill_token))?,
            vision,
            settings,
            load,
        }))
    }

    /// The same with other image settings, which change no token's name.
    pub fn reloaded(&self, settings: Settings) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            placeholder: self.placeholder.clone(),
            fill_token: self.fill_token.clone(),
            vision: (self.load)(&settings)?,
            settings,
            ..*self
        }))
    }
}

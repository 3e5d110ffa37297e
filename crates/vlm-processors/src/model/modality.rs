//! How a model takes one kind of item.

use std::sync::Arc;

use text_encoder::Tokenizer;

use crate::{
    error::Result,
    family::{Kind, Motion, Spec, VideoSpec, Vision},
    settings::{Settings, VIDEO_CLASS},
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
        let named = settings.named_token(KEY).or(settings.processor.text(KEY)?);
        let usual = named
            .filter(|_| spec.takes_text)
            .unwrap_or(spec.image_token);
        let images = Self::new(load, usual.into(), settings, tokenizer)?;
        let tokens = [&images.placeholder, &images.fill_token];
        for token in tokens.into_iter().filter(|_| spec.takes_text) {
            images.require(KEY, token, tokenizer)?;
        }
        Ok(images)
    }

    /// The placeholder of a video need not be a token.
    pub fn videos(
        spec: &VideoSpec,
        mut settings: Settings,
        tokenizer: &Tokenizer,
    ) -> Result<Arc<Self>> {
        const KEY: &str = "video_token";
        if settings
            .image
            .text(VIDEO_CLASS)?
            .is_some_and(|class| class != spec.class)
        {
            let reason = format!("this model is supported with {}", spec.class);
            return Err(settings.image.refuse_value(VIDEO_CLASS, reason));
        } else if !spec.has("max_pixels") {
            settings.image.remove(&["min_pixels", "max_pixels"]);
        }
        settings.take_saved_keywords(spec.all_settings());
        let named = settings.named_token(KEY).or(settings.processor.text(KEY)?);
        let videos = Self::new(
            spec.load,
            named.unwrap_or(spec.token).into(),
            settings,
            tokenizer,
        )?;
        videos.require(KEY, &videos.fill_token, tokenizer)?;
        Ok(videos)
    }

    /// `usual` is the placeholder, unless the family has another.
    fn new(
        load: Load,
        usual: String,
        settings: Settings,
        tokenizer: &Tokenizer,
    ) -> Result<Arc<Self>> {
        let vision = load(&settings)?;
        let placeholder = vision.placeholder.clone().unwrap_or(usual);
        let fill_token = vision.fill_token.as_ref().unwrap_or(&placeholder).clone();
        Ok(Arc::new(Self {
            kind: vision.kind(),
            fill_id: tokenizer.token_to_id(&fill_token),
            placeholder,
            fill_token,
            vision,
            settings,
            load,
        }))
    }

    fn require(&self, key: &str, token: &str, tokenizer: &Tokenizer) -> Result<u32> {
        let missing =
            || (self.settings.tokenizer).refuse(key, format!("{token} is not in the vocabulary"));
        tokenizer.token_to_id(token).ok_or_else(missing)
    }

    pub fn motion(&self) -> &Motion {
        self.vision
            .motion
            .as_ref()
            .expect("only a video has frames")
    }

    /// The same with other settings, which change no token's name.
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

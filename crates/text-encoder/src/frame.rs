//! What goes around a text: the post-processor, and the ids that it adds.

use encoding_core::{Encoding, Token};
use postproc::PostProcessor;

use crate::{
    Tokenizer,
    error::{Error, Result},
};

#[derive(Debug, Default)]
pub(crate) struct Frame {
    pub post_processor: Option<PostProcessor>,
    /// The ids that it puts before a single text.
    pub before: Vec<u32>,
    /// Those that it puts after one.
    pub after: Vec<u32>,
}

impl Frame {
    /// One token through the post-processor shows what it puts around any text.
    fn of(post_processor: Option<PostProcessor>) -> Result<Self> {
        let stand_in = Token {
            id: 0,
            text: String::new(),
            offsets: Default::default(),
            word: None,
        };
        let text: Encoding = [stand_in].into_iter().collect();
        let framed = postproc::finish(post_processor.as_ref(), text, None, None, true)?;
        let (ids, is_added) = (framed.ids(), framed.special_tokens_mask());
        match Vec::from_iter((0..ids.len()).filter(|&at| is_added[at] == 0))[..] {
            [at] => Ok(Self {
                post_processor,
                before: ids[..at].into(),
                after: ids[at + 1..].into(),
            }),
            _ => Err(Error::RepeatedText),
        }
    }
}

impl Tokenizer {
    /// The same tokenizer with another post-processor, or with none. The two share a vocabulary.
    ///
    /// # Errors
    /// If the post-processor cannot process a single text, or repeats it.
    pub fn with_post_processor(&self, post_processor: Option<PostProcessor>) -> Result<Self> {
        Ok(Self {
            parts: self.parts.clone(),
            frame: Frame::of(post_processor)?.into(),
        })
    }
}

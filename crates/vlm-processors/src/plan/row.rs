//! One request's tokens, with its placeholders expanded.

use std::ops::Range;

use text_encoder::Prompt;

use super::{Notice, PlannedImage};
use crate::{
    ImagePart, Processor, Request,
    chat::Chat,
    error::{Error, Result},
    fill::reserve,
    request::Picture,
};

/// The plan for one request.
#[derive(Clone, Debug)]
pub struct Row {
    ids: Vec<u32>,
    /// Whether each token is to be learnt. Empty unless labels are wanted.
    pub(crate) learnt: Vec<bool>,
    images: Vec<PlannedImage>,
    notices: Vec<Notice>,
}

impl Row {
    /// The exact number of tokens, without padding.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Whether there are no tokens at all.
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// The token ids, without padding.
    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// The images in order.
    pub fn images(&self) -> &[PlannedImage] {
        &self.images
    }

    /// What was changed to fit a budget, and what the template made impossible.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    pub(crate) fn of_chat(processor: &Processor, request: &Request) -> Result<Self> {
        let chat = Chat::new(processor, request)?;
        let (prompt, notices) = chat.checked_prompt()?;
        let pictures = PlannedImage::open(processor, request.images())?;
        let draft = Draft::of_chat(
            processor,
            &chat,
            &prompt,
            &pictures,
            processor.options().labels,
        )?;
        let mut draft = draft.within_budget(processor, Some((request, &pictures)))?;
        draft.notices.splice(0..0, notices);
        draft.expand(processor)
    }

    pub(crate) fn of_prompts(
        processor: &Processor,
        prompts: &[&str],
        groups: &[Vec<ImagePart>],
        add_special_tokens: bool,
    ) -> Result<Vec<Self>> {
        if processor.options().labels {
            return Err(Error::Option {
                name: "labels",
                problem: "need a chat, not a finished prompt".into(),
            });
        }
        let placeholders = |prompt: &&str| prompt.matches(processor.image_token()).count();
        let (wanted, given) = (
            prompts.iter().map(placeholders).sum(),
            groups.iter().map(Vec::len).sum(),
        );
        if wanted != given {
            return Err(Error::PlaceholderCount {
                placeholders: wanted,
                images: given,
            });
        }
        for prompt in prompts {
            processor
                .options()
                .limits
                .check_request(placeholders(prompt), prompt.len())?;
        }
        let group_sizes = groups
            .iter()
            .flat_map(|group| group.iter().map(|_| group.len()));
        let mut pictures = PlannedImage::open(processor, groups.iter().flatten())?
            .into_iter()
            .zip(group_sizes);
        let mut row = |prompt: &&str| {
            let own = pictures.by_ref().take(placeholders(prompt));
            let images = own.map(|(picture, group)| PlannedImage::new(processor, picture, group));
            let ids = processor
                .tokenizer()
                .prompt_ids(&Prompt::trusted(*prompt), add_special_tokens)?;
            Draft::new(processor, ids, images.collect::<Result<_>>()?)?
                .within_budget(processor, None)?
                .expand(processor)
        };
        let rows = prompts.iter().enumerate();
        rows.map(|(index, prompt)| {
            row(prompt).map_err(|error| error.in_batch(index, prompts.len()))
        })
        .collect()
    }
}

/// A row with one placeholder for each image, whose length is known but not yet paid for.
pub(super) struct Draft {
    ids: Vec<u32>,
    learnt: Vec<bool>,
    pub images: Vec<PlannedImage>,
    pub notices: Vec<Notice>,
}

impl Draft {
    fn new(processor: &Processor, ids: Vec<u32>, images: Vec<PlannedImage>) -> Result<Self> {
        match ids
            .iter()
            .filter(|&&id| id == processor.model.image_id)
            .count()
        {
            placeholders if placeholders != images.len() => Err(Error::PlaceholderCount {
                placeholders,
                images: images.len(),
            }),
            _ => Ok(Self {
                ids,
                learnt: Vec::new(),
                images,
                notices: Vec::new(),
            }),
        }
    }

    pub fn of_chat(
        processor: &Processor,
        chat: &Chat,
        prompt: &Prompt,
        pictures: &[Picture],
        labels: bool,
    ) -> Result<Self> {
        let plan =
            |picture: &Picture| PlannedImage::new(processor, picture.clone(), pictures.len());
        let images = pictures.iter().map(plan).collect::<Result<_>>()?;
        let tokenizer = processor.tokenizer();
        // A template that writes the BOS token gets no second one from the post-processor.
        let add_special_tokens = !tokenizer
            .named_token("bos_token")
            .is_some_and(|bos| prompt.has_token_at(bos, 0));
        if !labels {
            return Self::new(
                processor,
                tokenizer.prompt_ids(prompt, add_special_tokens)?,
                images,
            );
        }
        let targets = chat.targets(prompt)?;
        let (ids, bytes): (Vec<_>, Vec<_>) = tokenizer
            .prompt_tokens(prompt, add_special_tokens)?
            .into_iter()
            .unzip();
        let learnt = overlapping(&bytes, &targets.ranges);
        Ok(Self {
            learnt,
            notices: targets.notices,
            ..Self::new(processor, ids, images)?
        })
    }

    pub fn len(&self) -> u64 {
        let text = (self.ids.len() - self.images.len()) as u64;
        self.images
            .iter()
            .map(PlannedImage::tokens)
            .fold(text, u64::saturating_add)
    }

    fn expand(mut self, processor: &Processor) -> Result<Row> {
        let (options, image_id) = (processor.options(), processor.model.image_id);
        let pixel_bytes = self.images.iter().map(PlannedImage::pixel_bytes);
        options
            .limits
            .check_output(pixel_bytes.fold(self.len().saturating_mul(8), u64::saturating_add))?;
        let mut ids = reserve(self.len() as usize)?;
        let mut learnt = reserve(if options.labels { ids.capacity() } else { 0 })?;
        let mut images = self.images.iter_mut();
        for (at, &id) in self.ids.iter().enumerate() {
            let Some(image) = (id == image_id).then(|| images.next()).flatten() else {
                ids.push(id);
                learnt.extend(self.learnt.get(at));
                continue;
            };
            let mut span: Option<Range<usize>> = None;
            for &(id, count) in &image.runs {
                let start = ids.len();
                ids.resize(start + count as usize, id);
                if id == image_id {
                    span = Some(span.map_or(start, |span| span.start)..ids.len());
                }
            }
            image.span = span.unwrap_or_default();
            if options.labels {
                learnt.resize(ids.len(), false);
            }
        }
        if options.labels && !learnt.contains(&true) {
            return Err(Error::NothingToLearn);
        }
        Ok(Row {
            ids,
            learnt,
            images: self.images,
            notices: self.notices,
        })
    }
}

/// Whether each token shares a byte with a target. Both lists are in the order of their starts.
fn overlapping(tokens: &[Range<usize>], targets: &[Range<usize>]) -> Vec<bool> {
    let mut targets = targets
        .iter()
        .filter(|target| !target.is_empty())
        .peekable();
    let overlaps = |token: &Range<usize>| {
        while targets
            .next_if(|target| target.end <= token.start)
            .is_some()
        {}
        !token.is_empty()
            && targets
                .peek()
                .is_some_and(|target| target.start < token.end)
    };
    tokens.iter().map(overlaps).collect()
}

//! One request's tokens, with its placeholders expanded.

use encoding_core::Side;
use text_encoder::Prompt;

use super::{
    PlannedImage,
    draft::{Draft, Script, Wanted},
    item::{self, Item},
};
use crate::{
    ImagePart, Notice, Processor, Request,
    chat::Chat,
    error::{Error, Result},
    family::Kind,
    memory::reserve,
};

/// The plan for one request.
#[derive(Clone, Debug)]
pub struct Row {
    ids: Vec<u32>,
    /// Whether each token is to be learnt. Empty unless labels are wanted.
    pub(crate) learnt: Vec<bool>,
    images: Vec<PlannedImage>,
    notices: Vec<Notice>,
    /// Whether the post-processor has put its tokens around the text.
    is_framed: bool,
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

    /// The items of every kind.
    pub(crate) fn items(&self) -> impl Iterator<Item = &Item> {
        self.images.iter().map(|image| &image.0)
    }

    pub(crate) fn items_of(&self, kind: Kind) -> impl Iterator<Item = &Item> {
        self.items().filter(move |item| item.modality.kind == kind)
    }

    pub(super) fn of_chat(
        processor: &Processor,
        request: &Request,
        add_special_tokens: bool,
    ) -> Result<Self> {
        let own = processor.for_request(request)?;
        let processor = own.as_ref().unwrap_or(processor);
        if !processor.model.spec.takes_text {
            return Self::without_text(processor, request);
        }
        let chat = Chat::new(processor, request)?;
        let pictures = item::open(processor, request.images())?;
        let wanted = Wanted {
            labels: processor.options().labels,
            add_special_tokens,
        };
        let draft = Draft::of_chat(processor, chat, &pictures, wanted)?;
        let draft = draft.within_budget(processor, Some((request, &pictures, wanted)))?;
        Self::expand(draft, processor)
    }

    /// An image encoder's row, which has no token.
    fn without_text(processor: &Processor, request: &Request) -> Result<Self> {
        let (mut messages, count) = (request.messages.iter(), request.images().count());
        if let Some(index) = messages.position(|it| it.texts().any(|text| !text.is_empty())) {
            processor
                .model
                .require_text(format!("the text of messages[{index}]"))?;
        } else if count == 0 {
            return Err(Error::request("the request", "has no image"));
        }
        processor.options().limits.check_request(count, 0)?;
        let pictures = item::open(processor, request.images())?;
        let items = item::of_row(processor, pictures.iter().map(|it| (it, count)))?;
        Ok(Self {
            ids: Vec::new(),
            learnt: Vec::new(),
            images: items.into_iter().map(PlannedImage).collect(),
            notices: request.detail_notices().collect(),
            is_framed: false,
        })
    }

    pub(super) fn of_prompts(
        processor: &Processor,
        prompts: &[&str],
        groups: &[Vec<ImagePart>],
        add_special_tokens: bool,
    ) -> Result<Vec<Self>> {
        let (model, options) = (&processor.model, processor.options());
        model.require_text("a prompt")?;
        if options.labels {
            return Err(Error::Option {
                name: "labels",
                problem: "need a chat, not a finished prompt".into(),
            });
        }
        let script = |text: &&str| {
            let prompt = Prompt::trusted(*text);
            let placeholders = model.placeholders(&prompt);
            options
                .limits
                .check_request(placeholders.len(), text.len())?;
            Ok(Script {
                prompt,
                placeholders,
                targets: None,
                is_framed: add_special_tokens,
            })
        };
        let scripts = prompts.iter().map(script).collect::<Result<Vec<_>>>()?;
        let placeholders = scripts.iter().map(|it| it.placeholders.len()).sum();
        let images = groups.iter().map(Vec::len).sum();
        if images > 0 && model.modality(Kind::Image).is_none() {
            return Err(Error::request("images[0]", Kind::Image.not_taken()));
        } else if placeholders != images {
            return Err(Error::PlaceholderCount {
                placeholders,
                images,
            });
        }
        let group_sizes = groups
            .iter()
            .flat_map(|group| group.iter().map(|_| group.len()));
        let pictures = item::open(processor, groups.iter().flatten())?;
        let mut pictures = pictures.iter().zip(group_sizes);
        let mut row = |script: Script| {
            let items = item::of_row(processor, pictures.by_ref().take(script.placeholders.len()))?;
            let draft = Draft::new(processor, script, items, Vec::new())?;
            Self::expand(draft.within_budget(processor, None)?, processor)
        };
        (scripts.into_iter().enumerate())
            .map(|(index, script)| row(script).map_err(|it| it.in_batch(index, prompts.len())))
            .collect()
    }

    /// Repeats each fill token as often as its run says.
    fn expand(mut draft: Draft, processor: &Processor) -> Result<Self> {
        let (options, len) = (processor.options(), draft.len());
        let bytes = draft.items.iter().map(|item| item.bytes);
        (options.limits).check_output(bytes.fold(len.saturating_mul(8), u64::saturating_add))?;
        let mut ids = reserve(len as usize)?;
        let mut learnt = reserve(if options.labels { len as usize } else { 0 })?;
        let mut done = 0;
        for item in &mut draft.items {
            let fill = item.modality.fill_id.expect("a model of text has one");
            let mut first = None;
            for count in item.recipe.fills() {
                let text = done..done
                    + draft.ids[done..]
                        .iter()
                        .take_while(|&&id| id != fill)
                        .count();
                ids.extend(&draft.ids[text.clone()]);
                learnt.extend(draft.learnt.get(text.clone()).unwrap_or_default());
                first.get_or_insert(ids.len());
                ids.resize(ids.len() + count as usize, fill);
                learnt.resize(if options.labels { ids.len() } else { 0 }, false);
                done = text.end + 1;
            }
            item.span = first.unwrap_or(ids.len())..ids.len();
        }
        ids.extend(&draft.ids[done..]);
        learnt.extend(draft.learnt.get(done..).unwrap_or_default());
        if options.labels && !learnt.contains(&true) {
            return Err(Error::NothingToLearn);
        }
        let public = |item: Item| match item.modality.kind {
            Kind::Image => PlannedImage(item),
        };
        Ok(Self {
            ids,
            learnt,
            images: draft.items.into_iter().map(public).collect(),
            notices: draft.notices,
            is_framed: draft.script.is_framed,
        })
    }

    /// Cuts tokens off at `side`, unless more than text would be lost.
    pub(super) fn truncate(
        &mut self,
        processor: &Processor,
        max_length: usize,
        side: Side,
    ) -> Result<()> {
        let tokens = self.len();
        let kept = match side {
            _ if tokens <= max_length => return Ok(()),
            Side::Left => tokens - max_length..tokens,
            Side::Right => 0..max_length,
        };
        let is_cut = |item: &Item| item.span.start < kept.start || item.span.end > kept.end;
        let harm = if let Some(number) = self.items().position(is_cut) {
            format!("cut image [{number}]")
        } else if processor.options().labels || processor.options().positions {
            "spoil the labels or positions".into()
        } else if self.is_framed && processor.tokenizer().adds_tokens_at(side) {
            "drop the token that the tokenizer adds at that end".into()
        } else {
            self.ids = self.ids[kept.clone()].into();
            for PlannedImage(Item { span, .. }) in &mut self.images {
                *span = span.start - kept.start..span.end - kept.start;
            }
            return Ok(());
        };
        Err(Error::Truncation {
            tokens,
            max_length,
            harm,
        })
    }
}

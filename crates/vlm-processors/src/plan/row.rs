//! One request's tokens, with its placeholders expanded.

use std::iter;

use encoding_core::Side;
use text_encoder::Prompt;

use super::{
    PlannedImage, PlannedVideo,
    draft::{Draft, Script, Wanted},
    dropping::Source,
    item::{self, Item},
};
use crate::{
    ImagePart, Notice, Part, Processor, Request,
    chat::Chat,
    collate::Stored,
    error::{Error, Result},
    family::Kind,
    memory::reserve,
    reader::Videos,
};

/// The plan for one request.
#[derive(Clone, Debug)]
pub struct Row {
    ids: Vec<u32>,
    /// Whether each token is to be learnt. Empty unless labels are wanted.
    pub(crate) learnt: Vec<bool>,
    images: Vec<PlannedImage>,
    videos: Vec<PlannedVideo>,
    notices: Vec<Notice>,
    /// Whether the post-processor has put its tokens around the text.
    is_framed: bool,
    /// Only a row that is read back from its tensors has it, and no items.
    pub(crate) stored: Option<Stored>,
}

impl Row {
    const EMPTY: Self = Self {
        ids: Vec::new(),
        learnt: Vec::new(),
        images: Vec::new(),
        videos: Vec::new(),
        notices: Vec::new(),
        is_framed: false,
        stored: None,
    };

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

    /// The videos in order.
    pub fn videos(&self) -> &[PlannedVideo] {
        &self.videos
    }

    /// What was changed to fit a budget, and what the template made impossible.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// The items of every kind, in the order of their tokens.
    pub(crate) fn items(&self) -> impl Iterator<Item = &Item> {
        let mut images = self.images.iter().map(|image| &image.0).peekable();
        let mut videos = self.videos.iter().map(|video| &video.0).peekable();
        iter::from_fn(move || {
            let limit = videos.peek().map_or(usize::MAX, |video| video.span.start);
            images
                .next_if(|it| it.span.start <= limit)
                .or_else(|| videos.next())
        })
    }

    pub(super) fn has_items(&self) -> bool {
        let mut kinds = self.stored.iter().flat_map(|it| &it.kinds);
        self.items().next().is_some() || kinds.any(|&kind| kind != 0)
    }

    pub(crate) fn items_of(&self, kind: Kind) -> impl Iterator<Item = &Item> {
        self.items().filter(move |item| item.modality.kind == kind)
    }

    /// Those whose pixels go in the tensor of this name.
    pub(crate) fn items_in(&self, tensor: &str) -> impl Iterator<Item = &Item> {
        self.items()
            .filter(move |item| item.modality.vision.tensor == tensor)
    }

    pub(crate) fn of_tensors(ids: Vec<u32>, learnt: Vec<bool>, stored: Stored) -> Self {
        Self {
            ids,
            learnt,
            stored: Some(stored),
            ..Self::EMPTY
        }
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
        let sources = item::open(processor, request.parts())?;
        let wanted = Wanted {
            labels: processor.options().labels,
            add_special_tokens,
        };
        let draft = Draft::of_chat(processor, chat, &sources, wanted)?;
        let source = Source {
            request,
            items: &sources,
            wanted,
        };
        Self::expand(draft.within_budget(processor, Some(source))?, processor)
    }

    /// An image encoder's row, which has no token.
    fn without_text(processor: &Processor, request: &Request) -> Result<Self> {
        let (mut messages, count) = (request.messages.iter(), request.images().count());
        if let Some(index) = messages.position(|it| it.texts().any(|text| !text.is_empty())) {
            processor
                .model
                .require_text(format!("the text of messages[{index}]"))?;
        } else if request.count(Kind::Video) > 0 {
            return Err(processor.model.not_taken(Kind::Video, "video [0]".into()));
        } else if count == 0 {
            return Err(Error::request("the request", "has no image"));
        }
        processor
            .options()
            .limits
            .check_request(|kind| request.count(kind), 0)?;
        let sources = item::open(processor, request.parts())?;
        let (items, _) = item::of_row(processor, sources.iter().map(|it| (it, count)), false)?;
        Ok(Self {
            images: items.into_iter().map(PlannedImage).collect(),
            notices: request.detail_notices().collect(),
            ..Self::EMPTY
        })
    }

    pub(super) fn of_prompts(
        processor: &Processor,
        prompts: &[&str],
        groups: &[Vec<ImagePart>],
        videos: &Videos,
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
        // A placeholder that is no token is ordinary text, unless videos are given.
        let with_videos = !videos.0.is_empty() || model.plain_placeholder().is_none();
        let script = |text: &&str| {
            let prompt = Prompt::trusted(*text);
            let placeholders = model.placeholders(&prompt, with_videos);
            let count = |kind: Kind| kind.count_in(&placeholders);
            options.limits.check_request(count, text.len())?;
            Ok(Script {
                prompt,
                placeholders,
                targets: None,
                is_framed: add_special_tokens,
            })
        };
        let scripts = prompts.iter().map(script).collect::<Result<Vec<_>>>()?;
        let images = groups.iter().flatten().cloned().map(Part::Image);
        let parts = Vec::from_iter(images.chain(videos.parts()));
        for kind in Kind::ALL {
            let found = scripts
                .iter()
                .map(|it| kind.count_in(&it.placeholders))
                .sum();
            let given = parts.iter().filter(|it| it.kind() == Some(kind)).count();
            if given > 0 && model.modality(kind).is_none() {
                return Err(model.not_taken(kind, format!("{}s[0]", kind.name())));
            } else if found != given {
                return Err(Error::placeholders(kind, found, given));
            }
        }
        let sources = item::open(processor, parts.iter())?;
        let (images, videos) = sources.split_at(sources.len() - videos.0.len());
        let group_sizes = (groups.iter()).flat_map(|group| group.iter().map(|_| group.len()));
        let (mut images, mut videos) = (images.iter().zip(group_sizes), videos.iter());
        let mut row = |script: Script| {
            let sources = script
                .placeholders
                .iter()
                .filter_map(|(_, kind)| match kind {
                    Kind::Image => images.next(),
                    Kind::Video => Some((videos.next()?, 0)),
                });
            let (items, notices) = item::of_row(processor, sources, false)?;
            let draft = Draft::new(processor, script, items, notices)?;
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
        let is_video = |item: &mut Item| item.modality.kind == Kind::Video;
        let videos = draft
            .items
            .extract_if(.., is_video)
            .map(PlannedVideo)
            .collect();
        Ok(Self {
            ids,
            learnt,
            images: draft.items.into_iter().map(PlannedImage).collect(),
            videos,
            notices: draft.notices,
            is_framed: draft.script.is_framed,
            stored: None,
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
        let cut = |kind| Some((kind, self.items_of(kind).position(is_cut)?));
        let harm = if let Some((kind, number)) = Kind::ALL.into_iter().find_map(cut) {
            format!("cut {} [{number}]", kind.name())
        } else if processor.options().labels || processor.options().positions {
            "spoil the labels or positions".into()
        } else if self.is_framed && processor.tokenizer().adds_tokens_at(side) {
            "drop the token that the tokenizer adds at that end".into()
        } else {
            self.ids = self.ids[kept.clone()].into();
            let images = self.images.iter_mut().map(|image| &mut image.0);
            for Item { span, .. } in images.chain(self.videos.iter_mut().map(|video| &mut video.0))
            {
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

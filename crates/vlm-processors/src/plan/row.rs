//! One request's tokens, with its placeholders expanded.

use std::iter;

use encoding_core::Side;

use super::{
    PlannedImage, PlannedVideo,
    draft::{Draft, Wanted},
    dropping::Source,
    item::{self, Item},
};
use crate::{
    Notice, Processor, Request,
    chat::Chat,
    collate::Stored,
    error::{Error, Result},
    family::Kind,
    memory::reserve,
    request::Opener,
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
            let limit = videos
                .peek()
                .map_or(usize::MAX, |it| it.placement.span().start);
            images
                .next_if(|it| it.placement.span().start <= limit)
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

    /// A row of no token, in which `item` stands alone.
    pub(crate) fn of_item(item: &Item) -> Self {
        let mut row = Self::EMPTY;
        match item.modality.kind {
            Kind::Image => row.images.push(PlannedImage(item.clone())),
            Kind::Video => row.videos.push(PlannedVideo(item.clone())),
        }
        row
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
        let sources = Opener::new(processor).open(request.parts())?;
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
        let sources = Opener::new(processor).open(request.parts())?;
        let (items, _) = item::of_row(processor, sources.iter().map(|it| (it, count)), false)?;
        Ok(Self {
            images: items.into_iter().map(PlannedImage).collect(),
            notices: request.detail_notices().collect(),
            ..Self::EMPTY
        })
    }

    /// Repeats each fill token as often as its run says.
    pub(super) fn expand(mut draft: Draft, processor: &Processor) -> Result<Self> {
        let (options, len) = (processor.options(), draft.len());
        let bytes = draft.items.iter().map(|item| item.bytes);
        (options.limits).check_output(bytes.fold(len.saturating_mul(8), u64::saturating_add))?;
        let mut ids = reserve(len as usize)?;
        let mut learnt = reserve(if options.labels { len as usize } else { 0 })?;
        let (placements, mut done) = (draft.placements(processor)?, 0);
        for (item, placement) in draft.items.iter_mut().zip(placements) {
            for run in &placement.runs {
                let text = done..done + (run.start - ids.len());
                ids.extend(&draft.ids[text.clone()]);
                learnt.extend(draft.learnt.get(text.clone()).unwrap_or_default());
                ids.resize(run.end, draft.ids[text.end]);
                learnt.resize(if options.labels { ids.len() } else { 0 }, false);
                done = text.end + 1;
            }
            item.placement = placement;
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
        let is_cut = |item: &Item| {
            let span = item.placement.span();
            span.start < kept.start || span.end > kept.end
        };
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
            for item in images.chain(self.videos.iter_mut().map(|video| &mut video.0)) {
                item.placement.keep(&kept);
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

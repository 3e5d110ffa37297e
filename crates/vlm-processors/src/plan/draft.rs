//! A row whose length is known but not yet paid for: each run of fill tokens is still one token.

use std::ops::Range;

use text_encoder::Prompt;

use super::item::{self, Item};
use crate::{
    Notice, Processor,
    chat::Chat,
    error::{Error, Result},
    family::Kind,
    request::Opened,
};

/// A prompt with a placeholder for each item.
pub(super) struct Script {
    pub prompt: Prompt,
    /// In order.
    pub placeholders: Vec<(Range<usize>, Kind)>,
    /// The bytes to be learnt, in the order of their starts, if labels are wanted.
    pub targets: Option<Vec<Range<usize>>>,
    /// Whether the post-processor puts its tokens around the text.
    pub is_framed: bool,
}

impl Script {
    /// Each placeholder, with the text of its item.
    pub fn replacements<'a>(&self, items: &'a [Item]) -> Vec<(Range<usize>, &'a str)> {
        (self.placeholders.iter().zip(items))
            .map(|((range, _), item)| (range.clone(), item.text.as_str()))
            .collect()
    }
}

pub(super) struct Draft {
    pub script: Script,
    /// In the order of their placeholders.
    pub items: Vec<Item>,
    pub ids: Vec<u32>,
    /// Whether each token is to be learnt. Empty unless labels are wanted.
    pub learnt: Vec<bool>,
    pub notices: Vec<Notice>,
}

/// What a caller of [`Draft::of_chat`] wants of it.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub labels: bool,
    pub add_special_tokens: bool,
}

impl Draft {
    pub fn of_chat(
        processor: &Processor,
        mut chat: Chat,
        sources: &[Opened],
        wanted: Wanted,
    ) -> Result<Self> {
        let images = sources.iter().filter(|it| it.kind() == Kind::Image).count();
        let (items, notices) =
            item::of_row(processor, sources.iter().map(|it| (it, images)), true)?;
        chat.notices.extend(notices);
        let targets = wanted.labels.then(|| chat.targets()).transpose()?;
        let targets = targets.map(|targets| {
            chat.notices.extend(targets.notices);
            targets.ranges
        });
        // A tokenizer of transformers leaves all special tokens to the template. A processor does
        // so only if the template writes the BOS token.
        let bos = processor.tokenizer().named_token("bos_token");
        let frames_itself = processor.model.is_text_only()
            || bos.is_some_and(|bos| chat.prompt.has_token_at(bos, 0));
        let script = Script {
            prompt: chat.prompt,
            placeholders: chat.placeholders,
            targets,
            is_framed: wanted.add_special_tokens && !frames_itself,
        };
        Self::new(processor, script, items, chat.notices)
    }

    /// Puts the text of each item in the place of its placeholder, and tokenizes the whole.
    pub fn new(
        processor: &Processor,
        script: Script,
        items: Vec<Item>,
        notices: Vec<Notice>,
    ) -> Result<Self> {
        let items = in_order(&script.placeholders, items)?;
        let replacements = script.replacements(&items);
        let is_changed = (replacements.iter())
            .any(|(range, text)| script.prompt.text()[range.clone()] != **text);
        let marked = is_changed.then(|| script.prompt.with_replacements(&replacements));
        let (prompt, tokenizer) = (
            marked.as_ref().unwrap_or(&script.prompt),
            processor.tokenizer(),
        );
        let (ids, learnt) = match &script.targets {
            None => (tokenizer.prompt_ids(prompt, script.is_framed)?, Vec::new()),
            Some(targets) => {
                let tokens = tokenizer.prompt_tokens(prompt, script.is_framed)?;
                let (ids, bytes): (Vec<_>, Vec<_>) = tokens.into_iter().unzip();
                (ids, overlapping(outside(&replacements, bytes), targets))
            }
        };

        // A fill token that belongs to no item would take another's features.
        let is_used = |kind| kind == Kind::Image || items.iter().any(|it| it.modality.kind == kind);
        let used = processor
            .model
            .modalities
            .iter()
            .filter(|it| is_used(it.kind));
        let fill_ids = Vec::from_iter(used.filter_map(|it| it.fill_id));
        let is_fill = |id: &&u32| fill_ids.contains(id);
        let runs: usize = items.iter().map(|item| item.recipe.fills().count()).sum();
        match ids.iter().filter(is_fill).count() {
            fills if fills != runs => Err(Error::PlaceholderCount {
                placeholders: (items.len() + fills).saturating_sub(runs),
                images: items.len(),
            }),
            _ => Ok(Self {
                script,
                items,
                ids,
                learnt,
                notices,
            }),
        }
    }

    pub fn len(&self) -> u64 {
        let repeats = self.items.iter().map(Item::repeats);
        repeats.fold(self.ids.len() as u64, u64::saturating_add)
    }
}

/// A template may write the images of a message before its videos, but keeps the order of each.
fn in_order(placeholders: &[(Range<usize>, Kind)], mut items: Vec<Item>) -> Result<Vec<Item>> {
    let mut of_kinds = Vec::new();
    for kind in Kind::ALL {
        let own = Vec::from_iter(items.extract_if(.., |item| item.modality.kind == kind));
        match kind.count_in(placeholders) {
            found if found == own.len() => of_kinds.push(own.into_iter()),
            found => return Err(Error::placeholders(kind, found, own.len())),
        }
    }
    let next = |&(_, kind): &(_, Kind)| of_kinds[kind as usize].next();
    Ok(placeholders.iter().filter_map(next).collect())
}

/// The bytes of the original prompt that each token covers. Those of a replacement count for none.
fn outside(
    replacements: &[(Range<usize>, &str)],
    tokens: Vec<Range<usize>>,
) -> impl Iterator<Item = Range<usize>> {
    // Each placeholder, with the place of its replacement. The first stands for the prompt's start.
    let mut places = vec![(0..0, 0..0)];
    for (old, text) in replacements {
        let (last_old, last_new) = &places[places.len() - 1];
        let start = last_new.end + (old.start - last_old.end);
        places.push((old.clone(), start..start + text.len()));
    }
    tokens.into_iter().map(move |token| {
        let before = |at: usize| &places[places.partition_point(|(_, new)| new.start <= at) - 1];
        let (old, new) = before(token.start);
        let start = old.end + token.start.saturating_sub(new.end);
        let end = match before(token.end.saturating_sub(1)) {
            (old, new) if token.end <= new.end => old.start,
            (old, new) => old.end + (token.end - new.end),
        };
        start..end
    })
}

/// Whether each token shares a byte with a target. Both are in the order of their starts.
fn overlapping(tokens: impl Iterator<Item = Range<usize>>, targets: &[Range<usize>]) -> Vec<bool> {
    let mut targets = targets.iter().filter(|it| !it.is_empty()).peekable();
    let overlaps = |token: Range<usize>| {
        while targets.next_if(|it| it.end <= token.start).is_some() {}
        !token.is_empty() && targets.peek().is_some_and(|it| it.start < token.end)
    };
    tokens.map(overlaps).collect()
}

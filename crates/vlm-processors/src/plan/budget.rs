//! Brings a row within `max_tokens`, by whole exchanges or by smaller images and videos.

use std::collections::BinaryHeap;

use super::{draft::Draft, dropping::Source, item::Item};
use crate::{
    Notice, Overflow, Processor,
    error::{Error, Result, SAVED_BUDGET},
    family::Kind,
};

impl Draft {
    /// A finished prompt has no `chat`.
    pub fn within_budget(self, processor: &Processor, chat: Option<Source>) -> Result<Self> {
        let (options, tokens) = (processor.options(), self.len());
        let Some(budget) = options.max_tokens else {
            return match processor.model.saved.max_length {
                Some(cut) if tokens > cut as u64 => Err(Error::Setting {
                    path: processor.model.folder.clone(),
                    key: SAVED_BUDGET.into(),
                    problem: format!(
                        "of {cut} is saved with the tokenizer, so transformers would cut these {tokens} tokens; set max_tokens"
                    ),
                }),
                _ => Ok(self),
            };
        };
        let (draft, remedy) = match (options.overflow, chat) {
            _ if tokens <= budget as u64 => return Ok(self),
            (Overflow::ShrinkImages, _) => (
                self.shrink(processor, budget as u64)?,
                Some("with the smallest images"),
            ),
            (Overflow::DropTurns, Some(chat)) => (
                chat.without_oldest(processor, budget as u64)?,
                Some("with only the last exchange"),
            ),
            (Overflow::DropLastTurns, Some(chat)) => (
                chat.without_latest(processor, budget as u64)?,
                Some("with only the first exchange"),
            ),
            _ => (self, None),
        };
        match draft.len() {
            tokens if tokens > budget as u64 => Err(Error::OverBudget {
                tokens,
                budget,
                remedy,
            }),
            _ => Ok(draft),
        }
    }

    /// An item's markers may merge with the text around them in one size and not in another, so
    /// the row is tokenized again, and shrunk further if it came out longer than reckoned.
    fn shrink(mut self, processor: &Processor, budget: u64) -> Result<Self> {
        let ladders: Vec<_> = self.items.iter().map(|it| ladder(processor, it)).collect();
        let (full, mut aim) = (self.len(), budget);
        loop {
            let rungs = choose(&ladders, full, aim);
            let items = rungs
                .iter()
                .zip(&ladders)
                .map(|(&rung, ladder)| ladder[rung].clone());
            self = Self::new(processor, self.script, items.collect(), self.notices)?;
            if self.len() <= budget || aim == 0 || rungs.iter().all(|&rung| rung == 0) {
                break;
            }
            aim = aim.saturating_sub(self.len() - budget);
        }
        for (item, ladder) in self.items.iter().zip(&ladders) {
            let both = [&ladder[ladder.len() - 1], item];
            let ([from, to], place) = (both.map(|it| it.tokens), item.subject.place);
            let notice = match item.modality.kind {
                Kind::Image => Notice::ShrankImage {
                    image: place,
                    from,
                    to,
                },
                Kind::Video => Notice::ShrankVideo {
                    video: place,
                    tokens: [from, to],
                    sizes: both.map(|it| it.recipe.main().view.resized),
                    frames: both.map(|it| it.take().len()),
                },
            };
            self.notices.extend((to < from).then_some(notice));
        }
        Ok(self)
    }
}

/// The ways to show an item, by rising number of tokens, ending with the usual one.
fn ladder(processor: &Processor, item: &Item) -> Vec<Item> {
    let smaller = item
        .alternatives(processor)
        .filter(|it| it.tokens < item.tokens);
    let mut ladder: Vec<_> = smaller.collect();
    ladder.sort_by_key(|choice| choice.tokens);
    ladder.dedup_by_key(|choice| choice.tokens);
    ladder.push(item.clone());
    ladder
}

/// A rung of each ladder, for a row that has `total` tokens on the top ones. Takes a step down from
/// the item with most tokens until the row fits, then gives back what the last step overshot by.
fn choose(ladders: &[Vec<Item>], mut total: u64, budget: u64) -> Vec<usize> {
    let mut rungs: Vec<_> = ladders.iter().map(|ladder| ladder.len() - 1).collect();
    let tokens = |item: usize, rung: usize| ladders[item][rung].tokens;
    let entry = |item: usize, rung: usize| (rung > 0).then(|| (tokens(item, rung), item));
    let tops = rungs.iter().enumerate();
    let mut largest: BinaryHeap<_> = tops.filter_map(|(item, &rung)| entry(item, rung)).collect();
    while total > budget
        && let Some((before, item)) = largest.pop()
    {
        rungs[item] -= 1;
        total = total.saturating_sub(before - tokens(item, rungs[item]));
        largest.extend(entry(item, rungs[item]));
    }
    for (ladder, rung) in ladders.iter().zip(&mut rungs) {
        let others = total.saturating_sub(ladder[*rung].tokens);
        let fitting = ladder.partition_point(|it| others.saturating_add(it.tokens) <= budget);
        *rung = fitting.saturating_sub(1);
        total = others.saturating_add(ladder[*rung].tokens);
    }
    rungs
}

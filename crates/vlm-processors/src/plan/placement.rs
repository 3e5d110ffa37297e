//! Where an item's tokens lie in its row.

use std::ops::Range;

use super::{Item, draft::Draft};
use crate::{Processor, error::Result};

#[derive(Clone, Debug, Default)]
pub(crate) struct Placement {
    /// The tokens that hold any of the text that replaces its placeholder.
    pub whole: Range<usize>,
    /// Its runs of fill tokens.
    pub runs: Vec<Range<usize>>,
}

impl Placement {
    /// From its first fill token to its last.
    pub fn span(&self) -> Range<usize> {
        match (self.runs.first(), self.runs.last()) {
            (Some(first), Some(last)) => first.start..last.end,
            _ => self.whole.clone(),
        }
    }

    /// Whether each token of the whole is a fill token.
    pub fn mask(&self) -> Vec<bool> {
        let (mut mask, offset) = (vec![false; self.whole.len()], self.whole.start);
        for run in &self.runs {
            mask[run.start - offset..run.end - offset].fill(true);
        }
        mask
    }

    /// Follows the row as that is cut to the tokens `kept`, which may lose it markers.
    pub fn keep(&mut self, kept: &Range<usize>) {
        let moved = |at: usize| at.clamp(kept.start, kept.end) - kept.start;
        for range in self.runs.iter_mut().chain([&mut self.whole]) {
            *range = moved(range.start)..moved(range.end);
        }
    }
}

impl Draft {
    /// The place of each item once its fill tokens are repeated.
    pub fn placements(&self, processor: &Processor) -> Result<Vec<Placement>> {
        let (mut done, mut repeats) = (0, 0);
        let (mut placements, mut spans) = (Vec::new(), Vec::new());
        for item in &self.items {
            let (mut runs, mut first) = (Vec::new(), None);
            for count in item.recipe.fills() {
                let at = done + item.before_fill(self.ids[done..].iter());
                runs.push(at + repeats..at + repeats + count as usize);
                (done, repeats) = (at + 1, repeats + count as usize - 1);
                first.get_or_insert(at);
            }
            let whole = done + repeats..done + repeats;
            placements.push(Placement { whole, runs });
            spans.push(first.unwrap_or(done)..done);
        }
        for (placement, [before, after]) in
            placements.iter_mut().zip(self.margins(processor, &spans)?)
        {
            let span = placement.span();
            placement.whole = span.start - before..span.end + after;
        }
        Ok(placements)
    }

    /// The tokens of each item's markers before and after its span. They are those that it has
    /// alone, unless one has merged with the text around it, which only offsets can tell.
    fn margins(&self, processor: &Processor, spans: &[Range<usize>]) -> Result<Vec<[usize; 2]>> {
        let as_alone = |(item, span): (&Item, &Range<usize>)| {
            let before = &item.ids[..item.before_fill(item.ids.iter())];
            let after = &item.ids[item.ids.len() - item.before_fill(item.ids.iter().rev())..];
            (self.ids[..span.start].ends_with(before) && self.ids[span.end..].starts_with(after))
                .then_some([before.len(), after.len()])
        };
        if let Some(margins) = self.items.iter().zip(spans).map(as_alone).collect() {
            return Ok(margins);
        }
        let replacements = self.script.replacements(&self.items);
        let prompt = self.script.prompt.with_replacements(&replacements);
        let tokens = (processor.tokenizer()).prompt_tokens(&prompt, self.script.is_framed)?;
        let (mut old_end, mut new_end) = (0, 0);
        let by_offsets = |((old, text), span): (&(Range<usize>, &str), &Range<usize>)| {
            let start = new_end + (old.start - old_end);
            (old_end, new_end) = (old.end, start + text.len());
            let is_own = |(_, it): &&(u32, Range<usize>)| it.end > start && it.start < new_end;
            [
                tokens[..span.start].iter().rev().take_while(is_own).count(),
                tokens[span.end..].iter().take_while(is_own).count(),
            ]
        };
        Ok(replacements.iter().zip(spans).map(by_offsets).collect())
    }
}

impl Item {
    /// The number of `ids` that come before one of its fill tokens.
    fn before_fill<'a>(&self, ids: impl Iterator<Item = &'a u32>) -> usize {
        ids.take_while(|&&id| Some(id) != self.modality.fill_id)
            .count()
    }
}

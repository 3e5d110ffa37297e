//! Any split patterns, matched by Oniguruma as in tokenizers 0.23.

use std::ops::Range;

use onig::{MatchParam, Regex, Region, SearchOptions};

use crate::error::{Error, Result};

/// Patterns, each of which splits the words of the one before.
#[derive(Debug)]
pub(in crate::engine) struct Search(Vec<Step>);

#[derive(Debug)]
struct Step {
    pattern: Regex,
    /// Whether text that the pattern passes over is a word too.
    keeps_gaps: bool,
}

impl Search {
    /// Takes each pattern with whether it keeps gaps.
    pub fn new(steps: &[(&str, bool)]) -> Option<Self> {
        let step = |&(pattern, keeps_gaps)| {
            let pattern = Regex::new(pattern).ok()?;
            Some(Step {
                pattern,
                keeps_gaps,
            })
        };
        steps.iter().map(step).collect::<Option<_>>().map(Self)
    }

    /// Calls `each` with the bytes of every word of `text`.
    pub fn words(&self, text: &str, mut each: impl FnMut(Range<usize>)) -> Result<()> {
        split(&self.0, text, 0..text.len(), &mut each)
    }
}

fn split(
    steps: &[Step],
    text: &str,
    piece: Range<usize>,
    each: &mut dyn FnMut(Range<usize>),
) -> Result<()> {
    match steps {
        _ if piece.is_empty() => {}
        [] => each(piece),
        [step, rest @ ..] => step.split(&text[piece.clone()], |word| {
            split(
                rest,
                text,
                piece.start + word.start..piece.start + word.end,
                each,
            )
        })?,
    }
    Ok(())
}

impl Step {
    fn split(&self, text: &str, mut emit: impl FnMut(Range<usize>) -> Result<()>) -> Result<()> {
        let (mut done, mut from, mut region) = (0, 0, Region::new());
        while let Some((start, end)) = self.find(text, from, &mut region)? {
            if self.keeps_gaps {
                emit(done..start)?;
            }
            emit(start..end)?;
            done = end;
            // An empty match still cuts the text, and the search moves on by a character.
            let step = text[end..].chars().next().map_or(1, char::len_utf8);
            from = if start == end { end + step } else { end };
        }
        if self.keeps_gaps {
            emit(done..text.len())?;
        }
        Ok(())
    }

    /// The next match. Unlike the library's iterator, this reports a search that gives up.
    fn find(&self, text: &str, from: usize, region: &mut Region) -> Result<Option<(usize, usize)>> {
        if from >= text.len() {
            return Ok(None);
        }
        let (options, limits) = (SearchOptions::SEARCH_OPTION_NONE, MatchParam::default());
        let found = (self.pattern)
            .search_with_param(text, from, text.len(), options, Some(region), limits)
            .map_err(Error::engine)?;
        Ok(found.and_then(|_| region.pos(0)))
    }
}

//! The ids of the words of a text, with as little merging as can be.

use std::ops::Range;

use super::{
    Joints, Merger,
    cache::{Unit, WordCache},
};

/// The number of words whose slots in the cache are fetched together.
const BATCH: usize = 256;

/// The number of tokens that the cache starts with, as words. It leaves half of the slots free.
const PRIMED: usize = 1 << 16;

/// How a vocabulary makes tokens of a word.
pub(in crate::engine) trait Rules {
    /// The token that a word is without any merging.
    fn whole(&self, word: &str) -> Option<u32>;

    fn merge(&self, text: &str, merger: &mut Merger, out: &mut Vec<u32>);
}

/// A vocabulary's rules, and what spares them work.
#[derive(Debug)]
pub(in crate::engine) struct Words<R> {
    pub rules: R,
    cache: WordCache,
    joints: Joints,
}

impl<R: Rules> Words<R> {
    /// For a vocabulary of so many tokens.
    pub fn new(rules: R, tokens: usize, joints: Joints) -> Self {
        Self {
            rules,
            cache: WordCache::new(tokens),
            joints,
        }
    }

    /// Fills the cache with the first tokens, which are the commonest words. Without them the first
    /// megabytes of text would pay for their merging.
    pub fn primed(self, tokens: impl Iterator<Item = impl AsRef<[u8]>>) -> Self {
        let (mut text, mut words) = (String::new(), Vec::new());
        for token in tokens.take(PRIMED) {
            if let Ok(word) = str::from_utf8(token.as_ref()) {
                words.push(text.len()..text.len() + word.len());
                text.push_str(word);
            }
        }
        let mut ids = Vec::new();
        let mut queue = self.queue(&text, &mut ids);
        // A later word may evict an earlier one.
        let rarest_first = words.into_iter().rev().filter(|word| !word.is_empty());
        rarest_first.for_each(|word| queue.push(word));
        queue.flush();
        self
    }

    /// A queue for words of `text`, whose ids it appends to `out`.
    pub fn queue<'a>(&'a self, text: &'a str, out: &'a mut Vec<u32>) -> Queue<'a, R> {
        Queue {
            words: self,
            text,
            waiting: Vec::with_capacity(BATCH.min(text.len())),
            merger: Merger::default(),
            out,
        }
    }
}

/// Words on their way to ids, which are all there only after [`Self::flush`].
pub(in crate::engine) struct Queue<'a, R> {
    words: &'a Words<R>,
    text: &'a str,
    waiting: Vec<(Unit, Range<usize>)>,
    merger: Merger,
    out: &'a mut Vec<u32>,
}

impl<R: Rules> Queue<'_, R> {
    /// Takes a word that is not empty.
    #[inline(always)]
    pub fn push(&mut self, word: Range<usize>) {
        // A run of Chinese or Japanese seldom recurs. These are the lead bytes of U+3000 to U+DFFF.
        // They are tested first, as the CPU cannot foresee a word's length.
        let lead = self.text.as_bytes().get(word.end.wrapping_sub(3));
        if matches!(lead, Some(0xe3..=0xed)) && word.len() > 9 {
            self.push_in_pieces(word);
        } else {
            self.enqueue(Unit::Word, word);
        }
    }

    /// Takes a word that is unlikely to recur, though its pieces are likely to.
    #[inline(never)]
    pub fn push_in_pieces(&mut self, word: Range<usize>) {
        let (text, joints, mut start) = (self.text, &self.words.joints, word.start);
        joints.cuts(&text[word.clone()], |cut| {
            self.enqueue(Unit::Piece, start..word.start + cut);
            start = word.start + cut;
        });
        let is_uncut = start == word.start;
        self.enqueue(
            if is_uncut { Unit::Word } else { Unit::Piece },
            start..word.end,
        );
    }

    #[inline(always)]
    fn enqueue(&mut self, unit: Unit, range: Range<usize>) {
        self.waiting.push((unit, range));
        if self.waiting.len() == BATCH {
            self.flush();
        }
    }

    /// Appends the ids of all words so far, and gives access to them.
    #[inline(never)]
    pub fn flush(&mut self) -> &mut Vec<u32> {
        let (Words { rules, cache, .. }, merger) = (self.words, &mut self.merger);
        let mut merge = |unit, word: &str, out: &mut Vec<u32>| match (unit == Unit::Word)
            .then(|| rules.whole(word))
            .flatten()
        {
            Some(id) => out.push(id),
            None => rules.merge(word, merger, out),
        };
        cache.ids(self.text, &self.waiting, self.out, &mut merge);
        self.waiting.clear();
        self.out
    }
}

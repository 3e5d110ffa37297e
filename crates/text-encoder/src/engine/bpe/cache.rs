//! The ids of the words seen lately, in a fixed amount of memory that all threads share.
//!
//! Nobody ever waits. A slot is a sequence lock: a reader that meets a writer has a miss, and a
//! writer that meets another gives up. So a `fork` in the middle of a write costs the child one
//! slot. A slot holds its whole word, so a hit is never a matter of probability.

use std::{
    array, fmt,
    hint::black_box,
    ops::Range,
    sync::atomic::{
        AtomicU32, AtomicU64,
        Ordering::{Acquire, Relaxed, Release},
        fence,
    },
};

/// The most slots for short words. They take 4 MiB, and those for long words as much again.
const MAX_SLOTS: usize = 1 << 17;

/// What some bytes are. A word that is a token may stay whole where the same bytes as a piece of a
/// longer word do not.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    Word = 0,
    Piece = 0x80,
}

/// Appends the ids of a word that the cache lacks.
pub(super) type OnMiss<'a> = &'a mut dyn FnMut(Unit, &str, &mut Vec<u32>);

pub(super) struct WordCache {
    /// Words of up to 15 bytes and 3 ids, in 32 bytes each. Nearly all words are of this kind.
    /// One that has more ids is here with none, so that a new word need not be sought twice.
    short: Table<2, 3>,
    /// Words of up to 63 bytes and 15 ids, in 128 bytes each.
    long: Table<8, 15>,
}

impl WordCache {
    /// A cache in proportion to a vocabulary of so many tokens.
    pub fn new(tokens: usize) -> Self {
        let slots = tokens.clamp(8, MAX_SLOTS).next_power_of_two();
        Self {
            short: Table::new(slots),
            long: Table::new(slots / 4),
        }
    }

    /// Appends the ids of some words of `text`, none of which is empty.
    pub fn ids(
        &self,
        text: &str,
        words: &[(Unit, Range<usize>)],
        out: &mut Vec<u32>,
        merge: OnMiss,
    ) {
        let place = |(unit, word): &(Unit, Range<usize>)| {
            let key = Key::read_short(*unit, &text.as_bytes()[word.start..], word.len());
            (key, self.short.set(key))
        };
        let places = Vec::from_iter(words.iter().map(place));
        // Most of a hit is the wait for memory. In a loop as short as this the waits overlap.
        black_box((places.iter()).fold(0, |all, (_, set)| all | set.0[0].state.load(Relaxed)));

        for ((unit, word), (key, set)) in words.iter().zip(places) {
            let may_be_long = match set.get(key, out) {
                Some(1..) => continue,
                Some(0) => true,
                None => key == Key::TOO_LONG,
            };
            self.ids_unless_short(*unit, &text[word.clone()], may_be_long, out, merge);
        }
    }

    #[inline(never)]
    fn ids_unless_short(
        &self,
        unit: Unit,
        word: &str,
        may_be_long: bool,
        out: &mut Vec<u32>,
        merge: OnMiss,
    ) {
        let long = || Key::new(unit, word.as_bytes());
        if may_be_long
            && long()
                .and_then(|key| self.long.set(key).get(key, out))
                .is_some()
        {
            return;
        }
        let start = out.len();
        merge(unit, word, out);
        let ids = &out[start..];
        match Key::new(unit, word.as_bytes()) {
            Some(short) if !may_be_long && self.short.holds(ids) => {
                return self.short.put(short, ids);
            }
            Some(short) if !may_be_long => self.short.put(short, &[]),
            _ => {}
        }
        if let Some(long) = long().filter(|_| self.long.holds(ids)) {
            self.long.put(long, ids);
        }
    }
}

impl fmt::Debug for WordCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WordCache").finish_non_exhaustive()
    }
}

/// A word's bytes, then zeros, then a byte for its unit and length. An empty slot's is all zeros.
#[derive(Clone, Copy, PartialEq)]
struct Key<const PARTS: usize>([u64; PARTS]);

impl<const PARTS: usize> Key<PARTS> {
    fn new(unit: Unit, word: &[u8]) -> Option<Self> {
        let mut parts = [[0; 8]; PARTS];
        let (length, bytes) = parts.as_flattened_mut().split_last_mut()?;
        bytes.get_mut(..word.len())?.copy_from_slice(word);
        *length = unit as u8 | word.len() as u8;
        Some(Self(parts.map(u64::from_le_bytes)))
    }

    #[inline(always)]
    fn hash(self) -> usize {
        let mix = |hash: u64, &[a, b]: &[u64; 2]| {
            let product = u128::from(a ^ hash) * u128::from(b ^ 0x9e37_79b9_7f4a_7c15);
            product as u64 ^ (product >> 64) as u64
        };
        let pairs = self.0.as_chunks().0.iter();
        pairs.fold(0x243f_6a88_85a3_08d3, mix) as usize
    }
}

impl Key<2> {
    /// Stands for any word that does not fit. It is in no slot.
    const TOO_LONG: Self = Self([u64::MAX; 2]);

    /// For each length, the bits of so many bytes.
    const MASKS: [u128; 16] = {
        let (mut masks, mut length) = ([0; 16], 0);
        while length < masks.len() {
            masks[length] = (1 << (8 * length)) - 1;
            length += 1;
        }
        masks
    };

    /// The key of `text[..length]`. Masking one wide read spares a branch on the length.
    #[inline(always)]
    fn read_short(unit: Unit, text: &[u8], length: usize) -> Self {
        match text.first_chunk() {
            Some(&bytes) if length < bytes.len() => {
                let word = u128::from_le_bytes(bytes) & Self::MASKS[length];
                let key = word | (unit as u128 | length as u128) << 120;
                Self([key as u64, (key >> 64) as u64])
            }
            Some(_) => Self::TOO_LONG,
            None => Self::new(unit, &text[..length]).unwrap_or(Self::TOO_LONG),
        }
    }
}

/// A word may be in either slot of its set, and replaces the one that was written less often.
struct Table<const PARTS: usize, const IDS: usize>(Box<[Set<PARTS, IDS>]>);

#[repr(align(64))]
struct Set<const PARTS: usize, const IDS: usize>([Slot<PARTS, IDS>; 2]);

impl<const PARTS: usize, const IDS: usize> Table<PARTS, IDS> {
    /// `slots` is a power of two.
    fn new(slots: usize) -> Self {
        let sets = (0..slots / 2).map(|_| Set([Slot::empty(), Slot::empty()]));
        Self(sets.collect())
    }

    fn holds(&self, ids: &[u32]) -> bool {
        ids.len() <= IDS
    }

    #[inline(always)]
    fn set(&self, key: Key<PARTS>) -> &Set<PARTS, IDS> {
        &self.0[key.hash() & (self.0.len() - 1)]
    }

    fn put(&self, key: Key<PARTS>, ids: &[u32]) {
        let [first, second] = &self.set(key).0;
        let writes = |slot: &Slot<PARTS, IDS>| slot.state.load(Relaxed) / ONE_WRITE;
        let is_second = writes(second) < writes(first);
        if is_second { second } else { first }.put(key, ids);
    }
}

impl<const PARTS: usize, const IDS: usize> Set<PARTS, IDS> {
    /// Appends the ids of a word that is here, and returns their number.
    #[inline(always)]
    fn get(&self, key: Key<PARTS>, out: &mut Vec<u32>) -> Option<u32> {
        self.0[usize::from(self.0[1].has(key))].get(key, out)
    }
}

struct Slot<const PARTS: usize, const IDS: usize> {
    key: [AtomicU64; PARTS],
    /// From the top: the number of writes, [`BUSY`], and the number of ids.
    state: AtomicU32,
    ids: [AtomicU32; IDS],
}

const BUSY: u32 = 1 << 4;
const ONE_WRITE: u32 = BUSY << 1;

impl<const PARTS: usize, const IDS: usize> Slot<PARTS, IDS> {
    fn empty() -> Self {
        const { assert!(IDS < BUSY as usize) };
        Self {
            key: array::from_fn(|_| 0.into()),
            state: 0.into(),
            ids: array::from_fn(|_| 0.into()),
        }
    }

    #[inline(always)]
    fn has(&self, key: Key<PARTS>) -> bool {
        let parts = self.key.iter().zip(key.0);
        parts.fold(0, |bits, (held, part)| bits | held.load(Relaxed) ^ part) == 0
    }

    #[inline(always)]
    fn get(&self, key: Key<PARTS>, out: &mut Vec<u32>) -> Option<u32> {
        let state = self.state.load(Acquire);
        if !self.has(key) {
            return None;
        }
        let ids: [u32; IDS] = array::from_fn(|at| self.ids[at].load(Relaxed));
        fence(Acquire);
        if self.state.load(Relaxed) != state || state & BUSY != 0 {
            return None;
        }
        // Copying all and cutting back spares a branch on their number.
        let end = out.len() + (state % BUSY) as usize;
        out.extend(ids);
        out.truncate(end);
        Some(state % BUSY)
    }

    fn put(&self, key: Key<PARTS>, ids: &[u32]) {
        let state = self.state.load(Relaxed);
        // A count of writes that wrapped could fool a sleeping reader, so the last word stays.
        let Some(written) = (state - state % ONE_WRITE).checked_add(ONE_WRITE) else {
            return;
        };
        let lock = || (self.state).compare_exchange(state, state | BUSY, Acquire, Relaxed);
        if state & BUSY != 0 || lock().is_err() {
            return;
        }
        fence(Release);
        for (held, part) in self.key.iter().zip(key.0) {
            held.store(part, Relaxed);
        }
        for (held, &id) in self.ids.iter().zip(ids) {
            held.store(id, Relaxed);
        }
        self.state.store(written | ids.len() as u32, Release);
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    /// The ids of `word` when followed by `rest`, and whether they came from the cache.
    fn look_up(cache: &WordCache, word: &str, rest: &str, ids: &[u32]) -> (Vec<u32>, bool) {
        let (mut out, mut is_hit) = (Vec::new(), true);
        let mut merge = |_, _: &str, out: &mut Vec<u32>| {
            is_hit = false;
            out.extend(ids);
        };
        let words = [(Unit::Word, 0..word.len())];
        cache.ids(&[word, rest].concat(), &words, &mut out, &mut merge);
        (out, is_hit)
    }

    #[test]
    fn a_word_is_kept_if_it_fits() {
        for count in 1..=17 {
            let cache = WordCache::new(0);
            // Words of zeros differ from each other, and from an empty slot, by length alone.
            for length in 1..=65 {
                let (word, ids) = ("\0".repeat(length), vec![length as u32; count]);
                let fits = length <= 63 && count <= 15;
                assert_eq!(look_up(&cache, &word, "", &ids), (ids.clone(), false));
                assert_eq!(look_up(&cache, &word, &"x".repeat(16), &ids), (ids, fits));
            }
        }
    }

    #[test]
    fn the_size_is_bounded() {
        let cache = WordCache::new(usize::MAX);
        let bytes = size_of_val(&*cache.short.0) + size_of_val(&*cache.long.0);
        assert_eq!(bytes, 8 << 20);
    }

    #[test]
    fn a_slot_whose_writer_vanished_is_passed_over() {
        let cache = WordCache::new(0);
        look_up(&cache, "word", "", &[1]);
        for slot in cache.short.0.iter().flat_map(|set| &set.0) {
            slot.state.fetch_or(BUSY, Relaxed);
        }
        for _ in 0..3 {
            assert_eq!(look_up(&cache, "word", "", &[2]), (vec![2], false));
        }
    }

    #[test]
    fn threads_that_fight_over_slots_read_no_mixture() {
        let cache = WordCache::new(0);
        let fight = |step: u32| {
            for word in (0..100_000).map(|round| round * step % 5) {
                let ids = [word; 15];
                assert_eq!(look_up(&cache, &word.to_string(), "", &ids).0, ids);
            }
        };
        thread::scope(|scope| {
            for step in 1..=4 {
                scope.spawn(move || fight(step));
            }
        });
    }
}

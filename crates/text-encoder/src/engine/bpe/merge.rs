//! Byte-pair merging: join the neighbours of the lowest rank, leftmost first, until none can be.

use std::{iter, ops::Range};

/// Two neighbouring tokens.
pub(in crate::engine) struct Pair {
    pub left: u32,
    pub right: u32,
    /// The atoms, which are the tokens that the word started as, that the two cover.
    pub atoms: Range<usize>,
}

/// What a pair merges into, and how soon.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Merge {
    pub rank: u32,
    pub id: u32,
}

impl Merge {
    /// For a pair that does not merge. Its rank is above all others, and its id means nothing.
    pub const NONE: Self = Self {
        rank: (1 << (u64::BITS - POSITION_BITS)) - 1,
        id: 0,
    };
}

/// The bits of a key that hold a position. The rank is above them.
const POSITION_BITS: u32 = 40;
/// The least key of a node that does not merge.
const NO_MERGE: u64 = (Merge::NONE.rank as u64) << POSITION_BITS;

/// A token of the word, kept at the position of its first atom.
#[derive(Clone, Copy)]
struct Node {
    id: u32,
    /// What it would merge into with the next.
    merged: u32,
    /// `usize::MAX` for the first.
    previous: usize,
    next: usize,
}

/// Merges one word after another in the same memory, each in time `n log n`.
#[derive(Default)]
pub(in crate::engine) struct Merger {
    nodes: Vec<Node>,
    /// A tournament tree: the second half has a key for each node, and entry `i` of the first is
    /// the lesser of `2i` and `2i + 1`. Unlike a heap it has no stale entries and needs no branch.
    tree: Vec<u64>,
}

impl Merger {
    /// The tokens that `atoms` merge into, each with the atoms that it covers.
    pub fn run(
        &mut self,
        atoms: impl Iterator<Item = u32>,
        rule: impl Fn(Pair) -> Merge,
    ) -> impl Iterator<Item = (u32, Range<usize>)> {
        self.start(atoms, &rule);
        while self.tree[1] < NO_MERGE {
            self.merge((self.tree[1] % (1 << POSITION_BITS)) as usize, &rule);
        }
        let mut at = 0;
        iter::from_fn(move || {
            let (node, start) = (self.nodes.get(at)?, at);
            at = node.next;
            Some((node.id, start..at))
        })
    }

    fn start(&mut self, atoms: impl Iterator<Item = u32>, rule: impl Fn(Pair) -> Merge) {
        self.nodes.clear();
        self.nodes.extend(atoms.enumerate().map(|(at, id)| Node {
            id,
            merged: id,
            previous: at.wrapping_sub(1),
            next: at + 1,
        }));
        let leaves = self.nodes.len().next_power_of_two();
        self.tree.clear();
        self.tree.resize(2 * leaves, NO_MERGE);
        for at in 0..self.nodes.len() {
            self.tree[leaves + at] = self.appraise(at, &rule);
        }
        for at in (1..leaves).rev() {
            self.tree[at] = self.tree[2 * at].min(self.tree[2 * at + 1]);
        }
    }

    /// Merges the node at `at` with the next.
    #[inline]
    fn merge(&mut self, at: usize, rule: impl Fn(Pair) -> Merge) {
        let node = self.nodes[at];
        let after = self.nodes[node.next].next;
        (self.nodes[at].id, self.nodes[at].next) = (node.merged, after);
        if let Some(after) = self.nodes.get_mut(after) {
            after.previous = at;
        }
        // Both look-ups start before either is needed.
        let before = (at > 0).then(|| self.appraise(node.previous, &rule));
        let key = self.appraise(at, &rule);
        self.set_key(node.next, NO_MERGE);
        if let Some(before) = before {
            self.set_key(node.previous, before);
        }
        self.set_key(at, key);
    }

    /// Looks up the merge of the node at `at` with the next, and returns its key.
    #[inline(always)]
    fn appraise(&mut self, at: usize, rule: impl Fn(Pair) -> Merge) -> u64 {
        let left = self.nodes[at];
        let Some(right) = self.nodes.get(left.next) else {
            return NO_MERGE;
        };
        let merge = rule(Pair {
            left: left.id,
            right: right.id,
            atoms: at..right.next,
        });
        self.nodes[at].merged = merge.id;
        u64::from(merge.rank) << POSITION_BITS | at as u64
    }

    #[inline]
    fn set_key(&mut self, at: usize, mut key: u64) {
        let mut entry = self.tree.len() / 2 + at;
        while entry > 1 {
            self.tree[entry] = key;
            key = key.min(self.tree[entry ^ 1]);
            entry /= 2;
        }
        self.tree[1] = key;
    }
}

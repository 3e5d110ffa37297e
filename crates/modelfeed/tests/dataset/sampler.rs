//! Batches that fill a budget.

use std::num::NonZeroUsize;

use modelfeed::dataset::bindings::packed_batches;
use proptest::prelude::*;

proptest! {
    #[test]
    fn every_rank_gets_as_many_batches_and_every_row_a_place(
        lengths in prop::collection::vec(0..=100u64, 0..60),
        ranks in 1..9usize,
        seed: u64,
    ) {
        let epoch = |epoch| packed_batches(&lengths, 100, NonZeroUsize::new(ranks).unwrap(), (seed, epoch)).unwrap();
        let batches = epoch(0);
        prop_assert_eq!((&batches, batches.len() % ranks, batches.len()), (&epoch(0), 0, epoch(1).len()));
        prop_assert!(batches.iter().all(|it| !it.is_empty() && it.iter().map(|&row| lengths[row]).sum::<u64>() <= 100));
        let mut rows = batches.concat();
        rows.sort_unstable();
        prop_assert_eq!(rows.len(), lengths.len().max(batches.len()));
        rows.dedup();
        prop_assert_eq!(rows, Vec::from_iter(0..lengths.len()));
    }
}

#[test]
fn mixed_lengths_fill_the_budget_and_each_epoch_differs() {
    let lengths = Vec::from_iter((0..3000u64).map(|it| 20 + (it * it * 7919 % 1409).pow(2) / 1000));
    let batches =
        |seed| packed_batches(&lengths, 4096, NonZeroUsize::new(4).unwrap(), seed).unwrap();
    assert!(lengths.iter().sum::<u64>() * 100 >= 98 * 4096 * batches((0, 0)).len() as u64);
    assert!(batches((0, 0)) != batches((0, 1)) && batches((0, 1)) != batches((1, 0)));
    let refusal = packed_batches(&[5, 11], 10, NonZeroUsize::MIN, (0, 0)).unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "max_tokens is 10, but row [1] has 11 tokens"
    );
}

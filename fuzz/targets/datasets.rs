//! Any bytes as a dataset file in JSON or JSON Lines.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use modelfeed_fuzz::{check_dataset, mutate_json};

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_json(data, size, max_size, seed)
});

fuzz_target!(|bytes: &[u8]| check_dataset(bytes));

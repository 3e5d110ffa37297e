//! Any bytes as a dataset file: the check ends, and its report counts the rows it went through.

#![no_main]

use std::{fs, sync::LazyLock};

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use modelfeed::dataset::Checker;
use modelfeed_fuzz::{model, mutate_json};
use tempfile::NamedTempFile;

static CHECKER: LazyLock<Checker> = LazyLock::new(|| Checker::new(&model("qwen2-vl")));

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_json(data, size, max_size, seed)
});

fuzz_target!(|bytes: &[u8]| {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let mut rows = 0;
    let outcome = CHECKER.run(&file, |progress| {
        rows += 1;
        assert!(
            progress
                .refused
                .is_none_or(|row| !row.to_string().is_empty())
        );
        Ok(())
    });
    match outcome {
        Ok(report) => assert_eq!(report.rows, rows),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});

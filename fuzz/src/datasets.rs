//! The law of a dataset file.

use std::{fs, sync::LazyLock};

use modelfeed::{Processor, dataset::Checker};

use crate::model;

static PROCESSOR: LazyLock<Processor> = LazyLock::new(|| model("qwen2-vl"));

/// Checks that each row is reported once, and that a clean copy has the accepted rows and no others.
pub fn check_dataset(bytes: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let [input, copy] = ["input", "copy"].map(|name| folder.path().join(name));
    fs::write(&input, bytes).unwrap();

    let (mut rows, mut accepted) = (0, Vec::new());
    let checker = Checker::new(&PROCESSOR).with_copy(&copy);
    let outcome = checker.run(&input, |progress| {
        rows += 1;
        assert_ne!(progress.refused.is_some(), progress.tokens.is_some());
        assert!(progress.refused.is_none_or(|it| !it.to_string().is_empty()));
        accepted.extend(progress.tokens.map(Some));
        Ok(())
    });
    match outcome {
        Ok(report) => assert_eq!(report.rows, rows),
        Err(error) => return assert!(!error.to_string().is_empty()),
    }
    if !accepted.is_empty() {
        let mut copied = Vec::new();
        let again = Checker::new(&PROCESSOR).run(&copy, |progress| {
            copied.push(progress.tokens);
            Ok(())
        });
        again.unwrap();
        assert_eq!(copied, accepted);
    }
}

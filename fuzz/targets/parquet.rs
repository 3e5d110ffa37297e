//! Any bytes as a dataset file in Parquet.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use modelfeed_fuzz::{check_dataset, let_dependencies_panic};

fuzz_target!(init: let_dependencies_panic(), |bytes: &[u8]| -> Corpus {
    if !bytes.starts_with(b"PAR1") {
        return Corpus::Reject;
    }
    check_dataset(bytes);
    Corpus::Keep
});

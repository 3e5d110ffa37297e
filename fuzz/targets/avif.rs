//! Any bytes as an AVIF. AV1 decodes so slowly that it would starve the other formats in `decode`.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use modelfeed_fuzz::{check_image, let_dependencies_panic};

fuzz_target!(init: let_dependencies_panic(), |bytes: &[u8]| -> Corpus {
    if bytes.get(4..8) != Some(b"ftyp") {
        return Corpus::Reject;
    }
    check_image(bytes);
    Corpus::Keep
});

//! Any text as grounding markup: a phrase that was read can be written, and reads back the same.

#![no_main]

use libfuzzer_sys::fuzz_target;
use modelfeed::vision::{geometry::Size, grounding::parse};

fuzz_target!(|bytes: &[u8]| {
    let sides = [1, 3, 640, 1000, 4001, u32::MAX];
    let size = Size::new(sides[bytes.len() % 6], sides[bytes.len() / 6 % 6]);
    for phrase in parse(&String::from_utf8_lossy(bytes), size).unwrap_or_default() {
        let markup = phrase.to_markup(size).unwrap();
        assert_eq!(parse(&markup, size).unwrap(), [phrase]);
    }
});

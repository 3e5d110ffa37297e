//! Two encodings, a post-processor or its template strings, and some lengths, in one JSON object.
//! Whatever is done to them, the columns stay in step. Other bytes are read as safetensors.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use modelfeed::encoding::{Batch, ByteOffset, Encoding, PadTo, Padding, Side, Truncation};
use modelfeed_fuzz::mutate_json;
use postproc::{PostProcessor, Template};
use serde_json::{Value, from_value, to_value};

/// Reading JSON checks the lengths of the columns and the ranges of the sequences.
fn check(encoding: &Encoding) {
    assert_eq!(
        &from_value::<Encoding>(to_value(encoding).unwrap()).unwrap(),
        encoding
    );
    for index in 0..=encoding.len() {
        encoding.token_to_chars(index);
        if let Some((sequence, word)) = encoding.token_to_word(index) {
            encoding.word_to_chars(word, sequence);
            encoding.char_to_word(ByteOffset(index), sequence);
        }
    }
    let _ = encoding
        .clone()
        .into_char_offsets(&["é 图片 and more", "a 👩 b"]);
}

fn processor(input: &Value) -> Option<PostProcessor> {
    let processor = match input["processor"].as_str() {
        Some(single) => {
            let specials = [("[CLS]", 101), ("[SEP]", 102)];
            Template::new(single, input["pair"].as_str(), specials)
                .ok()?
                .into()
        }
        None => from_value::<PostProcessor>(input["processor"].clone()).ok()?,
    };
    let read_back: PostProcessor = from_value(to_value(&processor).unwrap()).unwrap();
    assert_eq!(read_back, processor);
    Some(processor)
}

fn cut_pad_and_merge(mut encoding: Encoding, other: Encoding, cut: Truncation) {
    let whole = encoding.clone();
    if encoding
        .truncate(cut.max_length, cut.stride, cut.side)
        .is_ok()
    {
        assert!(encoding.len() <= cut.max_length);
        let is_kept = |id| encoding.windows().any(|window| window.ids().contains(id));
        assert!(whole.ids().iter().all(is_kept));
    }
    let (length, real) = (cut.max_length % 32, encoding.ids().to_vec());
    let padding = Padding {
        side: cut.side,
        ..Padding::default()
    };
    let _ = Batch::from_encodings(encoding.windows(), PadTo::MultipleOf(length), &padding);
    encoding.pad(length, &padding).unwrap();
    assert_eq!(encoding.len(), length.max(real.len()));
    assert!(match cut.side {
        Side::Left => encoding.ids().ends_with(&real),
        Side::Right => encoding.ids().starts_with(&real),
    });
    let ids = [encoding.ids(), other.ids()].concat();
    let merged = Encoding::merge([encoding, other], length % 2 == 0);
    assert_eq!(merged.ids(), ids);
    check(&merged);
}

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_json(data, size, max_size, seed)
});

fuzz_target!(|bytes: &[u8]| {
    let Ok(input) = serde_json::from_slice::<Value>(bytes) else {
        return drop(Batch::from_safetensors(bytes));
    };
    let Ok(first) = from_value::<Encoding>(input["first"].clone()) else {
        return;
    };
    let second = from_value::<Encoding>(input["second"].clone()).ok();
    let cut = from_value::<Truncation>(input["truncation"].clone()).ok();
    let (processor, add_specials) = (processor(&input), input["specials"] != false);
    if let Some(cut) = cut {
        cut_pad_and_merge(first.clone(), second.clone().unwrap_or_default(), cut);
    }
    if let Ok(done) = postproc::finish(
        processor.as_ref(),
        first,
        second,
        cut.as_ref(),
        add_specials,
    ) {
        check(&done);
    }
});

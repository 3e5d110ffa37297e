//! What `Encoding` does that `tokenizers` does not: units, refusals and defaults.

use std::ops::Range;

use encoding_core::{
    Batch, ByteOffset, CharOffset, Encoding, ErrorKind, OffsetError, PadError, PadTo, Padding,
    Side, Token, Truncation, TruncationError, TruncationStrategy,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{from_value, json};

fn spanning(spans: impl IntoIterator<Item = Range<usize>>) -> Encoding {
    let token = |(span, id): (Range<usize>, u32)| Token {
        id,
        text: format!("t{id}"),
        offsets: ByteOffset(span.start)..ByteOffset(span.end),
        word: Some(id),
    };
    spans.into_iter().zip(1..).map(token).collect()
}

fn of_length(len: usize) -> Encoding {
    spanning((0..len).map(|at| at..at + 1))
}

fn pair(mut first: Encoding, mut second: Encoding) -> Encoding {
    first.set_sequence_id(0);
    second.set_sequence_id(1);
    Encoding::merge([first, second], false)
}

fn char_spans(encoding: &Encoding<CharOffset>) -> Vec<Range<usize>> {
    encoding
        .offsets()
        .iter()
        .map(|span| span.start.0..span.end.0)
        .collect()
}

#[test]
fn collected_tokens_are_plain() {
    assert_eq!(
        json!(of_length(2)),
        json!({
            "ids": [1, 2], "type_ids": [0, 0], "tokens": ["t1", "t2"], "words": [1, 2],
            "offsets": [[0, 1], [1, 2]], "special_tokens_mask": [0, 0], "attention_mask": [1, 1],
            "overflowing": [], "sequence_ranges": {},
        })
    );
    assert_eq!(of_length(2).into_ids(), [1, 2]);
    assert_eq!(of_length(0), Encoding::default());
}

#[test]
fn display_is_one_short_line() {
    let mut second = of_length(6);
    second.truncate(2, 0, Side::Right).unwrap();
    let line = pair(of_length(1), second).to_string();
    assert_eq!(line, "Encoding(tokens=3, sequences=2, overflowing=2)");
}

#[test]
fn default_padding_is_pad_on_the_right() {
    let mut encoding = of_length(1);
    encoding.pad(2, &Padding::default()).unwrap();
    assert!(encoding.tokens().eq(["t1", "[PAD]"]));
    assert_eq!([encoding.ids(), encoding.type_ids()], [[1, 0], [0, 0]]);
}

#[test]
fn what_does_not_exist_is_not_found() {
    for encoding in [of_length(2), pair(of_length(1), of_length(1))] {
        let absent = encoding.sequence_count();
        assert_eq!(encoding.token_to_sequence(2), None);
        assert_eq!(encoding.word_to_tokens(1, absent), None);
        assert_eq!(encoding.char_to_token(ByteOffset(0), absent), None);
    }
}

#[test]
fn json_with_a_short_column_is_refused_in_any_window() {
    let mut encoding = of_length(4);
    encoding.truncate(2, 0, Side::Right).unwrap();
    for window in ["", "/overflowing/0"] {
        for column in [
            "type_ids",
            "tokens",
            "words",
            "offsets",
            "special_tokens_mask",
            "attention_mask",
        ] {
            let mut json = json!(encoding);
            json.pointer_mut(window).unwrap()[column]
                .as_array_mut()
                .unwrap()
                .pop();
            assert_eq!(
                from_value::<Encoding>(json).unwrap_err().to_string(),
                format!("column {column} has 1 entries but ids has 2")
            );
        }
    }
}

#[test]
fn json_with_a_sequence_past_the_end_is_refused() {
    let mut json = json!(of_length(2));
    json["sequence_ranges"] = json!({"1": {"start": 1, "end": 3}});
    let error = from_value::<Encoding>(json).unwrap_err();
    assert_eq!(
        error.to_string(),
        "sequence 1 covers tokens 1..3 but there are 2"
    );
}

#[test]
fn truncation_refusals_carry_the_numbers() {
    let check = |strategy, stride, second: Option<usize>, expected: TruncationError, kind| {
        let truncation = Truncation {
            strategy,
            stride,
            ..Truncation::new(4)
        };
        let result = truncation.apply(&mut of_length(5), second.map(of_length).as_mut());
        assert_eq!(expected.kind(), kind);
        assert_eq!(result, Err(expected));
    };
    check(
        TruncationStrategy::LongestFirst,
        2,
        Some(5),
        TruncationError::StrideTooLarge {
            stride: 2,
            window: 2,
        },
        ErrorKind::Option,
    );
    check(
        TruncationStrategy::OnlySecond,
        0,
        None,
        TruncationError::NoSecondSequence {
            len: 5,
            max_length: 4,
        },
        ErrorKind::Budget,
    );
    check(
        TruncationStrategy::OnlySecond,
        0,
        Some(2),
        TruncationError::SequenceTooShort {
            len: 2,
            excess: 3,
            max_length: 4,
        },
        ErrorKind::Budget,
    );
}

#[test]
fn impossible_padding_is_refused() {
    let padding = Padding::default();
    let rows = [of_length(1), of_length(3)];
    assert_eq!(
        Batch::from_encodings(&rows, PadTo::Length(2), &padding),
        Err(PadError::RowTooLong {
            row: 1,
            len: 3,
            length: 2
        })
    );

    let length = usize::MAX;
    assert_eq!(PadError::OutOfMemory { length }.kind(), ErrorKind::System);
    let mut encoding = of_length(1);
    assert_eq!(
        encoding.pad(length, &padding),
        Err(PadError::OutOfMemory { length })
    );
    assert_eq!(encoding, of_length(1));
    assert_eq!(
        Batch::from_encodings(&rows, PadTo::MultipleOf(length), &padding),
        Err(PadError::OutOfMemory { length })
    );
}

#[test]
fn each_sequence_is_measured_in_its_own_text_in_every_window() {
    let mut second = spanning([0..3, 3..6]);
    second.truncate(1, 0, Side::Right).unwrap();
    let mut bytes = pair(spanning([0..2, 2..3]), second);
    bytes.push_special(0, "[SEP]", 1);

    let chars = bytes.into_char_offsets(&["éa", "图片"]).unwrap();
    assert_eq!(char_spans(&chars), [0..1, 1..2, 0..1, 0..0]);
    assert_eq!(
        char_spans(&chars.overflowing()[0]),
        [0..1, 1..2, 1..2, 0..0]
    );
}

#[test]
fn offsets_that_do_not_fit_the_text_are_refused() {
    assert_eq!(
        pair(of_length(1), of_length(1)).into_char_offsets(&["a"]),
        Err(OffsetError::MissingText {
            token: 1,
            sequence: 1,
            texts: 1
        })
    );
    for bytes in [1..3, Range { start: 2, end: 1 }] {
        assert_eq!(
            spanning([bytes.clone()]).into_char_offsets(&["ab"]),
            Err(OffsetError::OutOfRange {
                token: 0,
                bytes,
                text_len: 2
            })
        );
    }
}

#[test]
fn a_side_is_named_in_lower_case() {
    for (side, name) in [(Side::Left, "left"), (Side::Right, "right")] {
        assert_eq!(
            (name.parse(), side.to_string()),
            (Ok(side), name.to_owned())
        );
        assert_eq!(json!(side), name);
    }
    let error = "up".parse::<Side>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Option);
    assert_eq!(
        error.to_string(),
        r#""up" is not a side: use left or right"#
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_token_spans_the_characters_that_it_touches(text in "[aé图👩]{1,50}", width in 1..9_usize) {
        let owners: Vec<usize> = text
            .chars()
            .enumerate()
            .flat_map(|(index, c)| vec![index; c.len_utf8()])
            .collect();
        let spans = (0..text.len()).map(|start| start..text.len().min(start + width));
        let expected: Vec<_> = spans
            .clone()
            .map(|span| owners[span.start]..owners[span.end - 1] + 1)
            .collect();
        prop_assert_eq!(
            char_spans(&spanning(spans).into_char_offsets(&[&text])?),
            expected,
        );
    }
}

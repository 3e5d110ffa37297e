//! Every operation of `Encoding` against `tokenizers` 0.23, on random input.

use std::panic::{AssertUnwindSafe, catch_unwind};

use encoding_core::{
    Batch, ByteOffset, Encoding, PadTo, Padding, Side, Truncation, TruncationError,
    TruncationStrategy,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use proptest::{collection, option, sample};
use serde_json::{from_value, json, to_value};
use tokenizers::Encoding as Theirs;
use tokenizers::{PaddingDirection, PaddingParams, PaddingStrategy, TruncationDirection};

fn ours(theirs: &Theirs) -> Encoding {
    from_value(json!(theirs)).unwrap()
}

/// One sequence, with tokens that may overlap, be empty or have no word.
fn sequence() -> impl Strategy<Value = Theirs> {
    let token = (
        any::<u32>(),
        "[aé图Ġ]{0,3}",
        0..3_usize,
        0..4_usize,
        option::weighted(0.9, 0..2_u32),
        0..3_u32,
    );
    collection::vec(token, 0..10).prop_map(|tokens| {
        let (mut start, mut word) = (0, 0);
        let rows = tokens
            .into_iter()
            .map(|(id, text, advance, width, new_word, type_id)| {
                start += advance;
                word += new_word.unwrap_or(0);
                (
                    id,
                    text,
                    (start, start + width),
                    new_word.map(|_| word),
                    type_id,
                )
            });
        rows.collect()
    })
}

/// A sequence that may have overflow windows.
fn windowed() -> impl Strategy<Value = Theirs> {
    (sequence(), 2..12_usize, 0..2_usize).prop_map(|(mut encoding, length, stride)| {
        encoding.truncate(length, stride, TruncationDirection::Right);
        encoding
    })
}

/// One or two sequences, marked as such or not, and perhaps padded.
fn encoding() -> impl Strategy<Value = Theirs> {
    (
        collection::vec(windowed(), 1..3),
        any::<bool>(),
        0..12_usize,
    )
        .prop_map(|(mut parts, marked, length)| {
            if marked {
                parts
                    .iter_mut()
                    .enumerate()
                    .for_each(|(id, part)| part.set_sequence_id(id));
            }
            let mut merged = Theirs::merge(parts, false);
            merged.pad(length, 0, 0, "[PAD]", PaddingDirection::Left);
            merged
        })
}

fn side() -> impl Strategy<Value = Side> {
    sample::select(&[Side::Left, Side::Right][..])
}

fn cut_direction(side: Side) -> TruncationDirection {
    match side {
        Side::Left => TruncationDirection::Left,
        Side::Right => TruncationDirection::Right,
    }
}

fn padding() -> impl Strategy<Value = Padding> {
    (side(), any::<u32>(), 0..3_u32, "[<pé]{0,4}").prop_map(|(side, id, type_id, text)| Padding {
        side,
        id,
        type_id,
        text,
    })
}

fn pad_theirs(encodings: &mut [Theirs], pad_to: PadTo, padding: &Padding) {
    let (strategy, pad_to_multiple_of) = match pad_to {
        PadTo::Length(length) => (PaddingStrategy::Fixed(length), None),
        PadTo::MultipleOf(multiple) => (PaddingStrategy::BatchLongest, Some(multiple)),
        _ => (PaddingStrategy::BatchLongest, None),
    };
    let params = PaddingParams {
        strategy,
        pad_to_multiple_of,
        direction: match padding.side {
            Side::Left => PaddingDirection::Left,
            Side::Right => PaddingDirection::Right,
        },
        pad_id: padding.id,
        pad_type_id: padding.type_id,
        pad_token: padding.text.clone(),
    };
    tokenizers::pad_encodings(encodings, &params).unwrap();
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn json_and_columns_are_the_same(theirs in encoding()) {
        let ours = ours(&theirs);
        prop_assert_eq!(to_value(&ours)?, to_value(&theirs)?);
        prop_assert_eq!(
            (ours.len(), ours.is_empty()),
            (theirs.len(), theirs.is_empty()),
        );
        prop_assert_eq!(ours.ids(), theirs.get_ids());
        prop_assert_eq!(ours.type_ids(), theirs.get_type_ids());
        prop_assert_eq!(ours.tokens().collect::<Vec<_>>(), theirs.get_tokens());
        prop_assert_eq!(ours.word_ids(), theirs.get_word_ids());
        prop_assert_eq!(ours.special_tokens_mask(), theirs.get_special_tokens_mask());
        prop_assert_eq!(ours.attention_mask(), theirs.get_attention_mask());
        prop_assert_eq!(ours.sequence_count(), theirs.n_sequences());
        prop_assert_eq!(
            ours.sequence_ids().collect::<Vec<_>>(),
            theirs.get_sequence_ids(),
        );
    }

    #[test]
    fn conversions_lose_nothing(theirs in encoding()) {
        prop_assert_eq!(&Theirs::from(ours(&theirs)), &theirs);

        // Only the place of an empty sequence is hidden from us, and no method reveals it.
        let mut converted = json!(Encoding::<ByteOffset>::try_from(&theirs)?);
        let mut expected = json!(theirs);
        forget_where_empty_sequences_are(&mut converted);
        forget_where_empty_sequences_are(&mut expected);
        prop_assert_eq!(converted, expected);
    }

    #[test]
    fn lookups_agree(theirs in encoding()) {
        let ours = ours(&theirs);
        let pair = |span: std::ops::Range<ByteOffset>| (span.start.0, span.end.0);
        for token in 0..theirs.len() {
            prop_assert_eq!(
                ours.token_to_sequence(token),
                theirs.token_to_sequence(token),
            );
        }
        for token in 0..theirs.len() + 2 {
            let chars = ours
                .token_to_chars(token)
                .map(|(sequence, span)| (sequence, pair(span)));
            prop_assert_eq!(chars, theirs.token_to_chars(token));
            prop_assert_eq!(ours.token_to_word(token), theirs.token_to_word(token));
        }
        for sequence in 0..theirs.n_sequences() {
            for word in 0..12 {
                let tokens = ours
                    .word_to_tokens(word, sequence)
                    .map(|tokens| (tokens.start, tokens.end));
                prop_assert_eq!(tokens, theirs.word_to_tokens(word, sequence));
                prop_assert_eq!(
                    ours.word_to_chars(word, sequence).map(pair),
                    theirs.word_to_chars(word, sequence),
                );
            }
            for at in 0..24 {
                prop_assert_eq!(
                    ours.char_to_token(ByteOffset(at), sequence),
                    theirs.char_to_token(at, sequence),
                );
                prop_assert_eq!(
                    ours.char_to_word(ByteOffset(at), sequence),
                    theirs.char_to_word(at, sequence),
                );
            }
        }
    }

    #[test]
    fn merging_agrees(
        mut parts in collection::vec(windowed(), 0..4),
        ids in collection::vec(option::of(0..3_usize), 4),
        growing: bool,
    ) {
        for (part, id) in parts.iter_mut().zip(ids) {
            id.into_iter().for_each(|id| part.set_sequence_id(id));
        }
        let merged = Encoding::merge(parts.iter().map(ours), growing);
        prop_assert_eq!(merged, ours(&Theirs::merge(parts, growing)));
    }

    #[test]
    fn padding_agrees(mut theirs in encoding(), length in 0..24_usize, padding in padding()) {
        let mut padded = ours(&theirs);
        padded.pad(length, &padding)?;
        pad_theirs(
            std::slice::from_mut(&mut theirs),
            PadTo::Length(length),
            &padding,
        );
        prop_assert_eq!(padded, ours(&theirs));
    }

    #[test]
    fn tensors_hold_the_padded_rows(
        mut rows in collection::vec(encoding(), 0..4),
        pad_to in prop_oneof![
            Just(PadTo::Longest),
            (0..9_usize).prop_map(PadTo::MultipleOf),
            (18..22_usize).prop_map(PadTo::Length),
        ],
        padding in padding(),
    ) {
        let encodings: Vec<_> = rows.iter().map(ours).collect();
        let batch = Batch::from_encodings(&encodings, pad_to, &padding)?;
        pad_theirs(&mut rows, pad_to, &padding);
        for (name, column) in [
            ("input_ids", Theirs::get_ids as fn(&Theirs) -> &[u32]),
            ("token_type_ids", Theirs::get_type_ids),
            ("attention_mask", Theirs::get_attention_mask),
        ] {
            let actual: Vec<Vec<i64>> = batch
                .array(name)?
                .rows()
                .into_iter()
                .map(|row| row.to_vec())
                .collect();
            let widened = |row| column(row).iter().copied().map(i64::from).collect();
            prop_assert_eq!(actual, rows.iter().map(widened).collect::<Vec<Vec<_>>>());
        }
    }

    #[test]
    fn truncation_agrees(
        mut theirs in encoding(),
        length in 0..14_usize,
        stride in 0..5_usize,
        side in side(),
    ) {
        let before = ours(&theirs);
        let mut cut = before.clone();
        let result = cut.truncate(length, stride, side);
        match catch_unwind(AssertUnwindSafe(|| {
            theirs.truncate(length, stride, cut_direction(side))
        })) {
            Ok(()) => prop_assert_eq!((result, cut), (Ok(()), ours(&theirs))),
            Err(_) => prop_assert_eq!(
                (result, cut),
                (
                    Err(TruncationError::StrideTooLarge {
                        stride,
                        window: length,
                    }),
                    before,
                ),
            ),
        }
    }

    #[test]
    fn pair_truncation_agrees(
        first in sequence(),
        second in option::weighted(0.8, sequence()),
        max_length in 0..14_usize,
        stride in 0..3_usize,
        strategy in sample::select(&[
            TruncationStrategy::LongestFirst,
            TruncationStrategy::OnlyFirst,
            TruncationStrategy::OnlySecond,
        ][..]),
        side in side(),
    ) {
        let params = tokenizers::TruncationParams {
            max_length,
            stride,
            strategy: from_value(json!(strategy))?,
            direction: cut_direction(side),
        };
        let truncation: Truncation = from_value(json!(params))?;
        prop_assert_eq!(
            truncation,
            Truncation {
                max_length,
                stride,
                strategy,
                side,
            },
        );

        let before = (ours(&first), second.as_ref().map(ours));
        let mut cut = before.clone();
        let result = truncation.apply(&mut cut.0, cut.1.as_mut());
        match catch_unwind(AssertUnwindSafe(|| {
            tokenizers::truncate_encodings(first, second, &params)
        })) {
            Ok(Ok((first, second))) => {
                prop_assert_eq!(
                    (result, cut),
                    (Ok(()), (ours(&first), second.as_ref().map(ours))),
                );
            }
            refusal => {
                let is_stride =
                    matches!(result.unwrap_err(), TruncationError::StrideTooLarge { .. });
                prop_assert_eq!((is_stride, cut), (refusal.is_err(), before));
            }
        }
    }
}

fn forget_where_empty_sequences_are(encoding: &mut serde_json::Value) {
    let ranges = encoding["sequence_ranges"].as_object_mut().unwrap();
    let count = ranges.len();
    ranges.retain(|_, range| range["start"] != range["end"]);
    encoding["sequence_count"] = count.into();
    let windows = encoding["overflowing"].as_array_mut().unwrap();
    windows
        .iter_mut()
        .for_each(forget_where_empty_sequences_are);
}

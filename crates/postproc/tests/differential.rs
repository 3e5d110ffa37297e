//! Random post-processors against those of `tokenizers` 0.23, on random input.

use std::collections::HashMap;
use std::iter;
use std::panic::{AssertUnwindSafe, catch_unwind};

use postproc::encoding_core::{ByteOffset, CharOffset, Encoding, Offset, Truncation};
use postproc::{Kind, PostProcessor, Template, finish};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use proptest::{collection, option, sample};
use serde_json::{Value, from_value, json};
use tokenizers::models::bpe::BPE;
use tokenizers::processors::template::TemplateProcessing;
use tokenizers::{Encoding as Theirs, PostProcessor as _, PostProcessorWrapper, Tokenizer};

/// Ids from 1000 are the first sequence's, and from 2000 the second's.
const IDS_PER_SEQUENCE: u32 = 1000;

/// Byte-level tokens whose spaces are all in the text.
fn sequence(id: u32) -> impl Strategy<Value = Theirs> {
    collection::vec("[Ġ \t]{0,2}[ab]{0,2}[Ġ ]{0,2}", 0..8).prop_map(move |tokens| {
        let mut end = 0;
        let rows = tokens.into_iter().zip(0..).map(|(text, index)| {
            let start = end;
            end += text.chars().count().max(1);
            (
                (id + 1) * IDS_PER_SEQUENCE + index,
                text,
                (start, end),
                Some(index / 2),
                id,
            )
        });
        rows.collect()
    })
}

fn inputs() -> impl Strategy<Value = (Theirs, Option<Theirs>)> {
    (sequence(0), option::weighted(0.7, sequence(1)))
}

/// The sequences and up to three `extras`, in any order and with any type ids.
fn pieces(sequences: &'static [&str], extras: &'static [&str]) -> impl Strategy<Value = Value> {
    let names = collection::vec(sample::select(extras), 0..4)
        .prop_map(move |extras| [sequences, &extras].concat())
        .prop_shuffle();
    (names, collection::vec(0..4_u32, 5)).prop_map(|(names, type_ids)| {
        let pieces = names.into_iter().zip(type_ids).map(|(id, type_id)| {
            let kind = if matches!(id, "A" | "B") {
                "Sequence"
            } else {
                "SpecialToken"
            };
            json!({kind: {"id": id, "type_id": type_id}})
        });
        pieces.collect()
    })
}

fn template(extras: &'static [&str]) -> impl Strategy<Value = Value> {
    (pieces(&["A"], extras), pieces(&["A", "B"], extras)).prop_map(|(single, pair)| {
        json!({"type": "TemplateProcessing", "single": single, "pair": pair, "special_tokens": {
            "one": {"id": "one", "ids": [5], "tokens": ["Ġ1"]},
            "two": {"id": "two", "ids": [6, 7], "tokens": ["<2", "2>"]},
        }})
    })
}

fn byte_level() -> impl Strategy<Value = Value> {
    any::<[bool; 3]>().prop_map(|[prefix, trim, regex]| {
        json!({
            "type": "ByteLevel",
            "add_prefix_space": prefix, "trim_offsets": trim, "use_regex": regex,
        })
    })
}

fn step() -> impl Strategy<Value = Value> {
    let roberta = any::<[bool; 2]>().prop_map(|[prefix, trim]| {
        json!({
            "type": "RobertaProcessing", "sep": ["</s>", 2], "cls": ["<s>", 0],
            "trim_offsets": trim, "add_prefix_space": prefix,
        })
    });
    let bert =
        Just(json!({"type": "BertProcessing", "sep": ["[SEP]", 102], "cls": ["[CLS]", 101]}));
    prop_oneof![bert, roberta, byte_level(), template(&["one", "two"])]
}

fn in_a_row(steps: &[Value]) -> Value {
    json!({"type": "Sequence", "processors": steps})
}

/// Steps in a row, some of them nested.
fn steps() -> impl Strategy<Value = Value> {
    (collection::vec(step(), 0..4), any::<bool>()).prop_map(|(mut steps, nested)| {
        // To a second pass of trimming, a space that is already trimmed looks prepended.
        for step in steps
            .iter_mut()
            .filter(|step| step["trim_offsets"] == true)
            .skip(1)
        {
            step["add_prefix_space"] = false.into();
        }
        if nested && steps.len() > 1 {
            steps = vec![steps[0].clone(), in_a_row(&steps[1..])];
        }
        in_a_row(&steps)
    })
}

fn truncation() -> impl Strategy<Value = Value> {
    let strategy = sample::select(&["LongestFirst", "OnlyFirst", "OnlySecond"][..]);
    let direction = sample::select(&["Left", "Right"][..]);
    (0..10_usize, 0..2_usize, strategy, direction).prop_map(|(room, stride, strategy, direction)| {
        json!({"max_length": room, "stride": stride, "strategy": strategy, "direction": direction})
    })
}

fn both(json: &Value) -> (PostProcessor, PostProcessorWrapper) {
    (
        from_value(json.clone()).unwrap(),
        from_value(json.clone()).unwrap(),
    )
}

/// The tokens as a caller collects them, with type id 0.
fn collected<U: Offset>(theirs: &Theirs) -> Encoding<U> {
    let mut encoding = Encoding::try_from(theirs).unwrap();
    encoding.set_type_id(0);
    encoding
}

/// Drops a column from the first window and all others, where it differs on purpose and one of
/// the laws below stands in.
fn drop_column(encoding: &mut Value, column: &str) {
    encoding[column].take();
    drop_from_windows(encoding, column);
}

/// The same, for the overflow windows alone.
fn drop_from_windows(encoding: &mut Value, column: &str) {
    for window in encoding["overflowing"].as_array_mut().unwrap() {
        drop_column(window, column);
    }
}

fn windows(encoding: &Theirs) -> impl Iterator<Item = Theirs> {
    iter::once(encoding)
        .chain(encoding.get_overflowing())
        .cloned()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn json_and_counts_agree(json in prop_oneof![step(), steps()]) {
        let (ours, theirs) = both(&json);
        prop_assert_eq!(
            serde_json::to_string(&ours)?,
            serde_json::to_string(&theirs)?,
        );
        prop_assert_eq!(json!(ours), json);
        for is_pair in [false, true] {
            prop_assert_eq!(ours.added_tokens(is_pair), theirs.added_tokens(is_pair));
        }
    }

    #[test]
    fn the_template_syntax_agrees(
        single in "((x|é)(:[0-2])? )?\\$(|A|a|0|2|C|-1)(|:1|:|:x|:1:1)( (x|y)(:[0-2])?)?",
        pair in option::of("\\$(A|1) (x:1 )?\\$(B|b|A)(:[0-3])?"),
    ) {
        let tokens = vec![("x", 1), ("é", 2)];
        let theirs = || {
            let mut builder = TemplateProcessing::builder();
            builder
                .special_tokens(tokens.clone())
                .try_single(single.as_str())
                .ok()?;
            if let Some(pair) = &pair {
                builder.try_pair(pair.as_str()).ok()?;
            }
            builder.build().ok()
        };
        let ours = Template::new(&single, pair.as_deref(), tokens.clone())
            .ok()
            .map(PostProcessor::from);
        prop_assert_eq!(json!(ours), json!(theirs()));
    }

    #[test]
    fn finishing_agrees(
        json in option::weighted(0.9, prop_oneof![step(), steps(), template(&["one", "A"])]),
        (first, second) in inputs(),
        mut truncation in option::weighted(0.7, truncation()),
        add_special_tokens: bool,
    ) {
        let (ours, theirs) = json.as_ref().map(both).unzip();
        let mut tokenizer = Tokenizer::new(BPE::default());
        tokenizer.with_post_processor(theirs);
        if let Some(truncation) = &mut truncation {
            let added = ours
                .as_ref()
                .map_or(0, |ours| ours.added_tokens(second.is_some()));
            truncation["max_length"] =
                (truncation["max_length"].as_u64().unwrap() + added as u64).into();
            // Set in two steps, to get past a check that looks only at single texts.
            tokenizer.with_truncation(Some(Default::default())).unwrap();
            *tokenizer.get_truncation_mut().unwrap() = from_value(truncation.clone())?;
        }
        let truncation: Option<Truncation> = truncation.map(from_value).transpose()?;

        let (ours, truncation) = (ours.as_ref(), truncation.as_ref());
        let actual = finish::<ByteOffset>(
            ours,
            collected(&first),
            second.as_ref().map(collected),
            truncation,
            add_special_tokens,
        );
        let in_chars = finish::<CharOffset>(
            ours,
            collected(&first),
            second.as_ref().map(collected),
            truncation,
            add_special_tokens,
        );
        prop_assert_eq!(json!(actual.as_ref().ok()), json!(in_chars.ok()));

        let expected = catch_unwind(AssertUnwindSafe(|| {
            tokenizer.post_process(first, second, add_special_tokens)
        }));
        let Ok(Ok(expected)) = expected else {
            prop_assert!(actual.is_err());
            return Ok(());
        };
        let mut sides = [json!(actual?), json!(expected)];
        for side in &mut sides {
            match ours.map(PostProcessor::kind) {
                None => drop_from_windows(side, "sequence_ranges"),
                Some(Kind::Bert | Kind::ByteLevel) => {}
                Some(Kind::Sequence) => {
                    drop_column(side, "sequence_ranges");
                    drop_column(side, "special_tokens_mask");
                    drop_from_windows(side, "type_ids");
                }
                Some(_) => drop_from_windows(side, "type_ids"),
            }
        }
        prop_assert_eq!(&sides[0], &sides[1]);
    }

    #[test]
    fn a_window_has_the_type_ids_that_it_would_have_as_the_first(
        json in prop_oneof![step(), (byte_level(), step()).prop_map(|(a, b)| in_a_row(&[a, b]))],
        (mut first, mut second) in inputs(),
        add_special_tokens: bool,
    ) {
        let (ours, theirs) = both(&json);
        for sequence in iter::once(&mut first).chain(&mut second) {
            sequence.truncate(3, 1, Default::default());
        }
        let mut expected = HashMap::new();
        for a in windows(&first) {
            for b in second.iter().flat_map(windows).map(Some).chain([None]) {
                let alone = theirs
                    .process(a.clone(), b.clone(), add_special_tokens)
                    .unwrap();
                expected.insert(
                    (b.is_some(), alone.get_ids().to_vec()),
                    alone.get_type_ids().to_vec(),
                );
            }
        }
        let actual: Encoding = ours.process(
            collected(&first),
            second.as_ref().map(collected),
            add_special_tokens,
        )?;
        for window in actual.windows() {
            prop_assert_eq!(
                window.type_ids(),
                &expected[&(second.is_some(), window.ids().to_vec())],
            );
        }
    }

    #[test]
    fn every_window_tells_the_texts_and_the_special_tokens_apart(
        json in option::weighted(0.9, prop_oneof![step(), steps()]),
        (first, second) in inputs(),
        add_special_tokens: bool,
    ) {
        let ours: Option<PostProcessor> = json.map(from_value).transpose()?;
        let added = ours
            .as_ref()
            .map_or(0, |ours| ours.added_tokens(second.is_some()));
        let truncation = Truncation::new(added + 5);
        let result = finish::<ByteOffset>(
            ours.as_ref(),
            collected(&first),
            second.as_ref().map(collected),
            Some(&truncation),
            add_special_tokens,
        );
        prop_assume!(result.is_ok());
        for window in result?.windows() {
            let expected = window
                .ids()
                .iter()
                .map(|id| ((id / IDS_PER_SEQUENCE) as usize).checked_sub(1));
            let special = expected
                .clone()
                .map(|sequence| u32::from(sequence.is_none()));
            prop_assert_eq!(window.special_tokens_mask(), special.collect::<Vec<_>>());
            prop_assert_eq!(
                window.sequence_ids().collect::<Vec<_>>(),
                expected.collect::<Vec<_>>(),
            );
        }
    }

    #[test]
    fn the_trait_of_tokenizers_agrees(
        json in step(),
        (first, second) in inputs(),
        add_special_tokens: bool,
    ) {
        let (ours, theirs) = both(&json);
        let expected = theirs
            .process(first.clone(), second.clone(), add_special_tokens)
            .unwrap();
        let actual = ours
            .process_encodings(
                iter::once(first).chain(second).collect(),
                add_special_tokens,
            )
            .unwrap();
        prop_assert_eq!(actual, [expected]);
    }
}

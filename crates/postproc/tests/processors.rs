//! Kinds, refusals, and the cases that differ from `tokenizers` on purpose.

use std::error::Error as _;

use postproc::encoding_core::{
    ByteOffset, Encoding, ErrorKind, Padding, Token, Truncation, TruncationError,
    TruncationStrategy,
};
use postproc::{
    Bert, ByteLevel, PostProcessor, ProcessError, Roberta, Template, TemplateError, finish,
};
use serde_json::{from_value, json};

const TOKENS: [(&str, u32); 2] = [("[CLS]", 101), ("[SEP]", 102)];

/// One token for each letter.
fn letters(text: &str) -> Encoding {
    let letters = text.char_indices().filter(|(_, letter)| *letter != ' ');
    let tokens = letters.zip(0..).map(|((at, letter), word)| Token {
        id: letter.into(),
        text: letter.into(),
        offsets: ByteOffset(at)..ByteOffset(at + 1),
        word: Some(word),
    });
    tokens.collect()
}

fn template(pair: &str) -> PostProcessor {
    Template::new("[CLS] $A [SEP]", Some(pair), TOKENS)
        .unwrap()
        .into()
}

#[test]
fn overflow_windows_take_the_type_ids_of_the_template() {
    let processor = template("[CLS] $A [SEP] $B:2 [SEP]:2");
    let truncation = Truncation {
        strategy: TruncationStrategy::OnlySecond,
        ..Truncation::new(6)
    };
    let pair = finish(
        Some(&processor),
        letters("a"),
        Some(letters("b c d e")),
        Some(&truncation),
        true,
    )
    .unwrap();

    let [second] = pair.overflowing() else {
        panic!("expected one overflow window in {pair}")
    };
    assert!(
        second
            .tokens()
            .eq(["[CLS]", "a", "[SEP]", "d", "e", "[SEP]"])
    );
    assert_eq!(pair.type_ids(), [0, 0, 0, 2, 2, 2]);
    assert_eq!(second.type_ids(), [0, 0, 0, 2, 2, 2]);
}

#[test]
fn padding_in_the_input_stays_masked() {
    let mut padded = letters("a");
    padded.pad(2, &Padding::default()).unwrap();
    let encoding = PostProcessor::from(Bert::default())
        .process(padded, None, true)
        .unwrap();
    assert_eq!(encoding.attention_mask(), [1, 1, 0, 1]);
    assert_eq!(encoding.special_tokens_mask(), [1, 0, 1, 1]);
}

#[test]
fn each_kind_has_its_name() {
    let processors = [
        Bert::default().into(),
        Roberta::default().into(),
        ByteLevel::default().into(),
        template("$A $B"),
        PostProcessor::sequence([]),
    ];
    let names = processors.map(|processor| processor.kind().to_string());
    assert_eq!(
        names,
        ["bert", "roberta", "byte_level", "template", "sequence"]
    );
}

#[test]
fn the_defaults_are_those_of_tokenizers() {
    use tokenizers::processors::{bert, byte_level, roberta};
    let ours: [PostProcessor; 3] = [
        Bert::default().into(),
        Roberta::default().into(),
        ByteLevel::default().into(),
    ];
    let theirs = (
        bert::BertProcessing::default(),
        roberta::RobertaProcessing::default(),
        byte_level::ByteLevel::default(),
    );
    assert_eq!(json!(ours), json!(theirs));
}

#[test]
fn a_clone_works_on_another_thread() {
    let processor = PostProcessor::from(Bert::default());
    let clone = processor.clone();
    let elsewhere = std::thread::spawn(move || clone.process(letters("a"), None, true));
    assert_eq!(
        elsewhere.join().unwrap(),
        processor.process(letters("a"), None, true)
    );
}

#[test]
fn a_bad_template_is_pointed_at() {
    use TemplateError::{BadPiece, MissingSequence, SecondInSingle, UndeclaredToken};
    let bad = |template, piece: &str| BadPiece {
        template,
        position: 2,
        piece: piece.into(),
    };
    let missing = |template, sequence| MissingSequence { template, sequence };
    let undeclared = UndeclaredToken {
        template: "pair",
        position: 3,
        token: "[EOS]".into(),
    };
    for (single, pair, expected) in [
        ("[CLS] $C", "$A $B", bad("single", "$C")),
        ("$A", "$A  [SEP]:x $B", bad("pair", "[SEP]:x")),
        ("$A", "$A $B [EOS]:1", undeclared),
        ("[CLS]", "$A $B", missing("single", 'A')),
        ("$A", "$A $1", missing("pair", 'B')),
        ("$A $B", "$A $B", SecondInSingle { position: 2 }),
    ] {
        let error = Template::new(single, Some(pair), TOKENS).unwrap_err();
        assert_eq!(error, expected);
        let error = ProcessError::from(error);
        assert_eq!(error.kind(), ErrorKind::Model);
        assert_eq!(error.source().unwrap().downcast_ref(), Some(&expected));
    }
}

/// serde keeps nothing of an error but its message.
#[test]
fn bad_json_is_refused_with_its_cause() {
    let mut uneven = json!(template("$A $B"));
    uneven["special_tokens"]["[SEP]"]["ids"] = json!([1, 2]);
    let mut undeclared = json!(template("$A $B"));
    undeclared["special_tokens"] = json!({});

    for (json, cause) in [
        (uneven, r#"special token "[SEP]" has 2 ids but 1 tokens"#),
        (
            json!({"type": "Sequence", "processors": [undeclared]}),
            r#""[CLS]", is not among"#,
        ),
        (
            json!({"type": "BertProcessing", "sep": ["[SEP]", 102]}),
            "missing field `cls`",
        ),
        (json!({"type": "Metaspace"}), "unknown variant `Metaspace`"),
    ] {
        let message = from_value::<PostProcessor>(json).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_faulty_pair_template_in_json_stops_only_pairs() {
    let mut json = json!(template("$A $B"));
    json["pair"] = json["single"].clone();
    let processor: PostProcessor = from_value(json).unwrap();

    assert_eq!(
        processor.process(letters("a"), None, true).unwrap().ids(),
        [101, 97, 102]
    );
    assert_eq!(
        processor.process(letters("a"), Some(letters("b")), true),
        Err(TemplateError::MissingSequence {
            template: "pair",
            sequence: 'B'
        }
        .into())
    );
}

#[test]
fn a_template_cannot_take_three_pieces() {
    let twice = PostProcessor::sequence([template("$A $B"), template("$A $B")]);
    assert_eq!(
        twice.process(letters("a"), None, true),
        Err(ProcessError::SequenceCount { count: 3 })
    );
}

#[test]
fn a_length_or_stride_that_cannot_work_is_an_error() {
    let bert = PostProcessor::from(Bert::default());
    let error = |max_length, stride| {
        let truncation = Truncation {
            stride,
            ..Truncation::new(max_length)
        };
        let result = finish(Some(&bert), letters("abcde"), None, Some(&truncation), true);
        result.unwrap_err()
    };
    assert_eq!(
        error(1, 0),
        ProcessError::NoRoom {
            max_length: 1,
            added: 2
        }
    );
    let cause = TruncationError::StrideTooLarge {
        stride: 2,
        window: 2,
    };
    assert_eq!(error(4, 2).source().unwrap().downcast_ref(), Some(&cause));
    assert_eq!(
        error(4, 2),
        ProcessError::Truncation {
            cause,
            max_length: 4,
            added: 2
        }
    );
    assert_eq!(
        [error(1, 0).kind(), error(4, 2).kind()],
        [ErrorKind::Option; 2]
    );
}

#[test]
fn windows_cannot_multiply_without_end() {
    let often = PostProcessor::from(Template::new(&"$A ".repeat(12), None, TOKENS).unwrap());
    let run = |length| {
        finish(
            Some(&often),
            letters("abc"),
            None,
            Some(&Truncation::new(length)),
            true,
        )
    };
    assert_eq!(run(1), Err(ProcessError::TooManyWindows { uses: 12 }));
    assert_eq!(run(3).unwrap().len(), 36);
}

#[test]
fn a_pair_whose_windows_fit_in_no_memory_is_refused() {
    // A million windows on each side make a million million, beyond a process's address space.
    let mut text = letters(&"a".repeat(1 << 20));
    text.truncate(1, 0, Default::default()).unwrap();
    for processor in [None, Some(&Bert::default().into())] {
        let error = finish(processor, text.clone(), Some(text.clone()), None, true).unwrap_err();
        assert!(matches!(error, ProcessError::OutOfMemory { first, .. } if first == 1 << 20));
        assert_eq!(error.kind(), ErrorKind::System);
    }
}

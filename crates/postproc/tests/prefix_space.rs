//! Trimming offsets after a real byte-level pre-tokenizer has prepended spaces.

use postproc::encoding_core::{ByteOffset, CharOffset, Encoding, Offset};
use postproc::{ByteLevel, PostProcessor, Roberta, finish};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokenizers::models::bpe::{BPE, Vocab};
use tokenizers::pre_tokenizers::byte_level::ByteLevel as TheirByteLevel;
use tokenizers::processors::roberta::RobertaProcessing;
use tokenizers::{AddedToken, DecoderWrapper, NormalizerWrapper, TokenizerImpl};

/// Tokens that hold a space and a letter, a word, `é`, a third of `图`, all of it, a quarter of
/// `👩`, a newline or another space. Before anything else the space stands alone.
const MERGES: [(&str, &str); 12] = [
    ("Ġ", "B"),
    ("M", "S"),
    ("Ġ", "MS"),
    ("Ã", "©"),
    ("Ġ", "Ã©"),
    ("Ġ", "å"),
    ("Ġå", "Ľ"),
    ("ĠåĽ", "¾"),
    ("Ġ", "ð"),
    ("Ġ", "Ċ"),
    ("Ġ", "Ġ"),
    ("ĠB", "Ã"),
];

fn model() -> BPE {
    let mut alphabet: Vec<_> = TheirByteLevel::alphabet()
        .into_iter()
        .map(String::from)
        .collect();
    alphabet.sort();
    let merged = MERGES.iter().map(|(left, right)| format!("{left}{right}"));
    let vocab: Vocab = alphabet.into_iter().chain(merged).zip(0..).collect();
    let merges = MERGES.map(|(left, right)| (left.to_owned(), right.to_owned()));
    BPE::builder()
        .vocab_and_merges(vocab, merges.into())
        .build()
        .unwrap()
}

fn tokenizer<P: tokenizers::PostProcessor>(
    processor: Option<P>,
) -> TokenizerImpl<BPE, NormalizerWrapper, TheirByteLevel, P, DecoderWrapper> {
    let mut tokenizer = TokenizerImpl::new(model());
    tokenizer.with_pre_tokenizer(Some(TheirByteLevel::default()));
    tokenizer.with_post_processor(processor);
    tokenizer
        .add_special_tokens([AddedToken::from("<d>", true)])
        .unwrap();
    tokenizer
}

fn spans<U: Offset>(
    processor: impl Into<PostProcessor>,
    tokens: &tokenizers::Encoding,
) -> Vec<(usize, usize)> {
    let tokens = Encoding::<U>::try_from(tokens).unwrap();
    let encoding = finish(Some(&processor.into()), tokens, None, None, false).unwrap();
    encoding
        .offsets()
        .iter()
        .map(|span| (span.start.get(), span.end.get()))
        .collect()
}

#[test]
fn a_letter_after_an_added_token_keeps_its_place() {
    let theirs = tokenizer(Some(RobertaProcessing::default()))
        .encode("<d>BMS", false)
        .unwrap();
    assert_eq!(theirs.get_tokens(), ["<d>", "ĠB", "MS"]);
    assert_eq!(theirs.get_offsets(), [(0, 3), (4, 4), (4, 6)]);

    let tokens = tokenizer(None::<PostProcessor>)
        .encode("<d>BMS", false)
        .unwrap();
    let expected = [(0, 3), (3, 4), (4, 6)];
    assert_eq!(spans::<ByteOffset>(Roberta::default(), &tokens), expected);
    assert_eq!(spans::<CharOffset>(ByteLevel::default(), &tokens), expected);
}

#[test]
fn it_does_so_inside_a_tokenizer_too() {
    let tokenizer = tokenizer(Some(PostProcessor::from(Roberta::default())));
    for (text, bytes, chars) in [
        ("<d>BMS", (3, 4), (3, 4)),
        ("<d> BMS", (4, 5), (4, 5)),
        ("<d>图", (3, 6), (3, 4)),
        ("<d> 图", (4, 7), (4, 5)),
        ("<d> é", (4, 6), (4, 5)),
        // The one case in doubt: in bytes, it looks like the line above in characters.
        ("<d>é", (4, 5), (3, 4)),
    ] {
        assert_eq!(
            tokenizer.encode(text, true).unwrap().get_offsets()[2],
            bytes,
            "{text}"
        );
        assert_eq!(
            tokenizer
                .encode_char_offsets(text, true)
                .unwrap()
                .get_offsets()[2],
            chars,
            "{text}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// `tokenizers` is right about a prepended space at the start, and about real ones later on.
    #[test]
    fn text_after_an_added_token_is_trimmed_as_it_would_be_alone(
        text in "(B|MS|x|é|ß|图|对|👩|\n| ){1,6}",
    ) {
        let (bare, theirs) = (
            tokenizer(None::<PostProcessor>),
            tokenizer(Some(RobertaProcessing::default())),
        );
        let after = format!("<d>{text}");
        let (reference, shift) = if text.starts_with(' ') {
            (&*after, 0)
        } else {
            (&*text, 3)
        };
        let expected = |encoding: tokenizers::Encoding| {
            let shifted = encoding
                .get_offsets()
                .iter()
                .map(|(start, end)| (start + shift, end + shift));
            (shift > 0)
                .then_some((0, 3))
                .into_iter()
                .chain(shifted)
                .collect::<Vec<_>>()
        };
        prop_assert_eq!(
            spans::<ByteOffset>(Roberta::default(), &bare.encode(&*after, false).unwrap()),
            expected(theirs.encode(reference, false).unwrap()),
        );
        prop_assert_eq!(
            spans::<CharOffset>(
                Roberta::default(),
                &bare.encode_char_offsets(&*after, false).unwrap(),
            ),
            expected(theirs.encode_char_offsets(reference, false).unwrap()),
        );
    }
}

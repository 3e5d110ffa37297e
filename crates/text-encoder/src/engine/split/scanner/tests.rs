//! Each scanner finds the words that Oniguruma finds with its patterns.

use std::{collections::BTreeSet, mem};

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::engine::split::{Search, Splitter};

/// One of each class that a pattern tells apart, in every width, and the letters of contractions.
const CHARACTERS: &str = "   \n\n\r\t\u{85}\u{a0}\u{3000}'''sStTdmlLrveEſaZéÉǅʰª中あ𠀀𝐀𝐚〇々⺀\
    12٣²Ⅷ𝟘\u{301}\u{93e}\u{1d165}\u{16ff0}\u{200d}Ⓐ/!_$¿。€😀・ー゛\u{3099}\0\u{ad}\u{e000}\u{378}";

/// Each scanner as a splitter, and a search for its patterns.
fn pairs() -> [[Splitter; 2]; KNOWN.len()] {
    KNOWN.map(|(scanner, patterns)| {
        let steps = Vec::from_iter(patterns.iter().map(|&pattern| (pattern, true)));
        let search = || Search::new(&steps).unwrap();
        match scanner {
            Scanner::DeepSeek3 => [Splitter::DeepSeek3(search()), Splitter::Search(search())],
            _ => [Splitter::Scanner(scanner), Splitter::Search(search())],
        }
    })
}

#[track_caller]
fn check(pair: &[Splitter; 2], text: &str) {
    let [found, expected] = pair.each_ref().map(|splitter| {
        let mut words = Vec::new();
        let each = |word| words.push(&text[word]);
        splitter.words(text, each).unwrap();
        words
    });
    let equal = found.iter().zip(&expected).take_while(|(a, b)| a == b);
    let from = equal.count().saturating_sub(2);
    let [found, expected] =
        [found, expected].map(|it| Vec::from_iter(it.into_iter().skip(from).take(6)));
    assert_eq!(found, expected, "{:?}", pair[0]);
}

/// Runs of characters. Some are longer than the 64 bytes that a scanner takes at once.
fn text(runs: usize) -> impl Strategy<Value = String> {
    let character = prop::sample::select(Vec::from_iter(CHARACTERS.chars()));
    let length = prop_oneof![30 => Just(1), 5 => 2..5_usize, 1 => 5..140_usize];
    let run = (character, length).prop_map(|(c, length)| c.to_string().repeat(length));
    prop::collection::vec(run, 0..runs).prop_map(|runs| runs.concat())
}

fn check_all(cases: u32, texts: impl Strategy<Value = String>) {
    let config = ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let pairs = pairs();
    proptest!(config, |(text in texts)| pairs.iter().for_each(|pair| check(pair, &text)));
}

#[test]
fn any_text_is_split_alike() {
    check_all(1000, text(80));
}

#[test]
fn the_end_of_a_window_changes_nothing() {
    let lead = "a".repeat(WINDOW - 8);
    check_all(300, text(30).prop_map(|text| format!("{lead}{text}")));
}

/// All code points fall into runs within which neither side's classes change, so the two ends of
/// a run stand for the whole of it.
#[test]
fn every_code_point_is_in_the_same_classes() {
    let all = String::from_iter('\0'..=char::MAX);
    let mut classes = vec![0; all.len()];
    classify(all.as_bytes(), &mut classes);
    let (mut edges, mut last) = (BTreeSet::from_iter(0..=0x80), classes[0]);
    for (at, _) in all.char_indices() {
        if mem::replace(&mut last, classes[at]) != classes[at] {
            edges.insert(at);
        }
    }
    for runs in [
        r"\p{Lu}+|\p{Ll}+|\p{Lt}+|\p{Lm}+|\p{Lo}+|\p{M}+|\p{N}+|\p{P}+|\p{S}+|\s+",
        r"\p{Han}+|(?i:[delmrstv])",
        regexes::DEEPSEEK_CJK,
    ] {
        let search = Search::new(&[(runs, true)]).unwrap();
        search.words(&all, |run| edges.extend([run.end])).unwrap();
    }
    assert!(edges.len() > 3000);

    let pairs = pairs();
    let ends = |at| [all[..at].chars().next_back(), all[at..].chars().next()];
    for c in BTreeSet::from_iter(edges.into_iter().flat_map(ends).flatten()) {
        let text = format!("a{c}A{c}a!{c}1{c} {c}中'{c}a");
        pairs.iter().for_each(|pair| check(pair, &text));
    }
}

#[test]
fn line_breaks_may_be_escaped_or_not() {
    for (scanner, patterns) in KNOWN {
        let literal = Vec::from_iter(patterns.iter().map(|it| it.replace(r"\r\n", "\r\n")));
        let literal = Vec::from_iter(literal.iter().map(String::as_str));
        assert_eq!(Scanner::recognise(patterns), Some(scanner));
        assert_eq!(Scanner::recognise(&literal), Some(scanner));
    }
}

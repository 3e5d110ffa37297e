//! The words of a byte-level vocabulary: the pieces of text that no token reaches across.

mod scanner;
mod search;

use std::ops::Range;

use serde_json::Value;

pub(super) use self::scanner::{Scanner, Scratch};
use self::search::Search;
use crate::error::Result;

/// A search recurses once for each pattern.
const MAX_STEPS: usize = 16;

#[derive(Debug)]
pub(super) enum Splitter {
    Scanner(Scanner),
    /// SmolLM's: each numeral alone, and GPT-2's pattern on what lies between them.
    DigitsThenGpt2,
    /// The scanner, and the same patterns for a text that it misreads.
    DeepSeek3(Search),
    Search(Search),
}

impl Splitter {
    /// A splitter equal to these pre-tokenizers, if they are of the usual byte-level kind.
    pub fn recognise(steps: &[Value]) -> Option<Self> {
        let (bytes, splits) = steps.split_last()?;
        if bytes["type"] != "ByteLevel" || bytes["add_prefix_space"] != false {
            return None;
        }
        match (splits, bytes["use_regex"].as_bool().unwrap_or(true)) {
            ([], true) => Some(Self::Scanner(Scanner::Gpt2)),
            ([step], true) if step["type"] == "Digits" && step["individual_digits"] == true => {
                Some(Self::DigitsThenGpt2)
            }
            (_, true) => None,
            (_, false) if splits.len() > MAX_STEPS => None,
            (_, false) => {
                let steps: Vec<_> = splits.iter().map(read_split).collect::<Option<_>>()?;
                let search = Search::new(&steps)?;
                let (patterns, keeps_gaps): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
                Some(match Scanner::recognise(&patterns) {
                    // No other known pattern leaves gaps.
                    Some(Scanner::DeepSeek3) if keeps_gaps.contains(&false) => Self::Search(search),
                    Some(Scanner::DeepSeek3) => Self::DeepSeek3(search),
                    Some(scanner) => Self::Scanner(scanner),
                    None => Self::Search(search),
                })
            }
        }
    }

    /// Calls `each` with the bytes of every word of `text`. None is empty.
    #[inline]
    pub fn words(&self, text: &str, mut each: impl FnMut(Range<usize>)) -> Result<()> {
        let mut scratch = Scratch::default();
        match self {
            Self::Scanner(scanner) => scanner.words(text, &mut scratch, each),
            Self::DeepSeek3(_) if !text.contains(Scanner::DEEPSEEK3_MISREADS) => {
                Scanner::DeepSeek3.words(text, &mut scratch, each)
            }
            Self::DeepSeek3(search) | Self::Search(search) => search.words(text, each),
            Self::DigitsThenGpt2 => {
                let mut done = 0;
                let numerals = text.match_indices(char::is_numeric);
                for (at, numeral) in numerals.chain([(text.len(), "")]) {
                    let between = |word: Range<usize>| each(done + word.start..done + word.end);
                    Scanner::Gpt2.words(&text[done..at], &mut scratch, between)?;
                    done = at + numeral.len();
                    if at < done {
                        each(at..done);
                    }
                }
                Ok(())
            }
        }
    }
}

/// The pattern of a `Split` whose matches are words, and whether the gaps between them are too.
fn read_split(step: &Value) -> Option<(&str, bool)> {
    let keeps_gaps = match (step["behavior"].as_str()?, step["invert"].as_bool()?) {
        _ if step["type"] != "Split" => return None,
        ("Isolated", _) => true,
        ("Removed", true) => false,
        _ => return None,
    };
    Some((step["pattern"]["Regex"].as_str()?, keeps_gaps))
}

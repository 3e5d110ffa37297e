//! Pairs a question with each window of a passage, as extractive question answering does.

use postproc::encoding_core::{ByteOffset, Encoding, Token, Truncation, TruncationStrategy};
use postproc::{Bert, PostProcessor};

/// Stands in for a tokenizer: one token for each word.
fn tokenize(text: &str) -> Encoding {
    let mut start = 0;
    let tokens = text.split(' ').zip(0..).map(|(word, index)| {
        let offsets = ByteOffset(start)..ByteOffset(start + word.len());
        start += word.len() + 1;
        Token {
            id: 1000 + index,
            text: word.to_owned(),
            offsets,
            word: Some(index),
        }
    });
    tokens.collect()
}

fn main() -> Result<(), postproc::ProcessError> {
    let question = tokenize("Which way?");
    let passage = tokenize("The river rises in the northern hills and turns west past three mills");
    let truncation = Truncation {
        stride: 2,
        strategy: TruncationStrategy::OnlySecond,
        ..Truncation::new(12)
    };

    let bert = PostProcessor::from(Bert::default());
    let encoding = postproc::finish(
        Some(&bert),
        question,
        Some(passage),
        Some(&truncation),
        true,
    )?;
    for window in encoding.windows() {
        println!("{}", window.tokens().collect::<Vec<_>>().join(" "));
        println!("  type ids {:?}", window.type_ids());
    }
    Ok(())
}

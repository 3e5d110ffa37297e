//! Cuts a text into overlapping windows and pads them into tensors.

use encoding_core::{Batch, ByteOffset, Encoding, PadTo, Padding, Side, Token};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text = "The river rises in the northern hills and turns west past three mills";

    // Stands in for a tokenizer: one token for each word.
    let mut end = 0;
    let tokens = text.split_inclusive(' ').zip(0..).map(|(word, index)| {
        let start = end;
        end += word.len();
        Token {
            id: index + 1,
            text: word.to_owned(),
            offsets: ByteOffset(start)..ByteOffset(end),
            word: Some(index),
        }
    });
    let mut encoding: Encoding = tokens.collect();

    encoding.truncate(6, 2, Side::Right)?;
    for window in encoding.windows() {
        println!("{}", window.tokens().collect::<String>());
    }

    let batch = Batch::from_encodings(
        encoding.windows(),
        PadTo::MultipleOf(8),
        &Padding::default(),
    )?;
    println!("\n{batch}\n\n{}", batch.array::<i64>("input_ids")?);
    Ok(())
}

//! Prints each token of a text with the bytes that it covers: `tokens MODEL_FOLDER TEXT`.

use std::{env, error::Error};

use text_encoder::Tokenizer;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let folder = arguments
        .next()
        .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/bert").into());
    let text = arguments
        .next()
        .unwrap_or("What is in this picture?".into());

    let encoding = Tokenizer::from_path(folder)?.encode(&text)?;
    for ((id, token), bytes) in encoding
        .ids()
        .iter()
        .zip(encoding.tokens())
        .zip(encoding.offsets())
    {
        println!(
            "{id:>6}  {token:<12} {:?}",
            &text[bytes.start.0..bytes.end.0]
        );
    }
    Ok(())
}

//! `modelfeed tokenize`.

use clap::ValueEnum;
use modelfeed::{
    Tokenizer,
    text::{CharOffset, EncodeOptions, Encoding, Truncation, TruncationStrategy},
};
use serde_json::{Value, json};

use crate::{options::ModelArgs, refusal::Result, terminal};

/// Show the tokens of a text or a pair of texts. Special tokens typed in the text get their special ids
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,
    /// The text to tokenize
    #[arg(long, allow_hyphen_values = true)]
    text: String,
    /// A second text, to encode as a pair with the first
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pair: Option<String>,
    /// Split into windows of at most this many tokens, special tokens included
    #[arg(long, value_name = "N")]
    max_length: Option<usize>,
    /// The number of tokens by which consecutive windows overlap
    #[arg(long, value_name = "N", default_value_t = 0, requires = "max_length")]
    stride: usize,
    /// Which text of a pair is truncated
    #[arg(long, default_value = "longest-first", requires = "max_length")]
    truncation: Strategy,
    /// Encode the path inside <img> tags as bytes padded to 256 ids, as the original Qwen-VL tokenizer does
    #[arg(long)]
    image_pad: bool,
    /// Print JSON, with offsets in characters
    #[arg(long)]
    json: bool,
}

const EXAMPLES: &str = "\
Examples:
  modelfeed tokenize --model google-bert/bert-base-uncased --text 'Hello there'
  modelfeed tokenize --model ./model --text Why? --pair \"$(cat page.txt)\" \\
      --max-length 384 --stride 128 --truncation only-second --json";

#[derive(Clone, Copy, ValueEnum)]
enum Strategy {
    LongestFirst,
    OnlyFirst,
    OnlySecond,
}

pub fn run(args: Args) -> Result<()> {
    let strategy = match args.truncation {
        Strategy::LongestFirst => TruncationStrategy::LongestFirst,
        Strategy::OnlyFirst => TruncationStrategy::OnlyFirst,
        Strategy::OnlySecond => TruncationStrategy::OnlySecond,
    };
    let mut options = EncodeOptions::default();
    options.truncation = args.max_length.map(|length| Truncation {
        stride: args.stride,
        strategy,
        ..Truncation::new(length)
    });
    options.image_pad = args.image_pad;
    let encoding = Tokenizer::from_path(args.model.folder()?)?.encode_chars(
        &args.text,
        args.pair.as_deref(),
        &options,
    )?;
    Ok(terminal::print(if args.json {
        as_json(&encoding).to_string()
    } else {
        for_people(&encoding)
    })?)
}

fn as_json(encoding: &Encoding<CharOffset>) -> Value {
    json!({
        "ids": encoding.ids(),
        "type_ids": encoding.type_ids(),
        "tokens": encoding.tokens().collect::<Value>(),
        "offsets": encoding.offsets().iter().map(|range| json!([range.start.0, range.end.0])).collect::<Value>(),
        "word_ids": encoding.word_ids(),
        "attention_mask": encoding.attention_mask(),
        "special_tokens_mask": encoding.special_tokens_mask(),
        "overflowing": encoding.overflowing().iter().map(as_json).collect::<Value>(),
    })
}

fn for_people(encoding: &Encoding<CharOffset>) -> String {
    let windows = 1 + encoding.overflowing().len();
    let window = |(window, number): (&Encoding<CharOffset>, usize)| {
        let cells = |(at, token): (usize, &str)| {
            let (range, is_added) = (&window.offsets()[at], window.special_tokens_mask()[at] == 1);
            [
                at.to_string(),
                window.ids()[at].to_string(),
                token
                    .chars()
                    .map(|c| {
                        if c.is_control() {
                            c.escape_default().to_string()
                        } else {
                            c.into()
                        }
                    })
                    .collect(),
                if is_added {
                    "-".into()
                } else {
                    format!("{}..{}", range.start.0, range.end.0)
                },
                window.word_ids()[at].map_or("-".into(), |word| word.to_string()),
                window.type_ids()[at].to_string(),
            ]
        };
        let title = if windows > 1 {
            format!("window {number} of {windows}\n")
        } else {
            String::new()
        };
        title
            + &terminal::table(
                ["#", "id", "token", "chars", "word", "type"],
                window.tokens().enumerate().map(cells),
            )
    };
    encoding
        .windows()
        .zip(1..)
        .map(window)
        .collect::<Vec<_>>()
        .join("\n")
}

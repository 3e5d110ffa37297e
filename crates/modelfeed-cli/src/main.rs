//! The `modelfeed` command. It exits with 0 when done, 1 when it refuses its input, and 2 when it
//! is used wrongly.

#[cfg(feature = "dataset")]
mod dataset;
mod encode;
mod input;
mod options;
mod plan;
mod refusal;
mod render;
mod terminal;
mod text;
mod tokenize;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Turns chats, images, video and tabular records into the tensors a model takes, bit for bit as
/// Hugging Face transformers does.
#[derive(Parser)]
#[command(name = "modelfeed", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  modelfeed encode --model ./model --image cat.jpg --prompt 'What is this?' --out cat.safetensors
  modelfeed plan --model HuggingFaceTB/SmolVLM-256M-Instruct request.json
  modelfeed plan --model ./model --video clip.mp4 --fps 2 --prompt 'What happens?'
  modelfeed render --model HuggingFaceTB/SmolLM2-135M-Instruct request.json
  modelfeed tokenize --model google-bert/bert-base-uncased --text 'Hello there'
  modelfeed dataset check --model ./model train.jsonl --labels --max-tokens 4096";

#[derive(Subcommand)]
enum Command {
    Encode(encode::Args),
    Plan(plan::Args),
    Render(render::Args),
    Tokenize(tokenize::Args),
    #[cfg(feature = "dataset")]
    #[command(subcommand)]
    Dataset(dataset::Command),
}

fn main() -> ExitCode {
    // No flag bounds the pool, so the command's memory must follow the rows in hand alone.
    modelfeed::pool::set_limit(0);
    let done = match Cli::parse().command {
        Command::Encode(args) => encode::run(args),
        Command::Plan(args) => plan::run(args),
        Command::Render(args) => render::run(args),
        Command::Tokenize(args) => tokenize::run(args),
        #[cfg(feature = "dataset")]
        Command::Dataset(command) => dataset::run(command),
    };
    match done {
        Ok(()) => ExitCode::SUCCESS,
        Err(refusal) => {
            refusal.report();
            ExitCode::FAILURE
        }
    }
}

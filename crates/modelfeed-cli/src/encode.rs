//! `modelfeed encode`.

use std::path::PathBuf;

use modelfeed::{Batch, Model, YieldModel, tabular::Format};

use crate::{
    input::InputArgs,
    options::{ChatArgs, ModelArgs, ResourceArgs},
    refusal::{Refusal, Result},
    terminal,
};

/// Write the tensors for a request, or for a table of records, as safetensors
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    input: InputArgs,
    /// The file to write, whole or not at all. It may also be a pipe or a device, such as /dev/stdout
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// For a tabular model: replace NaN by the mean, then subtract the mean and divide by the std
    #[arg(long)]
    normalize: bool,
    #[command(flatten)]
    chat: ChatArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

const EXAMPLES: &str = "\
Examples:
  modelfeed encode --model ./model --image cat.jpg --prompt 'What is this?' --out cat.safetensors
  modelfeed encode --model ./model chats.json --labels --dtype bf16 --out batch.safetensors
  modelfeed encode --model ./clip --image cat.jpg dog.png --out images.safetensors
  modelfeed encode --model ./yield fields.csv --out fields.safetensors";

pub fn run(args: Args) -> Result<()> {
    let batch = match args.model.load()? {
        Model::Yield(model) => records(&model, &args)?,
        Model::Vision(processor) if !args.normalize => {
            let plan = args.input.plan(&processor, &args.chat, &args.resources)?;
            args.input.about(|| plan.encode())?
        }
        _ => {
            return Err(Refusal::NotApplicable {
                what: "--normalize",
                model: "a chat model",
            });
        }
    };
    terminal::make_way_for(&args.out);
    batch.save(&args.out)?;
    Ok(terminal::print(batch)?)
}

fn records(model: &YieldModel, args: &Args) -> Result<Batch> {
    let source = args
        .input
        .open()?
        .filter(|_| args.chat == ChatArgs::default());
    let source = source.ok_or(Refusal::NotApplicable {
        what: "a chat or image option",
        model: "a tabular model",
    })?;
    let schema = if args.normalize {
        model.normalizing_schema()?
    } else {
        model.schema()
    };
    let max_bytes = args
        .resources
        .limits()?
        .max_output_bytes
        .try_into()
        .unwrap_or(usize::MAX);
    let format = args
        .input
        .path()
        .and_then(Format::from_path)
        .unwrap_or_default();
    let encoded = args
        .input
        .about(|| schema.with_max_output_bytes(max_bytes).read(source, format))?;
    encoded
        .notices
        .iter()
        .for_each(|notice| terminal::tell("warning", notice));
    Ok(encoded.batch)
}

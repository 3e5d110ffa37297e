//! `modelfeed render`.

use serde_json::{Value, json};

use crate::{
    input::{InputArgs, warn},
    options::{ChatArgs, ModelArgs, ResourceArgs},
    refusal::Result,
    terminal,
};

/// Print the prompt that the chat template renders for a request. No image is opened
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    input: InputArgs,
    /// Print JSON: an object with the prompt for one request, an array for several
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    chat: ChatArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

const EXAMPLES: &str = "\
Examples:
  modelfeed render --model ./model --prompt 'Hello'
  modelfeed render --model ./model request.json --chat-template mine.jinja --json";

pub fn run(args: Args) -> Result<()> {
    let processor = args.model.processor("render")?;
    let processor = (args.chat).configure(&processor, &args.resources, args.input.base())?;
    let requests = args.input.requests()?;
    let render = |(index, request)| {
        let rendered = processor.render_with_notices(request);
        rendered.map_err(|error| error.in_batch(index, requests.len()))
    };
    let all = || requests.iter().enumerate().map(render).collect();
    let (prompts, notices): (Vec<_>, Vec<_>) =
        args.input.about::<_, modelfeed::vision::Error>(all)?;
    warn(notices.iter().map(Vec::as_slice));

    let object = |prompt: &String| json!({"prompt": prompt});
    let titled = |(index, prompt)| format!("request [{index}]:\n{prompt}\n");
    Ok(match (args.json, &prompts[..]) {
        (true, [prompt]) => terminal::print(object(prompt)),
        (true, _) => terminal::print(Value::from_iter(prompts.iter().map(object))),
        // White space at its end is part of a prompt.
        (false, [prompt]) => terminal::print_exactly(prompt),
        (false, _) => {
            terminal::print_exactly(&String::from_iter(prompts.iter().enumerate().map(titled)))
        }
    }?)
}

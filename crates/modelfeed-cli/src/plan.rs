//! `modelfeed plan`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use modelfeed::{
    Plan,
    encoding::output,
    vision::{self, Image, PlannedVideo},
};
use serde_json::Value;

use crate::{
    input::InputArgs,
    options::{ChatArgs, ModelArgs, ResourceArgs},
    refusal::{Naming, Result},
    terminal,
};

/// Show a request's exact token count and the token spans of its images and videos, without decoding them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    input: InputArgs,
    /// Print JSON: an object for one request, an array for several
    #[arg(long)]
    json: bool,
    /// Write a PNG of the images and video frames as the model gets them, with the tile or patch grid drawn in
    #[arg(long, value_name = "FILE")]
    preview: Option<PathBuf>,
    #[command(flatten)]
    chat: ChatArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

const EXAMPLES: &str = "\
Examples:
  modelfeed plan --model ./model --image page.png --prompt 'Read this' --preview seen.png
  modelfeed plan --model ./model --video clip.mp4 --fps 2 --prompt 'Sum it up' --preview frames.png
  modelfeed plan --model ./model request.json --max-tokens 2048 --overflow shrink-images --json";

pub fn run(args: Args) -> Result<()> {
    let plan = args
        .input
        .plan(&args.model.processor("plan")?, &args.chat, &args.resources)?;
    if let Some(path) = &args.preview {
        terminal::make_way_for(path);
        let image = args.input.about(|| plan.preview())?;
        output::write(path, |file| write_png(&image, file)).naming(path.display())?;
    }
    let report = match args.json {
        true => args.input.about(|| as_json(&plan))?.to_string(),
        false => for_people(&plan),
    };
    Ok(terminal::print(report)?)
}

/// The line of an image or of a video in its table.
macro_rules! cells {
    ($item:expr) => {
        [
            $item.name().into(),
            $item.size().to_string(),
            $item.resized().to_string(),
            $item.grid().to_string(),
            $item.tokens().to_string(),
            format!("{:?}", $item.span()),
            $item.pixel_bytes().to_string(),
        ]
    };
}

fn as_json(plan: &Plan) -> Result<Value, vision::Error> {
    let mut rows = vision::bindings::report(plan)?;
    if rows.len() > 1 {
        return Ok(rows.into());
    }
    rows[0]["output_bytes"] = plan.output_bytes().into();
    Ok(rows.remove(0))
}

fn for_people(plan: &Plan) -> String {
    let table = |kind, items: Vec<[String; 7]>| match items.is_empty() {
        true => String::new(),
        false => {
            let header = [kind, "size", "resized", "grid", "tokens", "span", "bytes"];
            terminal::table(header, items)
        }
    };
    let mut report = String::new();
    for (index, row) in plan.rows().iter().enumerate() {
        let name = if plan.rows().len() > 1 {
            format!("request [{index}]: ")
        } else {
            String::new()
        };
        report += &format!("{name}{} tokens\n", row.len());
        report += &table("image", row.images().iter().map(|it| cells!(it)).collect());
        report += &table("video", row.videos().iter().map(|it| cells!(it)).collect());
        report.extend(row.videos().iter().map(chosen_frames));
    }
    report + &format!("{} bytes of output", plan.output_bytes())
}

/// A line with the first frames and the last. `--json` has all.
fn chosen_frames(video: &PlannedVideo) -> String {
    const SHOWN: usize = 8;
    let frame = |(index, time): (usize, f64)| format!("{index} ({time:.2} s)");
    let mut frames = Vec::from_iter(video.frames().map(frame));
    let count = frames.len();
    if count > SHOWN {
        frames.splice(SHOWN - 2..count - 1, ["...".into()]);
    }
    let (name, all, fps) = (video.name(), video.frame_count(), video.fps());
    format!(
        "{name}: {count} of {all} frames at {fps:.2} fps: {}\n",
        frames.join(", ")
    )
}

fn write_png(image: &Image, out: impl Write) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, image.size().width, image.size().height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(image.as_bytes())?;
    Ok(writer.finish()?)
}

//! `modelfeed plan`.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
};

use modelfeed::{
    Plan,
    vision::{Image, PlannedImage, Row},
};
use serde_json::{Value, json};

use crate::{
    input::InputArgs,
    options::{ChatArgs, ModelArgs, ResourceArgs},
    refusal::{Naming, Result},
    terminal,
};

/// Show a request's exact length and where its images go, from their headers alone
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
    /// Draw what the model sees, with its tiles or patch grid, as a PNG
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
  modelfeed plan --model ./model request.json --max-tokens 2048 --overflow shrink-images --json";

pub fn run(args: Args) -> Result<()> {
    let plan = args
        .input
        .plan(&args.model.processor("plan")?, &args.chat, &args.resources)?;
    if let Some(path) = &args.preview {
        save_png(&args.input.about(|| plan.preview())?, path).naming(path.display())?;
    }
    let report = match (args.json, plan.rows()) {
        (true, [row]) => {
            let mut report = row_json(row);
            report["output_bytes"] = plan.output_bytes().into();
            report.to_string()
        }
        (true, rows) => rows.iter().map(row_json).collect::<Value>().to_string(),
        (false, _) => for_people(&plan),
    };
    Ok(terminal::print(report)?)
}

fn row_json(row: &Row) -> Value {
    let image = |image: &PlannedImage| {
        json!({
            "name": image.name(),
            "width": image.size().width,
            "height": image.size().height,
            "start": image.span().start,
            "end": image.span().end,
            "tokens": image.tokens(),
            "resized": {"width": image.resized().width, "height": image.resized().height},
            "grid": {"columns": image.grid().width, "rows": image.grid().height},
            "bytes": image.pixel_bytes(),
        })
    };
    json!({
        "tokens": row.len(),
        "images": row.images().iter().map(image).collect::<Value>(),
        "notices": row.notices().iter().map(ToString::to_string).collect::<Value>(),
    })
}

fn for_people(plan: &Plan) -> String {
    let cells = |image: &PlannedImage| {
        let span = format!("{}..{}", image.span().start, image.span().end);
        let [size, resized, grid] =
            [image.size(), image.resized(), image.grid()].map(|size| size.to_string());
        [
            image.name().into(),
            size,
            resized,
            grid,
            image.tokens().to_string(),
            span,
            image.pixel_bytes().to_string(),
        ]
    };
    let mut report = String::new();
    for (index, row) in plan.rows().iter().enumerate() {
        let name = if plan.rows().len() > 1 {
            format!("request [{index}]: ")
        } else {
            String::new()
        };
        report += &format!("{name}{} tokens\n", row.len());
        if !row.images().is_empty() {
            let header = [
                "image", "size", "resized", "grid", "tokens", "span", "bytes",
            ];
            report += &terminal::table(header, row.images().iter().map(cells));
        }
    }
    report + &format!("{} bytes of output", plan.output_bytes())
}

/// Writes the file whole or not at all.
fn save_png(image: &Image, path: &Path) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    let mut encoder = png::Encoder::new(&mut file, image.size().width, image.size().height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(image.as_bytes())?;
    writer.finish()?;
    Ok(file.persist(path).map(drop)?)
}

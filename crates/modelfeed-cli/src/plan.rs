//! `modelfeed plan`.

use std::{
    fs::File,
    io,
    ops::Range,
    path::{Path, PathBuf},
};

use modelfeed::{
    Plan,
    vision::{self, Image, Key, PlannedImage, PlannedVideo, Row, geometry::Size},
};
use serde_json::{Value, json};

use crate::{
    input::InputArgs,
    options::{ChatArgs, ModelArgs, ResourceArgs},
    refusal::{Naming, Result},
    terminal,
};

/// Show a request's exact length and where its images and videos go, without decoding them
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
    /// Draw what the model sees, with its tiles or patch grid and a video's frames, as a PNG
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
        save_png(&args.input.about(|| plan.preview())?, path).naming(path.display())?;
    }
    let report = match args.json {
        true => args.input.about(|| as_json(&plan))?.to_string(),
        false => for_people(&plan),
    };
    Ok(terminal::print(report)?)
}

/// What images and videos have in common.
struct Placed<'a> {
    name: &'a str,
    size: Size,
    resized: Size,
    grid: Size,
    tokens: u64,
    span: Range<usize>,
    offset: usize,
    length: usize,
    bytes: u64,
}

macro_rules! placed {
    ($item:expr) => {
        Placed {
            name: $item.name(),
            size: $item.size(),
            resized: $item.resized(),
            grid: $item.grid(),
            tokens: $item.tokens(),
            span: $item.span(),
            offset: $item.offset(),
            length: $item.length(),
            bytes: $item.pixel_bytes(),
        }
    };
}

impl Placed<'_> {
    fn json(&self, key: Option<Key>) -> Value {
        json!({
            "name": self.name,
            "width": self.size.width,
            "height": self.size.height,
            "start": self.span.start,
            "end": self.span.end,
            "tokens": self.tokens,
            "resized": {"width": self.resized.width, "height": self.resized.height},
            "grid": {"columns": self.grid.width, "rows": self.grid.height},
            "bytes": self.bytes,
            "key": key.map(|key| key.to_string()),
            "offset": self.offset,
            "length": self.length,
        })
    }

    fn cells(self) -> [String; 7] {
        let [size, resized, grid] = [self.size, self.resized, self.grid].map(|it| it.to_string());
        let [tokens, bytes] = [self.tokens, self.bytes].map(|it| it.to_string());
        [
            self.name.into(),
            size,
            resized,
            grid,
            tokens,
            format!("{:?}", self.span),
            bytes,
        ]
    }
}

fn as_json(plan: &Plan) -> Result<Value, vision::Error> {
    let count = plan.rows().len();
    let row = |(index, row)| row_json(row).map_err(|error| error.in_batch(index, count));
    let mut rows: Vec<_> = (plan.rows().iter().enumerate().map(row)).collect::<Result<_, _>>()?;
    if count > 1 {
        return Ok(rows.into());
    }
    rows[0]["output_bytes"] = plan.output_bytes().into();
    Ok(rows.remove(0))
}

fn row_json(row: &Row) -> Result<Value, vision::Error> {
    let image = |image: &PlannedImage| image.key().map(|key| placed!(image).json(key));
    let video = |video: &PlannedVideo| {
        let frame = |(index, time)| json!({"index": index, "time": time});
        let mut json = placed!(video).json(video.key()?);
        json["frame_count"] = video.frame_count().into();
        json["fps"] = video.fps().into();
        json["frames"] = video.frames().map(frame).collect();
        Ok(json)
    };
    Ok(json!({
        "tokens": row.len(),
        "images": row.images().iter().map(image).collect::<Result<Value, _>>()?,
        "videos": row.videos().iter().map(video).collect::<Result<Value, vision::Error>>()?,
        "notices": row.notices().iter().map(ToString::to_string).collect::<Value>(),
    }))
}

fn for_people(plan: &Plan) -> String {
    let table = |kind, items: Vec<Placed>| match items.is_empty() {
        true => String::new(),
        false => {
            let header = [kind, "size", "resized", "grid", "tokens", "span", "bytes"];
            terminal::table(header, items.into_iter().map(Placed::cells))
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
        report += &table("image", row.images().iter().map(|it| placed!(it)).collect());
        report += &table("video", row.videos().iter().map(|it| placed!(it)).collect());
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

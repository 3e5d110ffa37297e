//! Encodes one question about one image: `describe MODEL_FOLDER PICTURE`.

use std::{env, error::Error, path::PathBuf};

use modelfeed::{Part, Processor, Request};

fn main() -> Result<(), Box<dyn Error>> {
    let argument = |at, default: &str| env::args_os().nth(at).map_or(default.into(), PathBuf::from);
    let processor = Processor::from_path(argument(1, "docs/example/model"))?;
    let picture = Part::image(argument(2, "docs/example/shapes.png"));
    println!(
        "{}",
        processor.encode(&[Request::user([picture, Part::text("Describe it")])])?
    );
    Ok(())
}

//! Encodes a file of records for the corn yield model, and saves the tensors if asked to.

use std::{env, error::Error, fs::File, process::ExitCode};

use tabular_adapters::{Format, YieldModel};

const USAGE: &str = "usage: encode_yield [--normalize] MODEL_FOLDER RECORDS [OUT.safetensors]";

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let mut args = env::args_os().skip(1).peekable();
    let normalize = args.next_if(|arg| arg == "--normalize").is_some();
    let (folder, records) = args.next().zip(args.next()).ok_or(USAGE)?;

    let model = YieldModel::from_path(folder)?;
    let schema = if normalize {
        model.normalizing_schema()?
    } else {
        model.schema()
    };
    let format = Format::from_path(&records).unwrap_or_default();
    let encoded = schema.read(File::open(records)?, format)?;

    for notice in &encoded.notices {
        eprintln!("note: {notice}");
    }
    println!("{}", encoded.batch);
    if let Some(out) = args.next() {
        encoded.batch.save(out)?;
    }
    Ok(())
}

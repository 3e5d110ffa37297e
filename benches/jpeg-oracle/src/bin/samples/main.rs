//! Writes the files of `exact-jpeg`'s fixtures, for `cargo xtask fixtures`: `samples FOLDER`.

mod edited;
mod encoded;

use std::{env, error::Error, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or("usage: samples FOLDER")?);
    fs::create_dir_all(&folder)?;
    for (name, recipe) in encoded::recipes() {
        fs::write(folder.join(format!("{name}.jpg")), recipe.encode())?;
    }
    for (name, file) in edited::files() {
        fs::write(folder.join(format!("{name}.jpg")), file)?;
    }
    Ok(())
}

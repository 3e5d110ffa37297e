//! Datasets, from the forms of a row to the stored format.
#![cfg(feature = "dataset")]

mod check;
mod damage;
mod encode;
mod files;
mod forms;
mod inputs;
#[cfg(feature = "parquet")]
mod parquet;
mod resume;
mod sampler;
mod stored;
mod text_only;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use modelfeed::{
    LocalMedia, Options, Processor,
    dataset::{Checker, Encoder, Error, Report},
};
use serde_json::{Value, json};
use tempfile::TempDir;

const FIXTURES: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../vlm-processors/tests/fixtures"
);
const PICTURES: [&str; 4] = ["dot.png", "tall.png", "turned.jpg", "wide.png"];

/// A folder with a model, pictures and an input, all of which a test may change.
struct Scene {
    folder: TempDir,
    options: Options,
}

impl Scene {
    fn new(input: impl AsRef<[u8]>) -> Self {
        Self::of_model("qwen2-vl", input)
    }

    fn of_model(model: &str, input: impl AsRef<[u8]>) -> Self {
        let scene = Self {
            folder: TempDir::new().unwrap(),
            options: Options::default(),
        };
        copy(
            &Path::new(FIXTURES).join("models").join(model),
            &scene.path("model"),
        );
        copy(
            &Path::new(FIXTURES).join("pictures"),
            &scene.path("pictures"),
        );
        scene.write("input", input);
        scene
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    fn media(&self) -> LocalMedia {
        LocalMedia::confined(self.path("pictures")).unwrap()
    }

    fn processor(&self) -> Processor {
        let processor = Processor::from_path(self.path("model")).unwrap();
        processor
            .with_options(self.options.clone())
            .unwrap()
            .with_media(self.media())
    }

    /// The report, and for each row its place and its length or refusal.
    fn check(&self, decode: bool) -> Result<(Report, Vec<String>), Error> {
        let (checker, mut rows) = (Checker::new(&self.processor()), Vec::new());
        let report = checker
            .with_decode(decode)
            .run(self.path("input"), |progress| {
                rows.push(match progress.refused {
                    Some(row) => row.to_string(),
                    None => format!("{}: {}", progress.origin, progress.tokens.unwrap()),
                });
                Ok(())
            })?;
        Ok((report, rows))
    }

    /// One that fills a shard every few rows.
    fn encoder(&self) -> Encoder {
        Encoder::new(&self.processor(), self.path("model")).with_shard_bytes(SHARD_BYTES)
    }

    fn encode(&self, out: &str) -> Result<Report, Error> {
        self.encoder()
            .with_skip_bad(true)
            .run(self.path("input"), self.path(out), |_| Ok(()))
    }

    /// The message, without the path of the scene.
    fn message<T: std::fmt::Debug>(&self, result: Result<T, Error>) -> String {
        let prefix = self.path("").display().to_string();
        result
            .unwrap_err()
            .to_string()
            .replace(&prefix, "")
            .replace('\\', "/")
    }
}

const SHARD_BYTES: u64 = 150_000;

fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let read = |entry: fs::DirEntry| {
        (
            entry.file_name().into_string().unwrap(),
            fs::read(entry.path()).unwrap(),
        )
    };
    folder
        .read_dir()
        .unwrap()
        .map(Result::unwrap)
        .map(read)
        .collect()
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => {
                fs::write(to.join(entry.file_name()), fs::read(entry.path()).unwrap()).unwrap()
            }
        }
    }
}

fn llava(image: Option<&str>, question: &str) -> Value {
    json!({
        "image": image,
        "conversations": [{"from": "human", "value": question}, {"from": "gpt", "value": "Yes."}],
    })
}

/// Rows of several lengths, of which every fifth has no picture.
fn rows(count: usize) -> Vec<Value> {
    let row = |number: usize| {
        llava(
            PICTURES.get(number % 5).copied(),
            &"Is it? ".repeat(1 + number % 7),
        )
    };
    (0..count).map(row).collect()
}

fn json_lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

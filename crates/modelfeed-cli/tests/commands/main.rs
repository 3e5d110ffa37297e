//! The commands as a user runs them.

#[cfg(feature = "dataset")]
mod dataset;
#[cfg(feature = "fetch")]
mod downloads;
mod encode;
#[cfg(feature = "fetch")]
mod fetch;
#[cfg(feature = "hub")]
mod hub;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(unix)]
mod outputs;
mod plan;
mod render;
#[cfg(any(feature = "fetch", feature = "hub"))]
mod server;
mod tokenize;
mod video;
#[cfg(feature = "ffmpeg-tests")]
mod video_files;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

const MODELFEED: &str = env!("CARGO_BIN_EXE_modelfeed");

/// A path under `crates/`.
fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn model(name: &str) -> String {
    source("vlm-processors/tests/fixtures/models")
        .join(name)
        .display()
        .to_string()
}

/// A working directory that holds `wide.png`.
struct Desk(TempDir);

#[derive(Debug)]
struct Outcome {
    status: i32,
    out: String,
    err: String,
}

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write(
            "wide.png",
            fs::read(source("vlm-processors/tests/fixtures/pictures/wide.png")).unwrap(),
        );
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Runs `modelfeed COMMAND --model MODEL ARGUMENTS`, with the command and arguments in `words`.
    fn run(&self, model: &str, words: &str) -> Outcome {
        self.run_with(model, words, |_| ())
    }

    fn run_with(&self, model: &str, words: &str, adjust: impl FnOnce(&mut Command)) -> Outcome {
        self.launch(Command::new(MODELFEED), model, words, adjust)
    }

    fn launch(
        &self,
        mut command: Command,
        model: &str,
        words: &str,
        adjust: impl FnOnce(&mut Command),
    ) -> Outcome {
        command
            .current_dir(self.0.path())
            .args(words.split(' '))
            .args(["--model", model]);
        // With no inherited settings and no network, a test can reach only its own server.
        command
            .env_clear()
            .env("HF_HOME", self.path("cache"))
            .env("HF_HUB_OFFLINE", "1");
        adjust(&mut command);
        let output = command.output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome {
            status: output.status.code().unwrap(),
            out,
            err,
        }
    }
}

impl Outcome {
    #[track_caller]
    fn done(self) -> String {
        assert_eq!(self.status, 0, "{self:?}");
        self.out
    }

    #[track_caller]
    fn refused(self, words: &[&str]) {
        assert!(
            self.status == 1 && words.iter().all(|word| self.err.contains(word)),
            "{self:?} lacks one of {words:?}"
        );
    }
}

//! The virtual environment that holds the pinned Python reference.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;

use crate::{run, workspace};

const REQUIREMENTS: &str = include_str!("../python/requirements.txt");
/// Kept in a folder of its own, since one environment cannot hold two Pillows.
const OLD_PILLOW: &str = "pillow==12.3.0";

pub struct Reference {
    root: PathBuf,
}

impl Reference {
    /// Sets the environment up, unless it already holds these pins.
    pub fn install() -> Result<Self> {
        let reference = Self {
            root: workspace().join("target/reference"),
        };
        let (stamp, pins) = (
            reference.root.join("pins.txt"),
            format!("{REQUIREMENTS}{OLD_PILLOW}\n"),
        );
        if fs::read_to_string(&stamp).is_ok_and(|installed| installed == pins) {
            return Ok(reference);
        }
        eprintln!(
            "Installing the Python reference, about 6 GB, in {}",
            reference.root.display()
        );
        let base = env::var_os("PYTHON").unwrap_or("python3".into());
        run(Command::new(base)
            .args(["-m", "venv", "--clear"])
            .arg(&reference.root))?;
        let pip = || {
            let mut pip = reference.module("pip");
            pip.args(["install", "--quiet", "--no-compile"])
                .stdout(io::stderr());
            pip
        };
        run(pip().arg("-r").arg(sources().join("requirements.txt")))?;
        run(pip()
            .args(["--no-deps", OLD_PILLOW, "--target"])
            .arg(reference.old_pillow()))?;
        fs::write(stamp, pins)?;
        Ok(reference)
    }

    pub fn python(&self) -> PathBuf {
        self.root.join(if cfg!(windows) {
            "Scripts/python.exe"
        } else {
            "bin/python"
        })
    }

    /// `python -m name`, able to import from `xtask/python`.
    pub fn module(&self, name: &str) -> Command {
        let mut command = Command::new(self.python());
        command
            .args(["-m", name])
            .env("PYTHONPATH", sources())
            .env("MODELFEED_PILLOW_12", self.old_pillow());
        command
    }

    fn old_pillow(&self) -> PathBuf {
        self.root.join("pillow-12")
    }
}

fn sources() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("python")
}

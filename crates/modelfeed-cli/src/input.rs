//! Where `encode` and `plan` get their request.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use modelfeed::{
    Part, Plan, Processor, Request,
    vision::{ImageSource, Row},
};

use crate::{
    options::{ChatArgs, ResourceArgs},
    refusal::{Naming, Refusal, Result},
    terminal,
};

#[derive(clap::Args)]
#[group(required = true)]
pub struct InputArgs {
    /// A file with a request or an array of them; - for standard input
    #[arg(conflicts_with_all = ["image", "prompt"])]
    request: Option<PathBuf>,
    /// Pictures for one user message, in which they come first
    #[arg(long, value_name = "FILE", num_args = 1..)]
    image: Vec<PathBuf>,
    /// The text of that message
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
}

impl InputArgs {
    /// The request's file, unless it comes from standard input or from flags.
    pub fn path(&self) -> Option<&Path> {
        self.request
            .as_deref()
            .filter(|path| *path != Path::new("-"))
    }

    /// Runs `work`, and names the request's file in its refusal.
    pub fn about<T, E: Into<Refusal>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T> {
        match self.path() {
            Some(path) => work().naming(path.display()),
            None => work().map_err(Into::into),
        }
    }

    /// The request's bytes, unless it is given by flags.
    pub fn open(&self) -> Result<Option<Box<dyn Read>>> {
        Ok(match self.path() {
            Some(path) => Some(Box::new(File::open(path).naming(path.display())?)),
            None => self
                .request
                .is_some()
                .then(|| Box::new(io::stdin().lock()) as _),
        })
    }

    /// Plans the request, and tells the user what the plan changed or noticed.
    pub fn plan(
        &self,
        processor: &Processor,
        chat: &ChatArgs,
        resources: &ResourceArgs,
    ) -> Result<Plan> {
        let base = self.path().and_then(Path::parent).unwrap_or(Path::new(""));
        let processor = chat.configure(processor, resources, base)?;
        let source = self.open()?;
        let plan = self.about(|| {
            let requests = match source {
                Some(source) => Request::from_json(read_text(source)?)?,
                None => vec![self.one_message()],
            };
            Ok::<_, Refusal>(processor.plan(&requests)?)
        })?;
        for (index, notices) in plan.rows().iter().map(Row::notices).enumerate() {
            let row = if plan.rows().len() > 1 {
                format!("request [{index}]: ")
            } else {
                String::new()
            };
            notices
                .iter()
                .for_each(|notice| terminal::tell("warning", format!("{row}{notice}")));
        }
        Ok(plan)
    }

    fn one_message(&self) -> Request {
        let source = |path: &PathBuf| {
            path.to_str()
                .map_or(path.clone().into(), |name| ImageSource::Named(name.into()))
        };
        let text = self
            .prompt
            .iter()
            .filter(|text| !text.is_empty())
            .map(Part::text);
        Request::user(self.image.iter().map(source).map(Part::image).chain(text))
    }
}

/// UTF-16 with a byte-order mark, as Windows saves it, becomes UTF-8. Other bytes stay as they are.
fn read_text(source: impl Read) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .build(source)
        .read_to_end(&mut text)?;
    text.shrink_to_fit();
    Ok(text)
}

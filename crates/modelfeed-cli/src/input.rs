//! Where `encode`, `plan` and `render` get their request.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use modelfeed::{
    Message, Part, Plan, Processor, Request,
    vision::{ImageSource, Notice, Row, VideoSource},
};

use crate::{
    options::{ChatArgs, ResourceArgs},
    refusal::{Naming, Refusal, Result},
    terminal, text,
};

#[derive(clap::Args)]
#[group(required = true)]
pub struct InputArgs {
    /// A JSON file with a request or an array of requests, or - for standard input
    #[arg(conflicts_with_all = ["image", "video", "prompt"])]
    request: Option<PathBuf>,
    /// Images to put at the start of a single user message; for an image encoder such as CLIP, the batch
    #[arg(long, value_name = "FILE", num_args = 1..)]
    image: Vec<PathBuf>,
    /// Videos to put in that user message, after the images
    #[arg(long, value_name = "FILE", num_args = 1..)]
    video: Vec<PathBuf>,
    /// The text of that user message, after the images and videos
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

    /// Where the request's media paths start.
    pub fn base(&self) -> &Path {
        self.path().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    pub fn requests(&self) -> Result<Vec<Request>> {
        match self.open()? {
            Some(source) => {
                self.about::<_, Refusal>(|| Ok(Request::from_json(text::read(source)?)?))
            }
            None => Ok(vec![self.one_message()]),
        }
    }

    /// Plans the request, and tells the user what the plan changed or noticed.
    pub fn plan(
        &self,
        processor: &Processor,
        chat: &ChatArgs,
        resources: &ResourceArgs,
    ) -> Result<Plan> {
        let processor = chat.configure(processor, resources, self.base())?;
        let requests = self.requests()?;
        let plan = self.about(|| processor.plan(&requests))?;
        warn(plan.rows().iter().map(Row::notices));
        Ok(plan)
    }

    fn one_message(&self) -> Request {
        if let (Some(text), [], []) = (&self.prompt, &self.image[..], &self.video[..]) {
            return Request::new([Message::text("user", text)]);
        }
        let images = self
            .image
            .iter()
            .map(|it| Part::image(source(it, ImageSource::Named)));
        let videos = self
            .video
            .iter()
            .map(|it| Part::video(source(it, VideoSource::Named)));
        let text = self
            .prompt
            .iter()
            .filter(|text| !text.is_empty())
            .map(Part::text);
        Request::user(images.chain(videos).chain(text))
    }
}

/// A name goes through the media source, so that it may be a URL. Only a path can be other than UTF-8.
fn source<T: From<PathBuf>>(path: &Path, named: fn(String) -> T) -> T {
    (path.to_str()).map_or_else(|| path.to_owned().into(), |name| named(name.into()))
}

/// Tells the user the notices of each request.
pub fn warn<'a>(requests: impl ExactSizeIterator<Item = &'a [Notice]>) {
    let is_batch = requests.len() > 1;
    for (index, notices) in requests.enumerate() {
        for notice in notices {
            match is_batch {
                true => terminal::tell("warning", format!("request [{index}]: {notice}")),
                false => terminal::tell("warning", notice),
            }
        }
    }
}

//! The vision-language processor.

use std::{collections::HashSet, path::PathBuf, time::Duration};

use modelfeed::{
    Fetch, LocalMedia, Options, Request,
    text::ChatTemplate,
    vision::{self, Folder},
};
use pyo3::{prelude::*, types::PyDict};

use crate::{
    error::{ModelError, OptionError, of_vision, refuse},
    folder::Files,
    options,
    picture::Picture,
    plan::Plan,
    tokenizer::Tokenizer,
    values,
};

/// A request in its JSON form, and for each image part what replaces its source, if anything does.
type Chat<'py> = (Bound<'py, PyAny>, Vec<Option<Bound<'py, Picture>>>);

/// A model with its options.
#[pyclass(frozen, module = "modelfeed._native")]
pub(crate) struct Processor(vision::Processor);

#[pymethods]
impl Processor {
    #[classattr]
    #[pyo3(name = "FILES")]
    fn files() -> Vec<&'static str> {
        vision::Processor::files().collect()
    }

    #[new]
    fn new(py: Python, label: PathBuf, files: Files) -> PyResult<Self> {
        let load = || vision::Processor::from_folder(&Folder::in_memory(label, files));
        py.detach(load).map(Self).map_err(refuse::<ModelError>)
    }

    fn with_options(&self, keywords: &Bound<PyDict>) -> PyResult<Self> {
        let mut options = self.0.options().clone();
        options::update(&mut options, keywords)?;
        self.0.with_options(options).map(Self).map_err(of_vision)
    }

    fn with_template(&self, source: &str) -> PyResult<Self> {
        let processor = self.0.with_template(source);
        processor.map(Self).map_err(refuse::<OptionError>)
    }

    /// Without a `root` no file is read.
    fn with_media(
        &self,
        root: Option<PathBuf>,
        confined: bool,
        fetch: bool,
        fetch_private: bool,
        fetch_timeout: Option<Duration>,
    ) -> PyResult<Self> {
        let open = |root: PathBuf| match confined {
            true => LocalMedia::confined(&root).map_err(|cause| {
                refuse::<OptionError>(format_args!("media_root {}: {cause}", root.display()))
            }),
            false => Ok(LocalMedia::unconfined(root)),
        };
        let mut urls = Fetch::default();
        if fetch_private {
            urls = urls.with_address_rule(|_| true);
        }
        if let Some(timeout) = fetch_timeout {
            urls = urls.with_timeout(timeout);
        }
        Ok(Self(match (root.map(open).transpose()?, fetch) {
            (Some(files), true) => self.0.with_media(urls.or(files)),
            (Some(files), false) => self.0.with_media(files),
            (None, true) => self.0.with_media(urls),
            (None, false) => self.0.clone(),
        }))
    }

    #[getter]
    fn tokenizer(&self) -> Tokenizer {
        Tokenizer(self.0.tokenizer().clone())
    }

    #[getter]
    fn template(&self) -> Option<&str> {
        self.0.template().map(ChatTemplate::source)
    }

    fn template_variables(&self) -> HashSet<String> {
        let variables = self.0.template().map(ChatTemplate::variables);
        variables.unwrap_or_default()
    }

    #[getter]
    fn family(&self) -> &str {
        self.0.family()
    }

    #[getter]
    fn image_token(&self) -> &str {
        self.0.image_token()
    }

    fn render(&self, py: Python, chats: Vec<Chat>) -> PyResult<Vec<String>> {
        let requests = requests(&chats)?;
        let render = |(index, request)| {
            let prompt = self.0.render(request);
            prompt.map_err(|cause| in_batch(cause, index, requests.len()))
        };
        py.detach(|| {
            requests
                .iter()
                .enumerate()
                .map(render)
                .collect::<Result<_, _>>()
        })
        .map_err(of_vision)
    }

    fn plan(&self, py: Python, chats: Vec<Chat>, pack: bool) -> PyResult<Plan> {
        let requests = requests(&chats)?;
        let plan = || match self.0.plan(&requests)? {
            plan if pack => plan.pack(),
            plan => Ok(plan),
        };
        py.detach(plan).map(Plan).map_err(of_vision)
    }

    /// `images` holds the images of all prompts, in groups of `group_sizes`.
    fn plan_prompts(
        &self,
        py: Python,
        prompts: Vec<String>,
        images: Chat,
        group_sizes: Vec<usize>,
        add_special_tokens: bool,
    ) -> PyResult<Plan> {
        let prompts: Vec<_> = prompts.iter().map(String::as_str).collect();
        let holder = requests(&[images])?;
        let mut images = holder.iter().flat_map(Request::images).cloned();
        let group = |size| images.by_ref().take(size).collect();
        let groups: Vec<_> = group_sizes.into_iter().map(group).collect();
        py.detach(|| self.0.plan_prompts(&prompts, &groups, add_special_tokens))
            .map(Plan)
            .map_err(of_vision)
    }
}

impl Processor {
    pub fn options(&self) -> &Options {
        self.0.options()
    }
}

fn requests(chats: &[Chat]) -> PyResult<Vec<Request>> {
    let read = |(index, (request, pictures)): (usize, &Chat)| {
        let whose = || match chats.len() {
            1 => String::new(),
            _ => format!("request [{index}]: "),
        };
        let mut request = Request::from_value(values::read(request, whose)?)
            .map_err(|cause| of_vision(in_batch(cause, index, chats.len())))?;
        for (part, picture) in request.images_mut().zip(pictures) {
            if let Some(picture) = picture {
                part.source = picture.get().0.clone();
            }
        }
        Ok(request)
    };
    chats.iter().enumerate().map(read).collect()
}

fn in_batch(cause: vision::Error, index: usize, requests: usize) -> vision::Error {
    match requests {
        1 => cause,
        _ => vision::Error::InBatch {
            index,
            cause: cause.into(),
        },
    }
}

//! The processor of chats.

use std::{collections::HashSet, path::PathBuf, time::Duration};

use modelfeed::{
    Fetch, LocalMedia,
    text::ChatTemplate,
    vision::{
        self, Folder, Packing,
        bindings::{Call, Effort, Interrupt, Keyword as _},
    },
};
use pyo3::{prelude::*, types::PyDict};

use crate::{
    call::Keywords,
    chats::{self, Chat, Items},
    error::{ModelError, OptionError, of_vision, refuse},
    folder::Files,
    options::{self, Keyword},
    picture::Intake,
    plan::Plan,
    signals::{run, run_until},
    tensors,
    tokenizer::Tokenizer,
};

/// A model with its options.
#[pyclass(frozen, module = "modelfeed._native")]
pub(crate) struct Processor(pub vision::Processor);

#[pymethods]
impl Processor {
    #[new]
    fn new(py: Python, label: PathBuf, files: Files) -> PyResult<Self> {
        let load = || vision::Processor::from_folder(&Folder::in_memory(label, files));
        let loaded = run(py, Effort::UNBOUNDED, load)?;
        loaded.map(Self).map_err(refuse::<ModelError>)
    }

    fn with_options(&self, keywords: &Bound<PyDict>) -> PyResult<Self> {
        options::applied(&self.0, keywords).map(Self)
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

    fn with_cache(&self, value: Bound<PyAny>) -> PyResult<Self> {
        let name = "cache_bytes";
        let bytes = Keyword { name, value }.byte_count()?;
        Ok(Self(self.0.with_cache(bytes)))
    }

    /// The fields of `modelfeed.CacheStats`, in their order.
    fn cache_stats(&self) -> Option<(u64, u64, usize, u64)> {
        let stats = self.0.cache_stats()?;
        Some((stats.hits, stats.misses, stats.items, stats.bytes))
    }

    #[getter]
    fn tokenizer(&self) -> Tokenizer {
        self.0.tokenizer().clone().into()
    }

    #[getter]
    fn template(&self) -> Option<&str> {
        self.0.template().map(ChatTemplate::source)
    }

    fn template_variables(&self) -> HashSet<String> {
        self.0
            .templates()
            .flat_map(ChatTemplate::variables)
            .collect()
    }

    fn media_settings(&self) -> HashSet<&str> {
        self.0.media_settings().collect()
    }

    #[getter]
    fn family(&self) -> &str {
        self.0.family()
    }

    #[getter]
    fn image_token(&self) -> &str {
        self.0.image_token()
    }

    #[getter]
    fn video_token(&self) -> Option<&str> {
        self.0.video_token()
    }

    #[getter]
    fn padding_side(&self) -> String {
        self.0.padding_side().to_string()
    }

    #[getter]
    fn returns_torch(&self) -> bool {
        Call::returns_torch(&self.0)
    }

    /// Each prompt with its notices.
    fn render(&self, py: Python, chats: Vec<Chat>) -> PyResult<Vec<(String, Vec<String>)>> {
        let requests = chats::requests(chats, None)?;
        let (effort, count) = (Effort::of_requests(&requests), requests.len());
        let (prompts, _) = self.run(py, effort, move |processor| {
            let render = |(index, request)| match processor.render_with_notices(request) {
                Ok((prompt, notices)) => {
                    Ok((prompt, notices.iter().map(ToString::to_string).collect()))
                }
                Err(error) => Err(error.in_batch(index, count)),
            };
            Result::from_iter(requests.iter().enumerate().map(render))
        })?;
        prompts.map_err(of_vision)
    }

    fn plan(&self, py: Python, chats: Vec<Chat>, pack: Bound<PyAny>) -> PyResult<Plan> {
        let (packing, requests) = (packing(pack)?, chats::requests(chats, Some(self.intake()))?);
        self.planned(py, Effort::of_requests(&requests), move |processor| {
            let plan = processor.plan(&requests)?;
            packing.into_iter().try_fold(plan, vision::Plan::pack_as)
        })
    }

    fn collate<'py>(
        &self,
        py: Python<'py>,
        rows: Vec<Bound<PyDict>>,
        pack: Bound<PyAny>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let rows =
            (rows.iter()).map(|row| py.check_signals().and_then(|()| tensors::from_dict(row)));
        let (packing, rows) = (packing(pack)?, rows.collect::<PyResult<Vec<_>>>()?);
        let collate = move |processor: &vision::Processor| processor.collate(&rows, packing);
        let (batch, _) = self.run(py, Effort::UNBOUNDED, collate)?;
        tensors::into_dict(py, batch.map_err(of_vision)?)
    }

    /// New texts for those of its `files` that no longer describe it.
    fn changed_files(&self, label: PathBuf, files: Files) -> PyResult<Files> {
        let changed = self.0.changed_files(&Folder::in_memory(label, files));
        changed.map_err(of_vision)
    }

    fn plan_call(
        &self,
        py: Python,
        chats: Vec<Chat>,
        video_metadata: Option<Bound<PyAny>>,
        call: Keywords,
    ) -> PyResult<Plan> {
        let (call, mut requests) = (call.read()?, chats::requests(chats, Some(self.intake()))?);
        video_metadata.map_or(Ok(()), |it| chats::describe_videos(&mut requests, it))?;
        self.planned(py, Effort::of_requests(&requests), move |processor| {
            call.plan(processor, &requests)
        })
    }

    /// Without `prompts`, the items alone.
    fn plan_prompts(
        &self,
        py: Python,
        prompts: Option<Vec<String>>,
        items: Items,
        call: Keywords,
    ) -> PyResult<Plan> {
        let (call, (images, videos)) = (call.read()?, chats::items_of_call(items, self.intake())?);
        let effort = Effort::of_prompts(prompts.as_deref().unwrap_or_default(), &images, &videos);
        self.planned(py, effort, move |processor| match &prompts {
            Some(prompts) => {
                let prompts = Vec::from_iter(prompts.iter().map(String::as_str));
                call.plan_prompts(processor, &prompts, (&images, &videos))
            }
            None => call.plan_items(processor, (&images, &videos)),
        })
    }
}

impl Processor {
    /// Does `work` with a copy that Ctrl-C stops. The interrupt is for the plans that it makes.
    pub fn run<T: Send + 'static>(
        &self,
        py: Python,
        effort: Effort,
        work: impl FnOnce(&vision::Processor) -> T + Send + 'static,
    ) -> PyResult<(T, Interrupt)> {
        let interrupt = Interrupt::default();
        let processor = interrupt.stopping(&self.0);
        let outcome = run_until(py, effort, &interrupt, move || work(&processor))?;
        Ok((outcome, interrupt))
    }

    fn planned(
        &self,
        py: Python,
        effort: Effort,
        plan: impl FnOnce(&vision::Processor) -> Result<vision::Plan, vision::Error> + Send + 'static,
    ) -> PyResult<Plan> {
        let (plan, interrupt) = self.run(py, effort, plan)?;
        Ok(Plan(plan.map_err(of_vision)?.into(), interrupt))
    }

    fn intake(&self) -> Intake {
        Intake::new(self.0.options())
    }
}

/// Refuses a value that `pack` cannot have.
#[pyfunction]
pub(crate) fn check_pack(pack: Bound<PyAny>) -> PyResult<()> {
    packing(pack).map(drop)
}

fn packing(value: Bound<PyAny>) -> PyResult<Option<Packing>> {
    match value.extract() {
        Ok("transformers") => Ok(Some(Packing::Transformers)),
        Ok(_) => Err(Keyword {
            name: "pack",
            value,
        }
        .must_be("True, False or \"transformers\"")),
        Err(_) => Ok(value.is_truthy()?.then_some(Packing::Boundaries)),
    }
}

//! The chat templates of a processor, and what has been learnt about each.

use std::{
    collections::HashMap,
    sync::{Arc, RwLock},
};

use text_encoder::ChatTemplate;

use crate::{
    Request,
    error::{Error, Result},
    family::Kind,
    model::{Model, templates::DEFAULT},
    request::Form,
};

/// The templates that a request can get.
#[derive(Clone, Debug)]
pub(crate) struct Templates {
    pub default: Option<Arc<Template>>,
    /// For a request that has tools.
    pub tool_use: Option<Arc<Template>>,
    /// For a request that has a video, in a family whose own templates leave it out.
    video: Option<Arc<Template>>,
}

impl Templates {
    /// The model's own. As in transformers, only a text-only model chooses by the request.
    pub fn of(model: &Model) -> Result<Self> {
        let named = |name: &str| {
            let source = model.templates.get(name);
            source
                .map(|source| Template::new(source, model))
                .transpose()
        };
        let video = model.video_spec.and_then(|spec| spec.template);
        Ok(Self {
            video: video
                .map(|source| Template::new(source, model))
                .transpose()?,
            default: named(DEFAULT)?,
            tool_use: match model.is_text_only() {
                true => named("tool_use")?,
                false => None,
            },
        })
    }

    /// One for all requests, given by its source or by the model's name for it.
    pub fn one(source_or_name: &str, model: &Model) -> Result<Self> {
        let named = model.templates.get(source_or_name);
        let has_names = model.templates.keys().any(|name| name != DEFAULT);
        if has_names && named.is_none() && !source_or_name.contains('{') {
            let problem = format!(
                "{source_or_name:.60} is neither Jinja nor one of {}",
                names(model)
            );
            return Err(Error::Option {
                name: "chat_template",
                problem,
            });
        }
        let source = named.map_or(source_or_name, String::as_str);
        Ok(Self {
            default: Some(Template::new(source, model)?),
            tool_use: None,
            video: None,
        })
    }

    pub fn for_request(&self, request: &Request, model: &Model) -> Result<&Template> {
        let for_tools = self.tool_use.as_ref().filter(|_| request.tools.is_some());
        let for_video = self
            .video
            .as_ref()
            .filter(|_| request.count(Kind::Video) > 0);
        match for_video.or(for_tools).or(self.default.as_ref()) {
            Some(template) => Ok(template),
            None if model.templates.is_empty() => Err(Error::NoTemplate {
                folder: model.folder.clone(),
            }),
            None => Err(Error::Setting {
                path: model.folder.clone(),
                key: "chat_template".into(),
                problem: format!("has no default; choose one of {}", names(model)),
            }),
        }
    }
}

fn names(model: &Model) -> String {
    Vec::from_iter(model.templates.keys().cloned()).join(", ")
}

#[derive(Debug)]
pub(crate) struct Template {
    pub compiled: ChatTemplate,
    /// Whether `developer` is a role of its own, and not another name for `system`.
    pub(super) knows_developer: bool,
    /// The forms in which it shows all of a chat, by the chat's shape. Most of a dataset has few.
    known: RwLock<HashMap<String, Vec<Form>>>,
}

impl Template {
    const MAX_SHAPES: usize = 256;
    const MAX_SHAPE_BYTES: usize = 4096;

    fn new(source: &str, model: &Model) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            compiled: ChatTemplate::new(source, &model.tokenizer)?,
            knows_developer: source.contains("developer"),
            known: RwLock::default(),
        }))
    }

    /// Neither call waits for the lock, so a process forked while it was held goes on without it.
    pub(super) fn recall(&self, shape: &str) -> Option<Vec<Form>> {
        self.known.try_read().ok()?.get(shape).cloned()
    }

    pub(super) fn remember(&self, shape: String, forms: &[Form]) {
        if let Ok(mut known) = self.known.try_write()
            && known.len() < Self::MAX_SHAPES
            && shape.len() <= Self::MAX_SHAPE_BYTES
        {
            known.insert(shape, forms.into());
        }
    }
}

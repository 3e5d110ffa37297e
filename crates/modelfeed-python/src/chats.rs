//! Python's values as what the one reader reads.

use modelfeed::vision::{
    ImageError, ImageSource,
    bindings::{self, Fault, Images, Input, Node, Roles, Videos},
    pixel_ops::Size,
};
use pyo3::{
    intern,
    prelude::*,
    types::{PyBool, PyFloat, PyList, PyString, PyTuple},
};
use serde_json::Value as Json;

use crate::{
    error::{Raised, of_vision},
    picture::Intake,
    signals::{reading, set_aside},
    values::{self, unreadable},
};

type Entries<'py> = Vec<(String, Bound<'py, PyAny>)>;

/// A row or a bare list of messages, and the keywords of the call that replace its columns.
pub(crate) type Chat<'py> = (Bound<'py, PyAny>, Entries<'py>);

/// A row that Rust has read from its file. It can stand for a chat.
#[pyclass(frozen, module = "modelfeed._native")]
pub(crate) struct Request(pub modelfeed::Request);

/// The chats of a batch, or `None` if `chats` is one chat.
#[pyfunction]
pub(crate) fn split_batch<'py>(
    chats: Bound<'py, PyAny>,
) -> PyResult<Option<Vec<Bound<'py, PyAny>>>> {
    let is_chat = |first: &Bound<PyAny>| match values::mapping(first)? {
        Some(mapping) => reading(|| {
            let has = |key: &str| mapping.contains(key).map_err(set_aside).unwrap_or(false);
            Ok(bindings::is_row(has))
        }),
        None => items(first).map(|list| list.is_some()),
    };
    Ok(match items(&chats)? {
        Some(items) if !items.is_empty() && is_chat(&items[0])? => Some(items),
        _ => None,
    })
}

/// Without an `intake` no image is copied, which is enough to render a prompt.
pub(crate) fn requests(
    chats: Vec<Chat>,
    intake: Option<Intake>,
) -> PyResult<Vec<modelfeed::Request>> {
    let count = chats.len();
    let read = |(index, (chat, keywords)): (usize, Chat)| {
        if let Ok(request) = chat.cast::<Request>() {
            return Ok(request.get().0.clone());
        }
        let (object, roles) = match values::mapping(&chat)? {
            Some(row) => (row.into_any(), Roles::OfDatasets),
            None => (chat, Roles::AsGiven),
        };
        let row = Value {
            object,
            keywords: Some(keywords),
            intake: intake.as_ref(),
        };
        bindings::read(row, roles).map_err(|error| of_vision(error.in_batch(index, count)))
    };
    reading(|| chats.into_iter().enumerate().map(read).collect())
}

/// The http(s) URLs of each chat.
#[pyfunction]
pub(crate) fn urls(chats: Vec<Chat>) -> PyResult<Vec<Vec<String>>> {
    let urls =
        |request: &modelfeed::Request| request.urls().into_iter().map(String::from).collect();
    Ok(requests(chats, None)?.iter().map(urls).collect())
}

/// The `images` and the `videos` of a call, and its `video_metadata`.
pub(crate) type Items<'py> = [Option<Bound<'py, PyAny>>; 3];

pub(crate) fn items_of_call(given: Items, intake: Intake) -> PyResult<(Images, Videos)> {
    let [images, videos, metadata] = given.map(|it| it.map(|it| Value::new(it, Some(&intake))));
    let read = || {
        let images = images.map_or(Ok(Images::default()), Images::read)?;
        let mut videos = videos.map_or(Ok(Videos::default()), Videos::read)?;
        metadata.map_or(Ok(()), |it| videos.describe(it))?;
        Ok((images, videos))
    };
    reading(|| read().map_err(of_vision))
}

pub(crate) fn describe_videos(
    requests: &mut [modelfeed::Request],
    metadata: Bound<PyAny>,
) -> PyResult<()> {
    reading(|| Videos::describe_in(requests, Value::new(metadata, None)).map_err(of_vision))
}

struct Value<'a, 'py> {
    object: Bound<'py, PyAny>,
    /// Only a whole chat has them.
    keywords: Option<Entries<'py>>,
    intake: Option<&'a Intake>,
}

impl<'a, 'py> Value<'a, 'py> {
    fn new(object: Bound<'py, PyAny>, intake: Option<&'a Intake>) -> Self {
        Self {
            object,
            keywords: None,
            intake,
        }
    }

    /// The entries of a mapping or of a whole chat.
    fn entries(&mut self) -> Result<Option<Entries<'py>>, Fault> {
        let entry = |item: Bound<'py, PyAny>| {
            let (key, value): (Bound<PyAny>, _) = item.extract().map_err(unreadable)?;
            Ok((values::key_text(&key)?, value))
        };
        let mut entries: Vec<_> = match values::mapping(&self.object).map_err(unreadable)? {
            Some(mapping) => {
                let items = mapping.items().map_err(unreadable)?;
                items.into_iter().map(entry).collect::<Result<_, Fault>>()?
            }
            None if self.keywords.is_none() => return Ok(None),
            // As in `apply_chat_template`.
            None => {
                let no = PyBool::new(self.object.py(), false).to_owned().into_any();
                vec![
                    ("messages".into(), self.object.clone()),
                    ("add_generation_prompt".into(), no),
                ]
            }
        };
        for (name, value) in self.keywords.take().into_iter().flatten() {
            entries.retain(|(key, _)| *key != name);
            entries.push((name, value));
        }
        Ok(Some(entries))
    }
}

impl Input for Value<'_, '_> {
    fn is_null(&self) -> bool {
        self.object.is_none()
    }

    fn is_nan(&self) -> bool {
        let is_nan = |number: &Bound<PyFloat>| number.value().is_nan();
        self.object.cast().is_ok_and(is_nan)
    }

    fn open(mut self) -> Result<Node<Self>, Fault> {
        let (py, intake) = (self.object.py(), self.intake);
        let inner = |object| Self::new(object, intake);
        if let (Ok(text), None) = (self.object.cast::<PyString>(), &self.keywords) {
            values::text(text).map(Node::Text)
        } else if let Some(entries) = self.entries()? {
            let entries = entries.into_iter().map(|(key, value)| (key, inner(value)));
            Ok(Node::Object(entries.collect()))
        } else if let Some(items) = items(&self.object).map_err(unreadable)? {
            Ok(Node::List(items.into_iter().map(inner).collect()))
        } else if self
            .object
            .hasattr(intern!(py, "__fspath__"))
            .map_err(unreadable)?
        {
            let path = py
                .import("os")
                .and_then(|os| os.call_method1("fsdecode", (self.object,)));
            inner(path.map_err(unreadable)?).open()
        } else {
            Ok(Node::Other(self))
        }
    }

    fn into_json(self) -> Result<Json, Fault> {
        values::convert(&self.object)
    }

    fn to_image(&self) -> Option<Result<ImageSource, ImageError>> {
        Some(match self.intake {
            Some(intake) => intake.take(&self.object).map_err(Raised::carry),
            None => Ok(Size::square(1).into()),
        })
    }
}

/// The items of a list, a tuple, an array of objects or strings, or an array of several images.
fn items<'py>(object: &Bound<'py, PyAny>) -> PyResult<Option<Vec<Bound<'py, PyAny>>>> {
    let py = object.py();
    let is_array_of_items = || -> PyResult<bool> {
        let Some(ndim) = object.getattr_opt(intern!(py, "ndim"))? else {
            return Ok(false);
        };
        let dtype = object.getattr_opt(intern!(py, "dtype"))?;
        let kind = dtype
            .map(|it| it.getattr_opt(intern!(py, "kind")))
            .transpose()?
            .flatten();
        let holds_objects = kind.is_some_and(|kind| matches!(kind.extract(), Ok("O" | "U")));
        ndim.gt(if holds_objects { 0 } else { 3 })
    };
    let is_list = object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>();
    let items = || object.try_iter()?.collect();
    (is_list || is_array_of_items()?).then(items).transpose()
}

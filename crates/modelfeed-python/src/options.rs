//! The command line's options and a request's image and video settings, read from keywords.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use modelfeed::{
    Processor, Side,
    text::Specials,
    vision::{
        self,
        bindings::{self, Fault, Keyword as _},
    },
};
use pyo3::{
    exceptions::PyTypeError,
    prelude::*,
    pybacked::PyBackedBytes,
    types::{PyDict, PyMapping, PyString},
};
use serde_json::{Map, Value};

use crate::{
    error::{OptionError, of_vision, refuse},
    serving::Cancel,
    signals::{reading, set_aside, unless_interrupted},
    values,
};

const SETTINGS: &str = "mm_processor_kwargs";
const GROUPS: [&str; 2] = ["images_kwargs", "videos_kwargs"];
/// These settings are options as well, for which `None` brings the model's own value back.
const ALSO_OPTIONS: [&str; 4] = ["min_pixels", "max_pixels", "fps", "num_frames"];

/// The processor with the options and the settings that `keywords` name.
pub(crate) fn applied(processor: &Processor, keywords: &Bound<PyDict>) -> PyResult<Processor> {
    let (rest, mut settings) = (keywords.copy()?, Map::new());
    for name in [SETTINGS]
        .into_iter()
        .chain(GROUPS)
        .chain(processor.media_settings())
    {
        let given = rest
            .get_item(name)?
            .filter(|_| !ALSO_OPTIONS.contains(&name));
        let Some(value) = given else { continue };
        rest.del_item(name)?;
        let keyword = Keyword { name, value };
        match (name, keyword.json()?) {
            (_, Value::Null) => {}
            (SETTINGS, Value::Object(all)) => settings = all,
            (SETTINGS, _) => return Err(keyword.must_be("a dict")),
            (_, value) => match (settings.get_mut(name), value) {
                (Some(Value::Object(group)), Value::Object(more)) if GROUPS.contains(&name) => {
                    group.extend(more)
                }
                (_, value) => drop(settings.insert(name.into(), value)),
            },
        }
    }
    let mut processor = processor
        .with_media_settings(&settings)
        .map_err(of_vision)?;
    if let Some(keyword) = Keyword::taken(&rest, "cancel")? {
        let cancel = keyword.value.cast::<Cancel>();
        let cancel = cancel.map_err(|_| keyword.must_be("a modelfeed.Cancel"))?;
        processor = processor.with_cancel(&cancel.get().0);
    }
    if let Some(keyword) = Keyword::taken(&rest, "downloads")? {
        processor = processor.with_downloads(keyword.downloads()?);
    }
    let mut options = processor.options().clone();
    let rest: Vec<(String, Bound<PyAny>)> = rest.items().extract()?;
    let keywords = rest.iter().map(|(name, value)| Keyword {
        name,
        value: value.clone(),
    });
    bindings::set_options(&mut options, &Vec::from_iter(keywords))?;
    processor.with_options(options).map_err(of_vision)
}

pub(crate) fn side(name: &str) -> PyResult<Side> {
    name.parse().map_err(refuse::<OptionError>)
}

/// A value, and the name to refuse it by.
pub(crate) struct Keyword<'a, 'py> {
    pub name: &'a str,
    pub value: Bound<'py, PyAny>,
}

impl<'a, 'py> Keyword<'a, 'py> {
    /// Takes it out of `keywords`. `None` is no keyword.
    fn taken(keywords: &Bound<'py, PyDict>, name: &'a str) -> PyResult<Option<Self>> {
        let value = keywords.call_method1("pop", (name, keywords.py().None()))?;
        Ok((!value.is_none()).then_some(Self { name, value }))
    }

    /// Its refusal does not show the value, which may be megabytes long.
    fn downloads(&self) -> PyResult<Vec<(String, Arc<[u8]>)>> {
        let read = || -> PyResult<Vec<(String, PyBackedBytes)>> {
            self.value.cast::<PyMapping>()?.items()?.extract()
        };
        let refusal = |()| refuse::<OptionError>("downloads must map URLs to bytes");
        let files = reading(|| read().map_err(set_aside).map_err(refusal))?;
        let files = files.into_iter().map(|(url, it)| (url, it[..].into()));
        Ok(files.collect())
    }

    pub fn json(&self) -> PyResult<Value> {
        let refusal = |Fault { at, problem }| {
            refuse::<OptionError>(format_args!("{}{at} {problem}", self.name))
        };
        reading(|| values::convert(&self.value).map_err(refusal))
    }

    pub fn byte_count<T: FromPyObjectOwned<'py>>(&self) -> PyResult<T> {
        (self.read()).ok_or_else(|| self.must_be("a whole number of bytes, or 0"))
    }

    fn read<T: FromPyObjectOwned<'py>>(&self) -> Option<T> {
        self.value
            .extract()
            .map_err(|it: T::Error| set_aside(it.into()))
            .ok()
    }
}

impl bindings::Keyword for Keyword<'_, '_> {
    type Error = PyErr;

    fn name(&self) -> &str {
        self.name
    }

    fn is_null(&self) -> bool {
        self.value.is_none()
    }

    fn text(&self) -> Option<String> {
        self.read()
    }

    fn path(&self) -> Option<PathBuf> {
        self.read()
    }

    fn whole(&self) -> Option<u64> {
        self.read()
    }

    fn number(&self) -> Option<f64> {
        self.read()
    }

    fn flag(&self) -> PyResult<bool> {
        self.read().ok_or_else(|| self.must_be("True or False"))
    }

    /// `"all"`, or any collection of tokens.
    fn specials(&self) -> PyResult<Specials> {
        if self.value.is_none() {
            return Ok(Specials::None);
        }
        if let Ok(text) = self.value.cast::<PyString>() {
            return Ok(text.to_str()?.parse()?);
        }
        let tokens = self.value.try_iter().and_then(|tokens| {
            let texts = tokens.map(|token| token?.extract());
            texts.collect::<PyResult<Vec<String>>>()
        });
        (tokens.map(Specials::only).map_err(set_aside))
            .map_err(|()| self.must_be("\"all\" or a list of tokens"))
    }

    fn counts(&self) -> PyResult<BTreeMap<String, u64>> {
        (self.read()).ok_or_else(|| self.must_be("a dict of names and whole numbers"))
    }

    fn must_be(&self, expected: &str) -> PyErr {
        let (name, value) = (self.name, values::shown(self.value.repr()));
        let problem = format_args!("{name} must be {expected}, not {value}");
        unless_interrupted(refuse::<OptionError>(problem))
    }

    fn unknown(&self) -> PyErr {
        PyTypeError::new_err(format!("unexpected keyword argument '{}'", self.name))
    }

    fn refusal(error: vision::Error) -> PyErr {
        of_vision(error)
    }
}

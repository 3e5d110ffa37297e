//! The command line's options and a request's image and video settings, read from keywords.

use std::{collections::BTreeMap, str::FromStr, sync::Arc};

use modelfeed::{Options, Processor, Side, text::Specials};
use pyo3::{
    exceptions::PyTypeError,
    prelude::*,
    pybacked::PyBackedBytes,
    types::{PyDict, PyMapping, PyString},
};
use serde_json::{Map, Value};
use strum::VariantNames;

use crate::{
    error::{OptionError, of_vision, refuse},
    serving::Cancel,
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
    update(&mut options, &rest)?;
    processor.with_options(options).map_err(of_vision)
}

/// Changes the options that `keywords` name. `None` stands for an option's default.
fn update(options: &mut Options, keywords: &Bound<PyDict>) -> PyResult<()> {
    // The one rules the other out, so either replaces both.
    if keywords.contains("fps")? || keywords.contains("num_frames")? {
        options.sampling = Default::default();
    }
    for (name, value) in keywords {
        let name = name.extract()?;
        let keyword = Keyword { name, value };
        match name {
            "dtype" => options.dtype = keyword.choice()?,
            "resampler" => options.resampler = keyword.choice()?,
            "alpha" => options.alpha = keyword.choice()?.unwrap_or_default(),
            "min_pixels" => options.pixels.min = keyword.count()?,
            "max_pixels" => options.pixels.max = keyword.count()?,
            "fps" => options.sampling.fps = keyword.read("a number")?,
            "num_frames" => options.sampling.num_frames = keyword.count()?,
            "ffmpeg" => options.ffmpeg = keyword.read("a path")?,
            "ffprobe" => options.ffprobe = keyword.read("a path")?,
            "padding_side" => options.padding_side = keyword.side()?,
            "pad_to_multiple_of" => options.pad_to_multiple_of = keyword.count()?,
            "pad_token" => options.pad_token = keyword.read("a token")?,
            "allow_special" => options.allow_special = keyword.specials()?,
            "max_tokens" => options.max_tokens = keyword.count()?,
            "overflow" => options.overflow = keyword.choice()?.unwrap_or_default(),
            "labels" => options.labels = keyword.flag()?,
            "label_turns" => options.label_turns = keyword.choice()?.unwrap_or_default(),
            "positions" => options.positions = keyword.flag()?,
            "threads" => options.threads = keyword.count()?,
            "limits" => {
                let limits: Option<BTreeMap<String, u64>> =
                    keyword.read("a dict of names and whole numbers")?;
                for (name, limit) in limits.into_iter().flatten() {
                    options.limits.set(&name, limit).map_err(of_vision)?;
                }
            }
            _ => {
                let message = format!("unexpected keyword argument '{name}'");
                return Err(PyTypeError::new_err(message));
            }
        }
    }
    Ok(())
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
        let files =
            read().map_err(|_| refuse::<OptionError>("downloads must map URLs to bytes"))?;
        let files = files.into_iter().map(|(url, it)| (url, it[..].into()));
        Ok(files.collect())
    }

    /// `"all"`, or any collection of tokens.
    pub fn specials(&self) -> PyResult<Specials> {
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
        tokens
            .map(Specials::only)
            .map_err(|_| self.must_be("\"all\" or a list of tokens"))
    }

    pub fn json(&self) -> PyResult<Value> {
        values::convert(&self.value).map_err(|fault| {
            refuse::<OptionError>(format_args!("{}{} {}", self.name, fault.at, fault.problem))
        })
    }

    pub fn byte_count<T: FromPyObjectOwned<'py>>(&self) -> PyResult<T> {
        (self.value.extract()).map_err(|_| self.must_be("a whole number of bytes, or 0"))
    }

    fn choice<T: FromStr + VariantNames>(&self) -> PyResult<Option<T>> {
        self.parsed(&format!("one of {}", T::VARIANTS.join(", ")))
    }

    fn side(&self) -> PyResult<Option<Side>> {
        self.parsed("left or right")
    }

    fn flag(&self) -> PyResult<bool> {
        Ok(self.read("True or False")?.unwrap_or(false))
    }

    fn count<T: FromPyObjectOwned<'py>>(&self) -> PyResult<Option<T>> {
        self.read("a positive whole number")
    }

    fn parsed<T: FromStr>(&self, expected: &str) -> PyResult<Option<T>> {
        let parse = |text: String| text.parse().map_err(|_| self.must_be(expected));
        self.read(expected)?.map(parse).transpose()
    }

    fn read<T: FromPyObjectOwned<'py>>(&self, expected: &str) -> PyResult<Option<T>> {
        self.value.extract().map_err(|_| self.must_be(expected))
    }

    pub fn must_be(&self, expected: &str) -> PyErr {
        let Self { name, value } = self;
        refuse::<OptionError>(format_args!("{name} must be {expected}, not {value:?}"))
    }
}

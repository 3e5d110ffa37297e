//! Python's dicts, lists and scalars as the values that templates and records are made of.

use modelfeed::{
    tabular::Value as Record,
    text::beyond_json,
    vision::bindings::{Depth, Fault},
};
use pyo3::{
    intern,
    prelude::*,
    sync::PyOnceLock,
    types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple},
};
use serde_json::Value as Json;

use crate::signals;

/// A value with the shapes of JSON.
pub(crate) trait Tree: From<bool> + From<String> + From<Vec<Self>> {
    const NULL: Self;

    fn float(number: f64) -> Self;

    fn integer(number: &Bound<PyAny>) -> PyResult<Self>;

    /// Each entry has its key as an object and as text.
    fn dict(entries: Vec<(Bound<PyAny>, String, Self)>) -> Self;
}

impl Tree for Json {
    const NULL: Self = Self::Null;

    fn float(number: f64) -> Self {
        beyond_json::float(number)
    }

    fn integer(number: &Bound<PyAny>) -> PyResult<Self> {
        let digits = number.extract::<i128>()?.to_string();
        Ok(beyond_json::integer(&digits).expect("the digits are those of an i128"))
    }

    fn dict(entries: Vec<(Bound<PyAny>, String, Self)>) -> Self {
        let pair = |(key, text, value): (Bound<PyAny>, String, Self)| {
            let is_scalar =
                key.is_none() || key.is_instance_of::<PyInt>() || key.is_instance_of::<PyFloat>();
            let scalar = is_scalar.then(|| convert(&key).ok()).flatten();
            (scalar.unwrap_or(text.into()), value)
        };
        beyond_json::dict(entries.into_iter().map(pair).collect())
    }
}

impl Tree for Record {
    const NULL: Self = Self::Null;

    fn float(number: f64) -> Self {
        number.into()
    }

    fn integer(number: &Bound<PyAny>) -> PyResult<Self> {
        let whole = number.extract::<i64>().map(Self::from);
        whole.or_else(|_| number.extract::<f64>().map(Self::from))
    }

    fn dict(entries: Vec<(Bound<PyAny>, String, Self)>) -> Self {
        Self::Object(
            entries
                .into_iter()
                .map(|(_, key, value)| (key, value))
                .collect(),
        )
    }
}

pub(crate) fn convert<T: Tree>(object: &Bound<PyAny>) -> Result<T, Fault> {
    within(object, Depth::default())
}

pub(crate) fn unreadable(error: PyErr) -> Fault {
    let (kind, words) = Python::attach(|py| {
        let kind = error.get_type(py).name();
        (shown(kind), shown(error.value(py).str()))
    });
    signals::set_aside(error);
    Fault::new(format!("cannot be read: {kind}: {words}"))
}

/// A `str` or a `repr` for a message. pyo3's `Display` would swallow a `KeyboardInterrupt`.
pub(crate) fn shown(text: PyResult<Bound<PyString>>) -> String {
    let text = text.map_err(signals::set_aside);
    text.map_or("<unprintable>".into(), |it| it.to_string_lossy().into())
}

/// A mapping itself, or the fields of a pydantic model or a dataclass.
pub(crate) fn mapping<'py>(object: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyMapping>>> {
    static FIELDS_OF: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = object.py();
    if let Ok(dict) = object.cast::<PyDict>() {
        Ok(Some(dict.as_mapping().clone()))
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyInt>() {
        // They are common, and the other questions run Python code.
        Ok(None)
    } else if object.is_instance(&py.get_type::<PyMapping>())? {
        Ok(Some(object.cast()?.clone()))
    } else {
        let fields_of = FIELDS_OF.import(py, "modelfeed._objects", "fields_of")?;
        Ok(fields_of.call1((object,))?.extract()?)
    }
}

pub(crate) fn text(text: &Bound<PyString>) -> Result<String, Fault> {
    text.to_str().map(String::from).map_err(|error| {
        // A `UnicodeEncodeError` says where the surrogate is.
        let unit = || -> PyResult<u32> {
            let character = text.get_item(error.value(text.py()).getattr("start")?)?;
            text.py()
                .import("builtins")?
                .call_method1("ord", (character,))?
                .extract()
        };
        unit().map_or_else(unreadable, Fault::lone_surrogate)
    })
}

/// A mapping's key. It also answers Ctrl-C, since a large input has many keys.
pub(crate) fn key_text(key: &Bound<PyAny>) -> Result<String, Fault> {
    match key.cast::<PyString>() {
        _ if signals::is_interrupted(key.py()) => Err(Fault::new("was interrupted")),
        Ok(string) => text(string),
        Err(_) => text(&key.str().map_err(unreadable)?),
    }
}

fn within<T: Tree>(object: &Bound<PyAny>, depth: Depth) -> Result<T, Fault> {
    let depth = depth.deeper()?;
    let attribute = |name| object.getattr_opt(name).map_err(unreadable);
    if let Ok(number) = object.cast::<PyFloat>() {
        Ok(T::float(number.value()))
    } else if let Ok(string) = object.cast::<PyString>() {
        text(string).map(T::from)
    } else if object.is_none() {
        Ok(T::NULL)
    } else if let Ok(flag) = object.cast::<PyBool>() {
        Ok(flag.is_true().into())
    } else if object.is_instance_of::<PyInt>() {
        T::integer(object).map_err(unreadable)
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        let item = |(index, item): (usize, PyResult<_>)| {
            within(&item.map_err(unreadable)?, depth)
                .map_err(|fault| fault.inside(format!("[{index}]")))
        };
        let items = object.try_iter().map_err(unreadable)?.enumerate().map(item);
        Ok(items.collect::<Result<Vec<T>, _>>()?.into())
    } else if let Some(mapping) = mapping(object).map_err(unreadable)? {
        let mut entries = Vec::new();
        for item in mapping.items().map_err(unreadable)? {
            let (key, value): (Bound<PyAny>, Bound<PyAny>) = item.extract().map_err(unreadable)?;
            let name = key_text(&key)?;
            let value = within(&value, depth).map_err(|fault| fault.inside(format!(".{name}")))?;
            entries.push((key, name, value));
        }
        Ok(T::dict(entries))
    } else if let Some(to_list) = attribute(intern!(object.py(), "tolist"))? {
        // The arrays and scalars of numpy, torch and pandas.
        within(&to_list.call0().map_err(unreadable)?, depth)
    } else {
        let kind = object.get_type().name().map_err(unreadable)?;
        Err(Fault::new(format!(
            "must be text, a number, a list or a dict, not {kind}"
        )))
    }
}

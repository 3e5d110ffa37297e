//! Python's dicts, lists and scalars as the values that templates and records are made of.

use modelfeed::{
    tabular::Value as Record,
    text::beyond_json,
    vision::bindings::{Depth, Fault},
};
use pyo3::{
    intern,
    prelude::*,
    types::{PyBool, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple},
};
use serde_json::Value as Json;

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
    Fault::new(format!("cannot be read: {error}"))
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

fn within<T: Tree>(object: &Bound<PyAny>, depth: Depth) -> Result<T, Fault> {
    let depth = depth.deeper()?;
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
    } else if let Ok(mapping) = object.cast::<PyMapping>() {
        let mut entries = Vec::new();
        for item in mapping.items().map_err(unreadable)? {
            let (key, value): (Bound<PyAny>, Bound<PyAny>) = item.extract().map_err(unreadable)?;
            let name = text(&key.str().map_err(unreadable)?)?;
            let value = within(&value, depth).map_err(|fault| fault.inside(format!(".{name}")))?;
            entries.push((key, name, value));
        }
        Ok(T::dict(entries))
    } else if let Ok(to_list) = object.getattr(intern!(object.py(), "tolist")) {
        // The arrays and scalars of numpy, torch and pandas.
        within(&to_list.call0().map_err(unreadable)?, depth)
    } else {
        let kind = object.get_type().name().map_err(unreadable)?;
        Err(Fault::new(format!(
            "must be text, a number, a list or a dict, not {kind}"
        )))
    }
}

//! Python's dicts, lists and scalars as the values that requests and records are read from.

use modelfeed::tabular::Value as Record;
use pyo3::{
    intern,
    prelude::*,
    types::{PyBool, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple},
};
use serde_json::Value as Json;

use crate::error::{RequestError, refuse};

/// As deep as `serde_json` reads. It also ends a list that holds itself.
const MAX_DEPTH: usize = 128;

/// A value with the shapes of JSON.
pub(crate) trait Tree:
    From<bool> + From<i64> + From<f64> + From<String> + From<Vec<Self>>
{
    const NULL: Self;

    fn object(entries: Vec<(String, Self)>) -> Self;
}

impl Tree for Json {
    const NULL: Self = Self::Null;

    fn object(entries: Vec<(String, Self)>) -> Self {
        entries.into_iter().collect()
    }
}

impl Tree for Record {
    const NULL: Self = Self::Null;

    fn object(entries: Vec<(String, Self)>) -> Self {
        Self::Object(entries)
    }
}

/// Converts `object`. A refusal starts with `whose` and goes on with the place inside it.
pub(crate) fn read<T: Tree>(object: &Bound<PyAny>, whose: impl Fn() -> String) -> PyResult<T> {
    convert(object, MAX_DEPTH).map_err(|Fault { at, problem }| {
        let at = at.trim_start_matches('.');
        let message = format!("{at:.120} {problem}");
        refuse::<RequestError>(whose() + message.trim_start())
    })
}

struct Fault {
    at: String,
    problem: String,
}

impl Fault {
    fn new(problem: String) -> Self {
        let at = String::new();
        Self { at, problem }
    }

    fn inside(self, step: String) -> Self {
        let at = step + &self.at;
        Self { at, ..self }
    }
}

impl From<PyErr> for Fault {
    fn from(error: PyErr) -> Self {
        Self::new(format!("cannot be read: {error}"))
    }
}

fn convert<T: Tree>(object: &Bound<PyAny>, depth: usize) -> Result<T, Fault> {
    let too_deep = || Fault::new(format!("is nested more than {MAX_DEPTH} deep"));
    let depth = depth.checked_sub(1).ok_or_else(too_deep)?;
    if let Ok(number) = object.cast::<PyFloat>() {
        Ok(number.value().into())
    } else if let Ok(text) = object.cast::<PyString>() {
        Ok(text.to_str()?.to_owned().into())
    } else if object.is_none() {
        Ok(T::NULL)
    } else if let Ok(flag) = object.cast::<PyBool>() {
        Ok(flag.is_true().into())
    } else if object.is_instance_of::<PyInt>() {
        let whole = object.extract::<i64>().map(T::from);
        Ok(whole.or_else(|_| object.extract::<f64>().map(T::from))?)
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        let item = |(index, item): (usize, PyResult<_>)| {
            convert(&item?, depth).map_err(|fault| fault.inside(format!("[{index}]")))
        };
        let items = object.try_iter()?.enumerate().map(item);
        Ok(items.collect::<Result<Vec<T>, _>>()?.into())
    } else if let Ok(mapping) = object.cast::<PyMapping>() {
        let entry = |item: Bound<PyAny>| {
            let (key, value): (Bound<PyAny>, Bound<PyAny>) = item.extract()?;
            let key = key.str()?.to_str()?.to_owned();
            let value = convert(&value, depth).map_err(|fault| fault.inside(format!(".{key}")))?;
            Ok((key, value))
        };
        let entries = mapping.items()?.into_iter().map(entry);
        Ok(T::object(entries.collect::<Result<_, Fault>>()?))
    } else if let Some(to_list) = object.getattr_opt(intern!(object.py(), "tolist"))? {
        // The arrays and scalars of numpy, torch and pandas.
        convert(&to_list.call0()?, depth)
    } else {
        let kind = object.get_type().name()?;
        Err(Fault::new(format!(
            "must be text, a number, a list or a dict, not {kind}"
        )))
    }
}

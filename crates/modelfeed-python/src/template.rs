//! The chat template among a model's files: its source, its variables, and another in its place.

use std::collections::HashSet;

use minijinja::Environment;
use pyo3::prelude::*;
use regex::Regex;
use serde_json::{Map, Value};

use crate::{
    error::{ModelError, refuse},
    folder::Files,
};

const KEY: &str = "chat_template";
/// A template in this file wins over any other.
const FIRST_FILE: &str = "processor_config.json";

/// The template that a processor made of `files` renders, unless its family has one built in.
#[pyfunction]
pub(crate) fn template_source(mut files: Files) -> PyResult<Option<String>> {
    for name in [FIRST_FILE, "chat_template.json"] {
        if let Some(Value::String(source)) = settings(&files, name)?.remove(KEY) {
            return Ok(Some(source));
        }
    }
    Ok(files.remove("chat_template.jinja"))
}

/// The files of the same model with `source` for its template.
#[pyfunction]
pub(crate) fn with_template(mut files: Files, source: &str) -> PyResult<Files> {
    let mut settings = settings(&files, FIRST_FILE)?;
    settings.insert(KEY.into(), source.into());
    files.insert(FIRST_FILE.into(), Value::from(settings).to_string());
    Ok(files)
}

/// The variables that a template reads without having set them.
#[pyfunction]
pub(crate) fn template_variables(source: &str) -> PyResult<HashSet<String>> {
    let generation =
        Regex::new(r"\{%[-+]?\s*(end)?generation\s*[-+]?%\}").expect("a valid pattern");
    let source = generation.replace_all(source, "");
    let environment = Environment::new();
    let template = environment.template_from_str(&source);
    Ok(template
        .map_err(refuse::<ModelError>)?
        .undeclared_variables(false))
}

fn settings(files: &Files, name: &str) -> PyResult<Map<String, Value>> {
    serde_json::from_str(files.get(name).map_or("{}", String::as_str))
        .map_err(|error| refuse::<ModelError>(format_args!("{name}: {error}")))
}

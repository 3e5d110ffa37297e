//! Where a folder keeps its chat templates.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use text_encoder::Folder;

use crate::{
    error::Result,
    family::Spec,
    settings::{Section, Settings},
};

pub(crate) const DEFAULT: &str = "default";
pub(crate) const JSON_FILE: &str = "chat_template.json";
pub(crate) const JINJA_FILE: &str = "chat_template.jinja";
/// Holds a `NAME.jinja` for each template but the default.
pub const SUBFOLDER: &str = "additional_chat_templates";

pub(super) const KEY: &str = "chat_template";

/// The source of each template by its name.
pub(crate) type Sources = BTreeMap<String, String>;

/// From the first place that has any, in the order that transformers looks. A processor does not
/// fall back on the template in `tokenizer_config.json`, which is for text alone.
pub(super) fn read(folder: &Folder, settings: &Settings, spec: &Spec) -> Result<Sources> {
    let built_in = || Ok(only(spec.template));
    let (jinja, json) = (|| jinja_files(folder), || json_file(folder));
    let (processor, tokenizer) = (
        || inline(&settings.processor),
        || inline(&settings.tokenizer),
    );
    let places: &[&dyn Fn() -> Result<Sources>] = match spec.load {
        Some(_) => &[&built_in, &processor, &json, &jinja],
        None => &[&jinja, &tokenizer, &json],
    };
    let mut found = places.iter().map(|read| read());
    let is_decided = |sources: &Result<Sources>| !sources.as_ref().is_ok_and(Sources::is_empty);
    found.find(is_decided).unwrap_or(Ok(Sources::new()))
}

/// The files of the subfolder, each with the name of its template.
pub(crate) fn additional_files(folder: &Folder) -> Result<Vec<(String, String)>> {
    let named = |file: String| {
        let name = file[SUBFOLDER.len() + 1..]
            .strip_suffix(".jinja")?
            .to_owned();
        // macOS leaves such files beside those that it copies.
        (!name.starts_with("._")).then_some((name, file))
    };
    Ok(folder
        .files_in(SUBFOLDER)?
        .into_iter()
        .filter_map(named)
        .collect())
}

fn only(source: Option<impl Into<String>>) -> Sources {
    Sources::from_iter(source.map(|source| (DEFAULT.into(), source.into())))
}

fn jinja_files(folder: &Folder) -> Result<Sources> {
    let mut sources = only(folder.text(JINJA_FILE)?);
    for (name, file) in additional_files(folder)? {
        sources.extend(folder.text(&file)?.map(|source| (name, source.into())));
    }
    Ok(sources)
}

fn json_file(folder: &Folder) -> Result<Sources> {
    #[derive(Deserialize)]
    struct File {
        chat_template: String,
    }
    let file = folder.json::<File>(JSON_FILE)?;
    Ok(only(file.map(|file| file.chat_template)))
}

fn inline(config: &Section) -> Result<Sources> {
    let text = |value: &Value| value.as_str().map(String::from);
    let listed = |entry: &Value| Some((text(&entry["name"])?, text(&entry["template"])?));
    let expected = "a template, or a list of objects with a name and a template";
    config.value(KEY, Some(Sources::new()), expected, |value| match value {
        Value::Null | Value::String(_) => Some(only(value.as_str())),
        Value::Array(entries) => entries.iter().map(listed).collect(),
        named => Sources::deserialize(named).ok(),
    })
}

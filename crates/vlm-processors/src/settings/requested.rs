//! The settings that a request gives, checked against those that its model has.

use std::path::Path;

use serde_json::{Map, Value};

use super::{REQUEST, Settings, whole};
use crate::{
    PixelRange,
    error::{Error, Result},
    family::{Kind, Spec, VideoSpec},
};

/// transformers and vLLM take the settings for one kind alone inside an object of this name.
const GROUPS: [(&str, Kind); 2] = [
    ("images_kwargs", Kind::Image),
    ("videos_kwargs", Kind::Video),
];
const BOUNDS: [&str; 2] = ["min_pixels", "max_pixels"];
/// No other value fits the weights, and a tiny one would multiply the work of planning.
const PATCH_SIZES: [&str; 2] = ["patch_size", "encoder_patch_size"];

/// A setting, and what is wrong with it.
pub(crate) type Refusal = (String, String);
pub(crate) type Keywords = Vec<(&'static str, Value)>;
/// A model's family, and its video processor if it has one.
pub(crate) type Specs = (&'static Spec, Option<&'static VideoSpec>);

/// The names of a model's settings, of `only` one kind or of both.
pub(crate) fn names(
    (images, videos): Specs,
    only: Option<Kind>,
) -> impl Iterator<Item = &'static str> {
    let images = (only != Some(Kind::Video)).then(|| images.all_settings());
    let videos = videos.filter(|_| only != Some(Kind::Image));
    (images.into_iter().flatten()).chain(videos.into_iter().flat_map(VideoSpec::all_settings))
}

/// The settings for images, and those for videos. A `null` is no setting.
pub(crate) fn by_kind(specs: Specs, given: &Map<String, Value>) -> Result<[Keywords; 2], Refusal> {
    let mut entries = Vec::new();
    for (key, value) in given {
        match (
            GROUPS.iter().find(|group| group.0 == key),
            value.as_object(),
        ) {
            (Some(&(_, kind)), Some(group)) => {
                entries.extend(group.iter().map(|it| (it, Some(kind))))
            }
            _ => entries.push(((key, value), None)),
        }
    }
    let mut keywords = [Keywords::new(), Keywords::new()];
    for ((key, value), only) in entries.into_iter().filter(|it| !it.0.1.is_null()) {
        let refusal = |problem: String| (format!("{key:.60}"), problem);
        let known = || names(specs, only);
        let name = known()
            .find(|name| name == key)
            .ok_or_else(|| refusal(no_such(known())))?;
        if name == "do_convert_rgb" && value != true {
            return Err(refusal("must be true: images always become RGB".into()));
        }
        for ((group, kind), keywords) in GROUPS.into_iter().zip(&mut keywords) {
            // A video that has no bounds gets them all the same, to give notice of that.
            let is_own = names(specs, Some(kind)).any(|it| it == name) || BOUNDS.contains(&name);
            if !only.map_or(is_own, |only| only == kind) {
                continue;
            } else if keywords.iter().any(|&(earlier, _)| earlier == name) {
                return Err(refusal(format!(
                    "is given in {group} too; keep one of them"
                )));
            }
            keywords.push((name, value.clone()));
        }
    }
    Ok(keywords)
}

pub(crate) fn in_request((key, problem): Refusal) -> Error {
    Error::request(format!("{REQUEST}.{key}"), problem)
}

fn no_such(known: impl Iterator<Item = &'static str>) -> String {
    let mut known = Vec::from_iter(known);
    known.sort_unstable();
    known.dedup();
    match known.is_empty() {
        true => "is not a setting of this model, which has none".into(),
        false => format!(
            "is not a setting of this model; it has {}",
            known.join(", ")
        ),
    }
}

/// What `load` makes of `settings` once `keywords` have overridden them.
pub(crate) fn reload<T>(
    settings: &Settings,
    keywords: Keywords,
    load: impl FnOnce(Settings) -> Result<T>,
) -> Result<T, Refusal> {
    let names = Vec::from_iter(keywords.iter().map(|&(key, _)| key));
    let mut settings = settings.clone();
    settings.take_keywords(Path::new(REQUEST), keywords);
    if let Some(key) = PATCH_SIZES
        .into_iter()
        .find(|key| settings.image.is_requested(key))
    {
        return Err((
            key.into(),
            "may only repeat the value in the model's config".into(),
        ));
    }
    load(settings).map_err(|error| match error {
        Error::Setting { path, key, problem } if path == Path::new(REQUEST) => (key, problem),
        other => (names.join(", "), format!("cannot be obeyed: {other}")),
    })
}

/// Takes the pixel bounds out of `keywords`. As options they may lie beyond the model's other
/// bound, which transformers allows too. A `size` replaces the `earlier` ones.
pub(crate) fn take_bounds(
    keywords: &mut Keywords,
    earlier: PixelRange,
) -> Result<PixelRange, Refusal> {
    let [min, max] = BOUNDS.map(|key| take(keywords, key, "a whole number", whole));
    let bounds = PixelRange {
        min: min?,
        max: max?,
    };
    match bounds.fault(true) {
        Some((key, problem)) => Err((key.into(), problem)),
        None if keywords.iter().any(|&(key, _)| key == "size") => Ok(bounds),
        None => Ok(bounds.or(earlier)),
    }
}

pub(crate) fn take<T>(
    keywords: &mut Keywords,
    key: &str,
    expected: &str,
    read: impl FnOnce(&Value) -> Option<T>,
) -> Result<Option<T>, Refusal> {
    let Some((_, value)) = keywords.extract_if(.., |it| it.0 == key).next() else {
        return Ok(None);
    };
    let wrong = || (key.into(), format!("is {value:.60}: it must be {expected}"));
    read(&value).map(Some).ok_or_else(wrong)
}

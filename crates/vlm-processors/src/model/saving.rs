//! The files of a folder that loads as a processor is now.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use text_encoder::Folder;

use super::templates::{JINJA_FILE, JSON_FILE, KEY};
use crate::{
    PixelRange, Processor,
    error::Result,
    family::Kind,
    settings::{IMAGE, PROCESSOR, Section, TOKENIZER, VIDEO},
};

type Object = Map<String, Value>;

impl Processor {
    /// New texts for those files of its `folder` that do not have its chat template, or its image
    /// and video settings. Each goes where transformers looks for it.
    #[doc(hidden)]
    pub fn changed_files(&self, folder: &Folder) -> Result<BTreeMap<String, String>> {
        let mut files = Edits {
            folder,
            changed: BTreeMap::new(),
        };
        self.save_settings(&mut files)?;
        let own = self.model.templates.get(super::templates::DEFAULT);
        let template = self.template().map(|it| it.source());
        let template = template.filter(|&it| Some(it) != own.map(String::as_str));
        if let Some(source) = template {
            for name in [PROCESSOR, TOKENIZER, JSON_FILE] {
                if files.read(name)?.contains_key(KEY) {
                    files.edit(name)?[KEY] = source.into();
                }
            }
        }
        let json =
            |(name, object): (&str, Object)| (name.into(), format!("{:#}\n", Value::from(object)));
        let jinja = template.map(|source| (JINJA_FILE.into(), source.into()));
        Ok(files.changed.into_iter().map(json).chain(jinja).collect())
    }

    fn save_settings(&self, files: &mut Edits) -> Result<()> {
        let images =
            (self.images.as_ref()).map(|it| changes(&it.settings.image, self.options().pixels));
        let videos = self.for_videos(String::new).ok().map(|(spec, it)| {
            let bounds = Some(self.videos.pixels).filter(|_| spec.has("max_pixels"));
            changes(&it.settings.image, bounds.unwrap_or_default())
        });
        if [&images, &videos].into_iter().flatten().all(Map::is_empty) {
            return Ok(());
        }
        // Videos come first, since their settings may so far be those of the images' file.
        for (kind, changes, file) in [(Kind::Video, videos, VIDEO), (Kind::Image, images, IMAGE)] {
            let Some(changes) = changes else { continue };
            // A keyword that is saved with the tokenizer wins, and for some settings nothing else counts.
            for (key, value) in &changes {
                if kind == Kind::Image && self.model.spec.ignored_settings.contains(&key.as_str()) {
                    files.edit(TOKENIZER)?.insert(key.clone(), value.clone());
                } else if files.read(TOKENIZER)?.contains_key(key) {
                    files.edit(TOKENIZER)?.shift_remove(key);
                }
            }
            let nested = format!("{}_processor", kind.name());
            if let Some(Value::Object(settings)) = files.read(PROCESSOR)?.remove(&nested) {
                files.edit(PROCESSOR)?[&nested] = changed(settings, changes).into();
            } else {
                let own = Some(files.read(file)?).filter(|it| !it.is_empty());
                *files.edit(file)? = changed(own.map_or_else(|| files.read(IMAGE), Ok)?, changes);
            }
        }
        Ok(())
    }
}

fn changes(settings: &Section, bounds: PixelRange) -> Object {
    let requested = settings
        .entries()
        .filter(|(key, _)| settings.is_requested(key));
    let bounds = [("min_pixels", bounds.min), ("max_pixels", bounds.max)];
    let bounds = bounds
        .into_iter()
        .filter_map(|(key, it)| Some((key.into(), it?.into())));
    let requested = requested.map(|(key, value)| (key.into(), value.clone()));
    requested.chain(bounds).collect()
}

/// A `size` counts only without the bounds that older files have in its place.
fn changed(mut settings: Object, changes: Object) -> Object {
    if changes.contains_key("size") {
        settings.retain(|key, _| key != "min_pixels" && key != "max_pixels");
    }
    settings.extend(changes);
    settings
}

struct Edits<'a> {
    folder: &'a Folder,
    changed: BTreeMap<&'static str, Object>,
}

impl Edits<'_> {
    fn read(&self, name: &str) -> Result<Object> {
        Ok(match self.changed.get(name) {
            Some(object) => object.clone(),
            None => self.folder.json(name)?.unwrap_or_default(),
        })
    }

    fn edit(&mut self, name: &'static str) -> Result<&mut Object> {
        let object = self.read(name)?;
        Ok(self.changed.entry(name).or_insert(object))
    }
}

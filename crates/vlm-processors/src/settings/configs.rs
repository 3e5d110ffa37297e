//! Where the JSON files of a model are read from.

use std::path::Path;

use encoding_core::config_file;
use serde_json::{Map, Value};

use super::Section;
use crate::error::{Error, Result};

pub(crate) trait Configs {
    fn folder(&self) -> &Path;

    /// `None` if there is no such file.
    fn object(&self, name: &str) -> Result<Option<Map<String, Value>>>;

    /// A missing file has no setting.
    fn section(&self, name: &str) -> Result<Section> {
        let values = self.object(name)?.unwrap_or_default();
        Ok(Section::new(self.folder().join(name), values))
    }
}

impl Configs for Path {
    fn folder(&self) -> &Path {
        self
    }

    fn object(&self, name: &str) -> Result<Option<Map<String, Value>>> {
        let path = self.join(name);
        let read = || {
            let parsed = config_file::read(&path)?.map(|text| config_file::parse(&text));
            Ok(parsed.transpose()?)
        };
        read().map_err(|cause| Error::Config { path, cause })
    }
}

#[cfg(feature = "processor")]
impl Configs for text_encoder::Folder {
    fn folder(&self) -> &Path {
        self.path()
    }

    fn object(&self, name: &str) -> Result<Option<Map<String, Value>>> {
        Ok(self.json(name)?)
    }
}

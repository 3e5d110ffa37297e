//! The right kind of processor for a folder.

use std::path::Path;

use crate::{Error, locate};

/// A loaded model of either kind.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Model {
    /// It takes chats, with images or of text alone, or images without text.
    #[cfg(feature = "vision")]
    Vision(crate::Processor),
    /// It takes records of weather and soil.
    #[cfg(feature = "tabular")]
    Yield(Box<crate::YieldModel>),
}

impl Model {
    /// Loads a folder or a Hub id; see [`locate`].
    pub fn load(model: impl AsRef<Path>, revision: Option<&str>) -> Result<Self, Error> {
        let folder = locate(model, revision)?;
        #[cfg(all(feature = "tabular", feature = "vision"))]
        if !crate::YieldModel::is_in(&folder) {
            return Ok(Self::Vision(crate::Processor::from_path(folder)?));
        }
        #[cfg(feature = "tabular")]
        return Ok(Self::Yield(crate::YieldModel::from_path(folder)?.into()));
        #[cfg(not(feature = "tabular"))]
        return Ok(Self::Vision(crate::Processor::from_path(folder)?));
    }
}

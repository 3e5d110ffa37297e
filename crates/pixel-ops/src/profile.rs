use crate::Size;

/// Whose arithmetic to reproduce. The libraries round differently, so their bytes differ slightly.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Profile {
    /// torchvision 0.29 on the CPU, the default backend of transformers.
    #[default]
    Torchvision,
    /// Pillow 13, under the PIL backend of transformers.
    Pillow,
    /// Pillow 12.3, which differs from 13 only in which axis it resamples first.
    #[strum(serialize = "pillow-12")]
    Pillow12,
}

impl Profile {
    /// The size of an image between the two passes that take it `from` one size `to` another.
    ///
    /// The work grows with it, and for a long, thin image it can be far larger than both.
    pub fn between_passes(self, from: Size, to: Size) -> Size {
        match self.vertical_first(from, to) {
            true => Size::new(from.width, to.height),
            false => Size::new(to.width, from.height),
        }
    }

    /// Whether the height changes before the width. Samples are rounded in between, so it shows.
    pub(crate) fn vertical_first(self, from: Size, to: Size) -> bool {
        let (width, height) = (i64::from(from.width), i64::from(from.height));
        let lost_columns = width - i64::from(to.width);
        let lost_rows = height - i64::from(to.height);
        match self {
            Self::Torchvision => false,
            Self::Pillow => lost_rows > 0 && lost_rows > 2 * lost_columns,
            Self::Pillow12 => lost_rows > 0 && height > 100 * width,
        }
    }
}

//! Images that are listed apart from the text.

use super::{
    image::{self, Name},
    input::{Input, Node},
    object::{At, Field},
};
use crate::{ImagePart, Part, error::Result};

/// One image, a list of them, or a list of such lists, as transformers takes them.
#[derive(Debug, Default)]
pub struct Images {
    /// An image that is not in an inner list is a group by itself.
    pub(crate) groups: Vec<Vec<ImagePart>>,
    pub(crate) is_nested: bool,
}

impl Images {
    /// Reads those that come with finished prompts.
    pub fn read(entries: impl Input) -> Result<Self> {
        Self::of(Field::open(entries, At::Key(&At::Root, "images"))?)
    }

    pub(super) fn of<V: Input>(column: Field<V>) -> Result<Self> {
        let (mut images, mut numbers) = (Self::default(), 0..);
        column.each_or_only(|outer| {
            images.is_nested |= matches!(outer.node, Node::List(_));
            let mut group = Vec::new();
            outer.each_or_only(|entry| {
                group.push(image::entry(
                    entry,
                    Name::Image(numbers.next().unwrap_or_default()),
                )?);
                Ok(())
            })?;
            images.groups.push(group);
            Ok(())
        })?;
        Ok(images)
    }

    pub(crate) fn into_parts(self) -> impl Iterator<Item = Part> {
        self.groups.into_iter().flatten().map(Part::Image)
    }
}

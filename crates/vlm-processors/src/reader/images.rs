//! Images that are listed apart from the text.

use super::{
    image,
    input::{Input, Node},
    object::{At, Field},
};
use crate::{ImagePart, error::Result};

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
        each_or_only(column, |outer| {
            images.is_nested |= matches!(outer.node, Node::List(_));
            let mut group = Vec::new();
            each_or_only(outer, |entry| {
                group.push(image::entry(entry, numbers.next().unwrap_or_default())?);
                Ok(())
            })?;
            images.groups.push(group);
            Ok(())
        })?;
        Ok(images)
    }
}

fn each_or_only<V: Input>(
    field: Field<V>,
    mut read: impl FnMut(Field<V>) -> Result<()>,
) -> Result<()> {
    match field.node {
        Node::List(_) => field.each("a list", read),
        _ => read(field),
    }
}

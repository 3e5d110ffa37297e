//! The name under which an item's tensors can be cached.

use std::fmt;

use pixel_ops::{Crop, Layout, Size, View};

use super::{Content, Item, Row, output};
use crate::{
    PixelType,
    error::Result,
    recipe::{Recipe, Shot, Step},
    request::Opened,
};

/// Raise its number whenever an item's tensors change for the same description.
const CONTEXT: &str = "modelfeed item key 1";

/// A hash of an image or a video and of all that changes its tensors, and of nothing else.
///
/// Items with one key have the same tensors, in any process and on any machine. It is 32 bytes of
/// BLAKE3, and displays as 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key([u8; 32]);

impl Key {
    /// Its bytes.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&blake3::Hash::from(self.0).to_hex())
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key({self})")
    }
}

impl Item {
    /// `None` for a bare size.
    pub(crate) fn key(&self) -> Result<Option<Key>> {
        self.cancel.check()?;
        let content = match &self.source {
            Opened::Image(picture) => picture.digest().map_err(|it| picture.refuse(it))?,
            Opened::Video(clip) => clip.digest(self.take(), &self.cancel)?,
        };
        let Some(content) = content else {
            return Ok(None);
        };
        let mut description = Description(blake3::Hasher::new_derive_key(CONTEXT));
        description.bytes(content.as_bytes());
        description.size(self.subject.size);
        description.recipe(&self.recipe);
        description.values(self);
        for output in output::of_item(&[Row::of_item(self)])? {
            description.bytes(output.name());
            description.bytes(output.dtype().to_string());
            description.numbers(output.shape().iter().map(|&side| side as i64));
            if let Content::Known(table) = &output.content {
                description.bytes(table.as_bytes());
            }
        }
        Ok(Some(Key(description.0.finalize().into())))
    }
}

/// Each field comes with its length, in an order of bytes that no machine or compiler changes.
///
/// Structs are taken apart without `..`, so that a new field does not compile until it is either
/// described or left out.
struct Description(blake3::Hasher);

impl Description {
    fn bytes(&mut self, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        (self.0.update(&(bytes.len() as u64).to_le_bytes())).update(bytes);
    }

    fn numbers(&mut self, numbers: impl IntoIterator<Item: Into<i64>>) {
        let each = numbers.into_iter().flat_map(|it| it.into().to_le_bytes());
        self.bytes(Vec::from_iter(each));
    }

    fn size(&mut self, Size { width, height }: Size) {
        self.numbers([width, height]);
    }

    fn recipe(&mut self, recipe: &Recipe) {
        let Recipe {
            steps,
            shots,
            // Markers change no tensor, and may tell the item's place.
            tokens: _,
            // The tables and shapes show these, and the content has the chosen frames.
            declared: _,
            room: _,
            take: _,
        } = recipe;
        // An engine caches the embeddings too.
        self.numbers(recipe.fills().map(|count| count as i64));
        self.numbers([steps.len() as i64, shots.len() as i64]);
        for &step in steps {
            match step {
                Step::Resize(size) => self.size(size),
                Step::PadToSquare(colour) => self.numbers(colour),
            }
        }
        shots.iter().for_each(|shot| self.shot(shot));
    }

    fn shot(&mut self, shot: &Shot) {
        let &Shot {
            view:
                View {
                    resized,
                    canvas,
                    left,
                    top,
                    fill,
                    layout,
                },
            crop,
            square,
            is_sliced,
        } = shot;
        for size in [resized, canvas, square] {
            self.size(size);
        }
        self.numbers([left, top, is_sliced.into()]);
        self.numbers(fill);
        match layout {
            Layout::Tiles { tile } => self.size(tile),
            Layout::Patches {
                patch,
                merge,
                frames,
            } => self.numbers([patch, merge, frames]),
        }
        let sides = |Crop { left, top, size }| [left, top, size.width, size.height];
        self.numbers(crop.into_iter().flat_map(sides));
    }

    /// How a pixel is resampled, what it is written as, and in which order.
    fn values(&mut self, item: &Item) {
        let vision = &item.modality.vision;
        self.bytes(item.subject.profile.to_string());
        self.bytes(format!(
            "{:?} {:?} {:?}",
            vision.filter, vision.patch_form, vision.stacking
        ));
        if item.pixel_type != PixelType::U8 {
            let levels = item.levels::<f32>();
            for channel in 0..3 {
                self.numbers((0..=u8::MAX).map(|byte| levels.get(channel, byte).to_bits()));
            }
        }
    }
}

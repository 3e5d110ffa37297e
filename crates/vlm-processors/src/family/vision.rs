//! A family's checked settings: how its pixels are made, and how they lie in their tensor.

use std::{fmt::Debug, panic::RefUnwindSafe};

use encoding_core::{Element, Tensor, ndarray::Array2};
use pixel_ops::{Filter, Normalise, Profile, Size};

use super::{Kind, Motion};
use crate::{
    PixelRange,
    error::Result,
    geometry,
    recipe::{Recipe, cells},
    settings::{MeanStd, Section},
};

/// A model's checked settings for one kind of item.
#[derive(Debug)]
pub(crate) struct Vision {
    pub family: Box<dyn Family>,
    pub filter: Filter,
    pub normalise: Normalise,
    /// Whether pixels that are both rescaled and normalised are computed, and given, in bfloat16.
    pub in_bf16: bool,
    pub unscaled: Unscaled,
    /// The name of the tensor that holds the pixels.
    pub tensor: &'static str,
    pub patch_form: PatchForm,
    pub stacking: Stacking,
    /// The tensor that tells real pixels from the stack's padding, if there is one, by its name.
    pub companion: Option<(&'static str, Companion)>,
    /// What the template writes for an item, if it is not the folder's `image_token`.
    pub placeholder: Option<String>,
    /// The token that is repeated for an item's features, if it is not the placeholder.
    pub fill_token: Option<String>,
    /// Only the settings for videos have one. All else in them is then about a frame.
    pub motion: Option<Motion>,
}

impl Vision {
    /// What most families have in common.
    pub fn new(family: impl Family + 'static, filter: Filter, normalise: Normalise) -> Self {
        Self {
            family: Box::new(family),
            filter,
            normalise,
            in_bf16: false,
            unscaled: Unscaled::Bytes,
            tensor: "pixel_values",
            patch_form: PatchForm::Flat,
            stacking: Stacking::Flat,
            companion: None,
            placeholder: None,
            fill_token: None,
            motion: None,
        }
    }

    /// The same from a config, given the defaults of its class.
    pub fn read(
        family: impl Family + 'static,
        image: &Section,
        filter: Filter,
        mean_std: MeanStd,
    ) -> Result<Self> {
        let (filter, normalise) = (image.filter(filter)?, image.normalise(mean_std)?);
        Ok(Self::new(family, filter, normalise))
    }

    pub fn kind(&self) -> Kind {
        self.motion.as_ref().map_or(Kind::Image, |_| Kind::Video)
    }

    /// The factor, mean and standard deviation, if they are applied in bfloat16.
    pub fn bf16_steps(&self) -> Option<(f64, MeanStd)> {
        let Normalise { rescale, mean_std } = self.normalise;
        rescale.zip(mean_std).filter(|_| self.in_bf16)
    }
}

/// The type in which transformers gives pixels that are neither rescaled nor normalised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unscaled {
    Bytes,
    Floats,
    /// Floats from the Pillow backend, which cuts patches in NumPy, and bytes from torchvision's.
    FloatsFromPillow,
    /// The other way round.
    FloatsFromTorchvision,
}

/// The shape of one patch in its tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PatchForm {
    /// `[3 * frames, patch, patch]`.
    Planes,
    /// The same values on one axis.
    Flat,
    /// `[patch, patch, 3]`, on one axis.
    ChannelsLast,
}

/// How the tiles or patches of a batch's items make up their tensor. Padding is zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stacking {
    /// `[cells, ..]`: one after another.
    Flat,
    /// `[images, most cells of an image, ..]`.
    ByImage,
    /// The same without padding: items that differ are refused.
    ByEqualItem,
    /// `[rows, most cells of a row, ..]`.
    ByRow,
    /// `[pieces, most cells of a piece or the recipe's room, ..]`.
    ByPiece,
    /// `[images, 3, most rows, most columns]`, each image at the top left.
    TopLeft,
    /// `[1, 3, patch, patches * patch]`: all patches as one long image.
    SideBySide,
}

/// What a tensor beside the pixels says of their stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Companion {
    /// 1 for each pixel that is not padding.
    PixelMask,
    /// 1 for each pixel, even of padding, which is what transformers gives for SmolVLM's videos.
    Ones,
    /// 1 for each patch that is not padding, in `i32`.
    PatchMask,
    /// The column and row of each patch in its piece, and -1 for padding.
    PatchPositions,
}

impl Companion {
    pub fn padding(self) -> i64 {
        match self {
            Self::PatchPositions => -1,
            Self::PixelMask | Self::Ones | Self::PatchMask => 0,
        }
    }
}

/// An image to be planned, and what else its recipe can depend on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Subject {
    pub size: Size,
    pub pixels: PixelRange,
    /// The number of images in its chat, itself included.
    pub images_in_chat: usize,
    /// The number of those that come before it.
    pub place: usize,
    /// The frames that are taken of a video, and 1 for an image.
    pub frames: u32,
    pub profile: Profile,
}

/// A planned row refers to its family, and may cross threads and `catch_unwind`: hence the bounds.
pub(crate) trait Family: Debug + Send + Sync + RefUnwindSafe {
    /// What transformers makes of the image.
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error>;

    /// Other recipes that the model would accept, for a budget to choose from, in any order.
    fn alternatives(&self, _subject: &Subject) -> Vec<Recipe> {
        Vec::new()
    }

    /// The small tensors that tell the model how to read the pixels of a batch's items.
    ///
    /// Each item may have had settings of its own, so only the recipes tell their geometry.
    fn tables(&self, _items: &[(&Subject, &Recipe)]) -> Vec<Table> {
        Vec::new()
    }

    /// One that tells how a batch's items are grouped, and so is a part of none of them.
    fn of_chats(&self, _items: &[&Subject]) -> Option<Table> {
        None
    }
}

/// A named tensor of whole numbers.
pub(crate) type Table = (&'static str, Tensor);

/// A table with a row for each item.
pub(crate) fn per_item<const N: usize>(
    name: &'static str,
    items: &[(&Subject, &Recipe)],
    row: impl Fn(&Subject, &Recipe) -> [u32; N],
) -> Table {
    let row = |&(subject, recipe): &(_, _)| row(subject, recipe).map(i64::from);
    (
        name,
        Array2::from(Vec::from_iter(items.iter().map(row))).into(),
    )
}

/// A table with the rows and columns of patches of each piece.
pub(crate) fn per_piece<T: Element>(
    name: &'static str,
    items: &[(&Subject, &Recipe)],
    convert: fn(u32) -> T,
) -> Table {
    let pieces = items.iter().flat_map(|(_, recipe)| recipe.pieces());
    let grids = pieces.map(|(view, _)| cells(&view));
    let rows = Vec::from_iter(grids.map(|grid| [grid.height, grid.width].map(convert)));
    (name, Array2::from(rows).into())
}

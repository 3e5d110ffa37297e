//! The tensors of a plan, as data. This is the one place that names those of the tokens.

use encoding_core::{
    Dtype, Tensor,
    ndarray::{Array1, Axis, arr0},
};

use super::{Item, Packing, Row, layout::Layout, stack::Stack};
use crate::{
    Processor,
    error::Result,
    family::{Companion, Positions, Table},
};

/// The label that PyTorch's cross-entropy loss passes over.
pub(crate) const IGNORED: i64 = -100;

/// What a row that is encoded alone can have for its tokens, beside the family's token types.
pub(crate) const OF_TOKENS: [&str; 5] = [
    "input_ids",
    "attention_mask",
    "labels",
    "position_ids",
    "rope_deltas",
];

/// One tensor of a [`Plan`](crate::Plan), before it is filled.
#[derive(Clone, Debug)]
pub struct Output {
    name: &'static str,
    dtype: Dtype,
    shape: Vec<usize>,
    padding: i64,
    pub(crate) content: Content,
    /// Whether it is made of a part for each image or video.
    pub(crate) is_of_items: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    PerToken(PerToken),
    Pixels(Stack),
    Companion(Companion, Stack),
    /// Values that the plan has already.
    Known(Tensor),
}

/// What a tensor says of each token.
#[derive(Clone, Copy, Debug)]
pub(crate) enum PerToken {
    Id,
    One,
    /// The kind of item that it fills.
    Kind,
    /// Its id if it is to be learnt, else the padding value.
    Label,
    IsLearnt,
    Position(Positions),
    /// Its plain position, and then those on the three axes.
    FourPositions,
    /// The number of its example in a packed line.
    Example,
}

/// The tensors that a caller can leave out or add.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Selection {
    pub attention_mask: bool,
    pub token_types: bool,
    pub labels: bool,
    pub assistant_masks: bool,
}

impl Selection {
    pub fn usual(processor: &Processor) -> Self {
        Self {
            attention_mask: true,
            token_types: true,
            labels: processor.options().labels,
            assistant_masks: false,
        }
    }
}

impl Output {
    /// Its name in the batch.
    pub fn name(&self) -> &str {
        self.name
    }

    /// The type of its values.
    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    /// Its shape, padding included.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Whether it has a value for each token. Its last two axes are then those of `input_ids`.
    pub fn is_per_token(&self) -> bool {
        matches!(self.content, Content::PerToken(_))
    }

    /// The value that it is padded with.
    pub fn padding(&self) -> i64 {
        self.padding
    }

    /// The bytes of its values.
    pub fn bytes(&self) -> u64 {
        let sides = self.shape.iter().map(|&side| side as u64);
        sides.fold(self.dtype.size() as u64, u64::saturating_mul)
    }

    /// The number of its values, for an output whose size has been checked.
    pub(crate) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    fn new(name: &'static str, dtype: Dtype, shape: Vec<usize>, content: Content) -> Self {
        Self {
            name,
            dtype,
            shape,
            padding: 0,
            is_of_items: matches!(content, Content::Pixels(_) | Content::Companion(..)),
            content,
        }
    }

    fn companion(name: &'static str, what: Companion, stack: &Stack) -> Self {
        let (dtype, shape) = match (what, &stack.shape()[..]) {
            (Companion::PixelMask | Companion::Ones, &[ref tiles @ .., _, height, width]) => {
                (Dtype::I64, [tiles, &[height, width]].concat())
            }
            (Companion::PatchPositions, shape) => (Dtype::I64, [&shape[..2], &[2]].concat()),
            (_, shape) => (Dtype::I32, shape[..2].into()),
        };
        Self {
            padding: what.padding(),
            ..Self::new(name, dtype, shape, Content::Companion(what, stack.clone()))
        }
    }

    fn table((name, values): Table) -> Self {
        Self {
            is_of_items: true,
            ..Self::known(name, values)
        }
    }

    fn known(name: &'static str, values: impl Into<Tensor>) -> Self {
        let tensor = values.into();
        Self::new(
            name,
            tensor.dtype(),
            tensor.shape().into(),
            Content::Known(tensor),
        )
    }
}

/// Every tensor of a batch, in order.
pub(super) fn list(
    processor: &Processor,
    rows: &[Row],
    layout: &Layout,
    selection: Selection,
) -> Result<Vec<Output>> {
    let mut outputs = match processor.model.spec.takes_text {
        true => of_tokens(processor, rows, layout, selection),
        false => Vec::new(),
    };
    for modality in &processor.model.modalities {
        let (kind, tensor) = (modality.kind, modality.vision.tensor);
        // Some families put frames among the tiles of images.
        if outputs.iter().all(|output| output.name != tensor) {
            outputs.extend(of_pixels(tensor, rows, layout.is_packed())?);
        }
        let items = Vec::from_iter(rows.iter().flat_map(|row| row.items_of(kind)));
        outputs.extend(tables(&items).into_iter().map(Output::table));
        let subjects = Vec::from_iter(items.iter().map(|it| &it.subject));
        let of_chats = (items.first()).and_then(|it| it.modality.vision.family.of_chats(&subjects));
        outputs.extend(of_chats.map(|(name, values)| Output::known(name, values)));
    }
    Ok(outputs)
}

/// The tensors of the one item of a row.
pub(super) fn of_item(row: &[Row; 1]) -> Result<Vec<Output>> {
    let item = row[0].items().next().expect("the row is an item's");
    let mut outputs = of_pixels(item.modality.vision.tensor, row, false)?;
    outputs.extend(tables(&[item]).into_iter().map(Output::table));
    Ok(outputs)
}

/// The `tensor` of pixels and its companion, if the rows have an item for it.
fn of_pixels(tensor: &'static str, rows: &[Row], is_packed: bool) -> Result<Vec<Output>> {
    let Some(stack) = Stack::new(tensor, rows, is_packed)? else {
        return Ok(Vec::new());
    };
    let companion = stack.modality.vision.companion;
    let companion = companion.map(|(name, what)| Output::companion(name, what, &stack));
    let (dtype, shape) = (stack.pixel_type.dtype(), stack.shape());
    let pixels = Output::new(tensor, dtype, shape, Content::Pixels(stack));
    Ok([pixels].into_iter().chain(companion).collect())
}

/// The small tensors of items that are all of one kind.
fn tables(items: &[&Item]) -> Vec<Table> {
    let Some(vision) = items.first().map(|first| &first.modality.vision) else {
        return Vec::new();
    };
    match &vision.motion {
        None => (vision.family).tables(&Vec::from_iter(
            items.iter().map(|it| (&it.subject, &it.recipe)),
        )),
        Some(motion) => {
            let videos = items.iter().map(|it| (it.take(), &it.recipe));
            motion.timeline.tables(&Vec::from_iter(videos))
        }
    }
}

fn of_tokens(
    processor: &Processor,
    rows: &[Row],
    layout: &Layout,
    selection: Selection,
) -> Vec<Output> {
    let (spec, lines) = (processor.model.spec, layout.shape());
    let per_token = |name, value, padding| {
        let (dtype, axes) = match value {
            PerToken::Position(Positions::Grid) => (Dtype::I64, Some(3)),
            PerToken::FourPositions => (Dtype::I64, Some(4)),
            PerToken::Example => (Dtype::I32, None),
            _ => (Dtype::I64, None),
        };
        let shape = axes.into_iter().chain(lines).collect();
        Output {
            padding,
            ..Output::new(name, dtype, shape, Content::PerToken(value))
        }
    };
    let pad_id = processor.pad_id().map_or(0, i64::from);
    let mut outputs = vec![per_token("input_ids", PerToken::Id, pad_id)];
    match layout.packing {
        None if !selection.attention_mask => {}
        None => outputs.push(per_token("attention_mask", PerToken::One, 0)),
        Some(Packing::Boundaries) => {
            outputs.push(Output::known("cu_seq_lens", boundaries(rows, layout)));
        }
        Some(Packing::Transformers) => {
            // With a cache, a model does not look for examples in `position_ids`.
            outputs.push(Output::known("use_cache", arr0(false)));
            // Convolutions and linear attention go by these alone, and fail without their kernels.
            if !spec.shares_keywords {
                let longest = layout.examples(rows).max().unwrap_or(0) as i64;
                outputs.extend([
                    per_token("seq_idx", PerToken::Example, 0),
                    Output::known("cu_seq_lens_q", boundaries(rows, layout)),
                    Output::known("cu_seq_lens_k", boundaries(rows, layout)),
                    Output::known("max_length_q", arr0(longest)),
                    Output::known("max_length_k", arr0(longest)),
                ]);
            }
        }
    }
    if let Some(name) = spec.token_types.filter(|_| selection.token_types) {
        outputs.push(per_token(name, PerToken::Kind, 0));
    }
    if selection.labels {
        outputs.push(per_token("labels", PerToken::Label, IGNORED));
    }
    if selection.assistant_masks {
        outputs.push(per_token("assistant_masks", PerToken::IsLearnt, 0));
    }
    if processor.options().positions || layout.is_packed() {
        let positions = match (spec.positions, layout.packing) {
            (Positions::Grid, Some(Packing::Transformers)) => PerToken::FourPositions,
            (positions, _) => PerToken::Position(positions),
        };
        outputs.push(per_token("position_ids", positions, 0));
        if spec.positions == Positions::Grid && !layout.is_packed() {
            let deltas = Array1::from_iter(rows.iter().map(super::positions::grid_delta));
            outputs.push(Output::known("rope_deltas", deltas.insert_axis(Axis(1))));
        }
    }
    outputs
}

fn boundaries(rows: &[Row], layout: &Layout) -> Array1<i32> {
    let ends = layout.examples(rows).scan(0, |end, length| {
        *end += length;
        Some(*end as i32)
    });
    [0].into_iter().chain(ends).collect()
}

//! Plans: every id, span, shape and byte count of a batch, worked out without a pixel.

mod budget;
mod image;
mod notice;
mod row;
mod stack;

use encoding_core::Side;

pub(crate) use self::stack::Stack;
pub use self::{image::PlannedImage, notice::Notice, row::Row};
use crate::{
    Processor,
    error::{Error, Result},
};

/// A batch before its pixels. [`Plan::encode`] then writes exactly what is planned here.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) processor: Processor,
    rows: Vec<Row>,
    pub(crate) packed: bool,
    /// The length of a line of `input_ids`, padding included.
    pub(crate) width: usize,
    pub(crate) stack: Option<Stack>,
}

impl Plan {
    pub(crate) fn new(processor: &Processor, rows: Vec<Row>) -> Result<Self> {
        Self::arrange(processor.clone(), rows, false)
    }

    /// The same examples end to end in one line, for attention kernels that take boundaries.
    ///
    /// `position_ids` start again at each example, `cu_seq_lens` gives the boundaries in place of
    /// `attention_mask`, and an example's first label is -100, so that none is predicted from the
    /// example before.
    pub fn pack(self) -> Result<Self> {
        Self::arrange(self.processor, self.rows, true)
    }

    fn arrange(processor: Processor, rows: Vec<Row>, packed: bool) -> Result<Self> {
        let (options, model) = (processor.options(), &processor.model);
        let lengths = rows.iter().map(Row::len);
        let longest = lengths
            .clone()
            .max()
            .ok_or_else(|| Error::request("the batch", "has no requests"))?;
        let width = if packed {
            lengths.clone().sum()
        } else {
            let multiple = options
                .pad_to_multiple_of
                .or(model.saved_multiple.filter(|_| rows.len() > 1));
            let least = longest.max(options.pad_to.unwrap_or(0));
            least
                .checked_next_multiple_of(multiple.map_or(1, usize::from))
                .unwrap_or(usize::MAX)
        };
        if !packed && lengths.min() < Some(width) && model.tokenizer.named_id("pad_token").is_none()
        {
            let path = model.folder.join("tokenizer_config.json");
            return Err(Error::Setting {
                path,
                key: "pad_token".into(),
                problem: "is needed to pad rows".into(),
            });
        }
        let stack = Stack::new(model.vision.stacking, &rows, packed);
        let plan = Self {
            processor,
            rows,
            packed,
            width,
            stack,
        };
        plan.processor
            .options()
            .limits
            .check_output(plan.output_bytes())?;
        Ok(plan)
    }

    /// The rows, one for each request.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The images of all rows, in order.
    pub fn images(&self) -> impl Iterator<Item = &PlannedImage> {
        self.rows.iter().flat_map(Row::images)
    }

    /// The shape of `input_ids`, padding included.
    pub fn token_shape(&self) -> [usize; 2] {
        [if self.packed { 1 } else { self.rows.len() }, self.width]
    }

    /// The shape of `pixel_values`, if there are images.
    pub fn pixel_shape(&self) -> Option<Vec<usize>> {
        self.stack.as_ref().map(Stack::shape)
    }

    /// The index in its line of `input_ids` at which a row starts, which its spans count from.
    pub fn offset(&self, row: usize) -> usize {
        match (self.packed, self.padding_side()) {
            (true, _) => self.rows.iter().take(row).map(Row::len).sum(),
            (false, Side::Left) => self.rows.get(row).map_or(0, |row| self.width - row.len()),
            (false, Side::Right) => 0,
        }
    }

    /// The bytes of all tensors that have a value for each token or pixel.
    pub fn output_bytes(&self) -> u64 {
        let (options, model) = (self.processor.options(), &self.processor.model);
        let axes = if model.spec.has_grid_positions { 3 } else { 1 };
        let per_token = 1
            + u64::from(!self.packed)
            + u64::from(model.spec.has_grid_positions)
            + u64::from(options.labels)
            + axes * u64::from(options.positions || self.packed);
        let [lines, width] = self.token_shape();
        let tokens = (lines as u64)
            .saturating_mul(width as u64)
            .saturating_mul(per_token * 8);
        let values = self.stack.as_ref().map_or(0, Stack::values);
        let mask = if model.vision.stacking.has_mask() {
            (values / 3).saturating_mul(8)
        } else {
            0
        };
        tokens
            .saturating_add(values.saturating_mul(self.processor.pixel_type().bytes()))
            .saturating_add(mask)
    }

    pub(crate) fn padding_side(&self) -> Side {
        self.processor
            .options()
            .padding_side
            .unwrap_or(self.processor.tokenizer().padding_side())
    }
}

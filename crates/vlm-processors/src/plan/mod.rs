//! Plans: every id, span, shape and byte count of a batch, worked out without a pixel.

mod budget;
mod call;
mod draft;
mod dropping;
mod image;
mod item;
mod key;
mod layout;
mod output;
mod placement;
pub(crate) mod positions;
mod prompts;
mod report;
mod row;
mod sampling;
mod stack;
mod video;

use pixel_ops::threads;

pub use self::{
    call::{Call, Padding},
    image::PlannedImage,
    key::Key,
    layout::Packing,
    output::Output,
    report::report,
    row::Row,
    video::PlannedVideo,
};
pub(crate) use self::{
    item::Item,
    output::{Content, IGNORED, OF_TOKENS, PerToken},
    stack::Stack,
};
use self::{
    layout::{Arrangement, Layout},
    output::Selection,
};
use crate::{
    ImagePart, ImageSource, Processor, Request,
    error::{Error, Result},
    family::Kind,
    reader::{Images, Videos},
};

/// A batch before its pixels. [`Plan::encode`] then writes exactly what is planned here.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) processor: Processor,
    rows: Vec<Row>,
    pub(crate) layout: Layout,
    outputs: Vec<Output>,
}

impl Processor {
    /// Everything about the tensors for `requests` but the pixels, from the images' headers and
    /// the videos' packets alone.
    pub fn plan(&self, requests: &[Request]) -> Result<Plan> {
        Plan::usual(
            self,
            self.rows(requests, self.model.spec.calls.add_special_tokens)?,
            Arrangement::Padded,
        )
    }

    /// Plans finished prompts, in which every special token counts.
    ///
    /// The placeholders take the images in order, whichever prompt they are in. The images come in
    /// groups because LLaVA-OneVision tiles only one that is alone in its group.
    pub fn plan_prompts(
        &self,
        prompts: &[&str],
        images: &[Vec<ImagePart>],
        add_special_tokens: bool,
    ) -> Result<Plan> {
        let rows = Row::of_prompts(
            self,
            prompts,
            images,
            &Videos::default(),
            add_special_tokens,
        )?;
        Plan::usual(self, rows, Arrangement::Padded)
    }

    /// Plans images without text, as an image encoder takes them. The plan has no tensor of tokens.
    ///
    /// A model of chats takes them as the images of one chat.
    pub fn plan_images(&self, images: impl IntoIterator<Item: Into<ImageSource>>) -> Result<Plan> {
        let group = Vec::from_iter(images.into_iter().map(ImagePart::new));
        let groups = Vec::from_iter((!group.is_empty()).then_some(group));
        let is_nested = true;
        self.plan_without_tokens(&Images { groups, is_nested }, &Videos::default())
    }

    fn rows(&self, requests: &[Request], add_special_tokens: bool) -> Result<Vec<Row>> {
        let plan = |(index, request)| {
            let row = (self.cancel).guard(|| Row::of_chat(self, request, add_special_tokens));
            row.map_err(|error| error.in_batch(index, requests.len()))
        };
        threads::try_map(requests.iter().enumerate(), self.threads(), plan)
    }
}

impl Plan {
    /// The same examples end to end in one line, for attention kernels that take boundaries.
    ///
    /// `position_ids` start again at each example, `cu_seq_lens` gives the boundaries in place of
    /// `attention_mask`, and an example's first label is -100, so that none is predicted from the
    /// example before. [`Options::pad_to_multiple_of`](crate::Options::pad_to_multiple_of) adds
    /// padding at the end, as one more example.
    pub fn pack(self) -> Result<Self> {
        self.pack_as(Packing::Boundaries)
    }

    /// As [`Self::pack`], with the boundaries in this form.
    pub fn pack_as(self, packing: Packing) -> Result<Self> {
        Self::of_rows(&self.processor, self.rows, Some(packing))
    }

    pub(crate) fn of_rows(
        processor: &Processor,
        rows: Vec<Row>,
        packing: Option<Packing>,
    ) -> Result<Self> {
        // transformers 5.27 looks the items' places up by position, which starts again in each
        // example. So every example gets the mask of the first, and text sees the tokens after it.
        let needs_mask = processor.model.looks_ahead && rows.iter().any(Row::has_items);
        if packing == Some(Packing::Transformers) && rows.len() > 1 && needs_mask {
            return Err(Error::Option {
                name: "pack",
                problem: format!(
                    "cannot take images or videos for {}, whose mask transformers gets wrong in a packed line; pad the batch",
                    processor.family()
                ),
            });
        }
        let arrangement = packing.map_or(Arrangement::Padded, Arrangement::Packed);
        Self::usual(processor, rows, arrangement)
    }

    /// The plan of an item's own tensors.
    pub(crate) fn of_item(processor: Processor, item: &Item) -> Result<Self> {
        let rows = [Row::of_item(item)];
        Ok(Self {
            layout: Layout::new(&processor, &rows, Arrangement::AtLeast(None)),
            outputs: output::of_item(&rows)?,
            rows: rows.into(),
            processor,
        })
    }

    fn usual(processor: &Processor, rows: Vec<Row>, arrangement: Arrangement) -> Result<Self> {
        Self::new(processor, rows, arrangement, Selection::usual(processor))
    }

    fn new(
        processor: &Processor,
        rows: Vec<Row>,
        arrangement: Arrangement,
        selection: Selection,
    ) -> Result<Self> {
        if rows.is_empty() {
            return Err(Error::request("the batch", "has no requests"));
        }
        let layout = Layout::new(processor, &rows, arrangement);
        let plan = Self {
            processor: processor.clone(),
            outputs: output::list(processor, &rows, &layout, selection)?,
            rows,
            layout,
        };
        // Several rows may yet be packed, which takes no padding.
        if plan.rows.len() == 1 {
            plan.check_pad_token()?;
        }
        (processor.options().limits).check_output(plan.output_bytes())?;
        Ok(plan)
    }

    pub(crate) fn check_pad_token(&self) -> Result<()> {
        let is_padded = !self.rows.iter().map(Row::len).eq(self.lengths());
        match is_padded && self.processor.pad_id().is_none() {
            true => Err(self.processor.model.no_pad_token()),
            false => Ok(()),
        }
    }

    /// The rows, one for each request.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The images of all rows, in order.
    pub fn images(&self) -> impl Iterator<Item = &PlannedImage> {
        self.rows.iter().flat_map(Row::images)
    }

    /// The videos of all rows, in order.
    pub fn videos(&self) -> impl Iterator<Item = &PlannedVideo> {
        self.rows.iter().flat_map(Row::videos)
    }

    /// The tensors that [`Self::encode`] gives, in its order.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    /// The shape of `input_ids`, padding included.
    pub fn token_shape(&self) -> [usize; 2] {
        self.layout.shape()
    }

    /// The shape of `pixel_values`, if the batch has that tensor.
    pub fn pixel_shape(&self) -> Option<Vec<usize>> {
        self.pixels().map(|(output, _)| output.shape().into())
    }

    /// The index in its line of `input_ids` at which a row starts, which its spans count from.
    pub fn offset(&self, row: usize) -> usize {
        let earlier = if self.layout.is_one_line() { row } else { 0 };
        let lead = self.rows.get(row).map(|own| self.layout.lead(row, own));
        self.lengths().take(earlier).chain(lead).sum()
    }

    /// The length of each row with its padding.
    #[doc(hidden)]
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        self.layout.lengths.iter().copied()
    }

    /// The bytes of all tensors that have a value for each token or pixel.
    pub fn output_bytes(&self) -> u64 {
        let large = (self.outputs.iter()).filter(|it| !matches!(it.content, Content::Known(_)));
        large.map(Output::bytes).fold(0, u64::saturating_add)
    }

    /// The output that holds the pixels of images, which some families put frames in too.
    pub(crate) fn pixels(&self) -> Option<(&Output, &Stack)> {
        let name = self.processor.model.modality(Kind::Image)?.vision.tensor;
        self.outputs
            .iter()
            .find_map(|output| match &output.content {
                Content::Pixels(stack) if output.name() == name => Some((output, stack)),
                _ => None,
            })
    }
}

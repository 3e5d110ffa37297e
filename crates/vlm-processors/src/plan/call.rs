//! The keywords of a call to one of transformers' processors, and the form that they give rows.

use std::num::NonZeroUsize;

use encoding_core::Side;

use super::{
    Plan, Row,
    layout::{Arrangement, rounded_up},
    output::Selection,
};
use crate::{
    Part, Processor, Request,
    error::{Error, Result},
    reader::{Images, Videos},
};

/// transformers' `padding`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Padding {
    /// `False`.
    No,
    /// `"do_not_pad"`, beside which a `max_length` does not ask for truncation.
    Off,
    /// `True` or `"longest"`.
    Longest,
    /// `"max_length"`.
    MaxLength,
}

/// The keywords as they were given, and what the tokenizer says where they are silent.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// `padding`, if it is given.
    pub padding: Option<Padding>,
    /// Whether `truncation` asks for any, if it is given.
    pub truncation: Option<bool>,
    /// `max_length`.
    pub max_length: Option<usize>,
    /// The tokenizer's `model_max_length`.
    pub model_max_length: Option<usize>,
    /// The tokenizer's `truncation_side`.
    pub truncation_side: Side,
    /// `add_special_tokens`, if it is given.
    pub add_special_tokens: Option<bool>,
    /// Whether the rows must make one tensor, and not lists.
    pub return_tensors: bool,
    /// `return_attention_mask`.
    pub return_attention_mask: bool,
    /// `return_mm_token_type_ids`.
    pub return_mm_token_type_ids: Option<bool>,
    /// `return_assistant_tokens_mask`.
    pub return_assistant_tokens_mask: bool,
}

impl Call {
    /// As [`Processor::plan`]. Rows that stay unequal in length lie end to end in one line.
    pub fn plan(&self, processor: &Processor, requests: &[Request]) -> Result<Plan> {
        let mut options = processor.options().clone();
        options.labels |= self.return_assistant_tokens_mask;
        let labelling = processor.with_options(options)?;
        let rows = labelling.rows(requests, self.frames(processor))?;
        self.arrange(&labelling, rows, processor.options().labels)
    }

    /// As [`Processor::plan_prompts`].
    pub fn plan_prompts(
        &self,
        processor: &Processor,
        prompts: &[&str],
        (images, videos): (&Images, &Videos),
    ) -> Result<Plan> {
        let rows = Row::of_prompts(
            processor,
            prompts,
            &images.groups,
            videos,
            self.frames(processor),
        )?;
        self.arrange(processor, rows, false)
    }

    /// Images and videos without text. Each inner list of images stands for one prompt.
    pub fn plan_items(
        &self,
        processor: &Processor,
        (images, videos): (&Images, &Videos),
    ) -> Result<Plan> {
        if !processor.model.spec.calls.write_prompts {
            return processor.plan_without_tokens(images, videos);
        }
        let prompts = prompts_for(processor, images, videos)?;
        self.plan_prompts(
            processor,
            &Vec::from_iter(prompts.iter().map(String::as_str)),
            (images, videos),
        )
    }

    /// Whether transformers' processor for this model gives torch tensors unasked.
    pub fn returns_torch(processor: &Processor) -> bool {
        processor.model.spec.calls.return_torch
    }

    /// The length that a tokenizer cuts a text to, if any.
    pub fn truncates_to(&self) -> Option<usize> {
        // A `max_length` that is not for padding is for truncation.
        let pads = self.padding.is_some_and(|it| it != Padding::No);
        let truncates = (self.truncation).unwrap_or(self.max_length.is_some() && !pads);
        self.max_length
            .or(self.model_max_length)
            .filter(|_| truncates)
    }

    /// The length that a tokenizer pads texts to, of which the `longest` has so many tokens.
    pub fn pads_to(&self, longest: usize, multiple: Option<NonZeroUsize>) -> Option<usize> {
        let least = match self.padding? {
            Padding::Longest => longest,
            Padding::MaxLength => self.max_length.or(self.model_max_length)?,
            Padding::No | Padding::Off => return None,
        };
        Some(rounded_up(least, multiple))
    }

    fn frames(&self, processor: &Processor) -> bool {
        (self.add_special_tokens).unwrap_or(processor.model.spec.calls.add_special_tokens)
    }

    fn arrange(&self, processor: &Processor, mut rows: Vec<Row>, labels: bool) -> Result<Plan> {
        if self.return_mm_token_type_ids == Some(true) && processor.model.spec.token_types.is_none()
        {
            return Err(Error::Option {
                name: "return_mm_token_type_ids",
                problem: "applies only to models that take such a tensor".into(),
            });
        }
        let usual = if processor.model.spec.calls.pad {
            Padding::Longest
        } else {
            Padding::No
        };
        let padding = self.padding.unwrap_or(usual);
        let decided = Self {
            padding: Some(padding),
            ..*self
        };
        let (max_length, count) = (self.max_length.or(self.model_max_length), rows.len());
        if let Some(max_length) = decided.truncates_to() {
            for (index, row) in rows.iter_mut().enumerate() {
                let cut = row.truncate(processor, max_length, self.truncation_side);
                cut.map_err(|error| error.in_batch(index, count))?;
            }
        }
        let arrangement = match padding {
            Padding::Longest => Arrangement::Padded,
            Padding::MaxLength => Arrangement::AtLeast(max_length),
            Padding::No | Padding::Off => Arrangement::AtLeast(None),
        };
        let selection = Selection {
            attention_mask: self.return_attention_mask,
            token_types: self.return_mm_token_type_ids != Some(false),
            labels,
            assistant_masks: self.return_assistant_tokens_mask,
        };
        let plan = Plan::new(processor, rows, arrangement, selection)?;
        match (plan.lengths().min(), plan.lengths().max()) {
            (Some(least), Some(most)) if least < most && self.return_tensors => {
                Err(Error::Option {
                    name: "rows",
                    problem: format!(
                        "of {least} to {most} tokens do not make one tensor; pass padding=True"
                    ),
                })
            }
            _ => Ok(plan),
        }
    }
}

impl Processor {
    pub(super) fn plan_without_tokens(&self, images: &Images, videos: &Videos) -> Result<Plan> {
        let prompts = prompts_for(self, images, videos)?;
        if !self.model.spec.takes_text {
            let parts = images.groups.iter().flatten().cloned().map(Part::Image);
            return self.plan(&[Request::user(parts)]);
        }
        let prompts: Vec<_> = prompts.iter().map(String::as_str).collect();
        let rows = Row::of_prompts(self, &prompts, &images.groups, videos, true)?;
        let mut plan = Plan::usual(self, rows, Arrangement::AtLeast(None))?;
        plan.outputs.retain(|output| !output.is_per_token());
        Ok(plan)
    }
}

/// Prompts of nothing but placeholders.
fn prompts_for(processor: &Processor, images: &Images, videos: &Videos) -> Result<Vec<String>> {
    let counts = match &images.groups[..] {
        [] if !videos.0.is_empty() => Vec::new(),
        [] => return Err(Error::request("neither text nor images", "were given")),
        groups if images.is_nested => groups.iter().map(Vec::len).collect(),
        groups => vec![groups.len()],
    };
    let prompt = |count| vec![processor.image_token(); count].join(" ");
    let video = |_| {
        Ok(processor
            .for_videos(|| "videos[0]".into())?
            .1
            .placeholder
            .clone())
    };
    (counts.into_iter().map(prompt).map(Ok))
        .chain(videos.0.iter().map(video))
        .collect()
}

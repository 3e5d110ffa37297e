//! A row's tokens, read back from its tensors.

use std::ops::Range;

use encoding_core::Batch;

use crate::{
    Processor, Row,
    error::{Error, Result},
    family::{Kind, Positions},
    plan::{IGNORED, positions},
};

/// What a planned row knows from its items.
#[derive(Clone, Debug)]
pub(crate) struct Stored {
    pub kinds: Vec<i64>,
    /// Empty unless positions on three axes are wanted.
    pub grid: Vec<[i64; 3]>,
}

pub(super) fn read(processor: &Processor, tensors: &Batch, needs_positions: bool) -> Result<Row> {
    let (options, spec) = (processor.options(), processor.model.spec);
    let line = Line::of(tensors)?;
    let id = |id: i64| u32::try_from(id).map_err(|_| Error::request("input_ids", "must be ids"));
    let ids = line.values("input_ids", 1)?;
    let ids = ids.into_iter().map(id).collect::<Result<Vec<_>>>()?;
    if let Some(budget) = options.max_tokens.filter(|&budget| ids.len() > budget) {
        return Err(Error::OverBudget {
            tokens: ids.len() as u64,
            budget,
            remedy: None,
        });
    }
    let kinds = spec.token_types.map(|name| line.values(name, 1));
    let stored = Stored {
        kinds: kinds.transpose()?.unwrap_or_default(),
        grid: match needs_positions && spec.positions == Positions::Grid {
            true => line.grid(processor, &ids)?,
            false => Vec::new(),
        },
    };
    let learnt = options.labels.then(|| line.learnt(&ids)).transpose()?;
    Ok(Row::of_tensors(ids, learnt.unwrap_or_default(), stored))
}

struct Line<'a> {
    tensors: &'a Batch,
    width: usize,
    /// What is not padding.
    own: Range<usize>,
}

impl<'a> Line<'a> {
    fn of(tensors: &'a Batch) -> Result<Self> {
        let shape = tensors.get("input_ids").map(|ids| ids.shape());
        let width = shape.and_then(<[_]>::last).copied().unwrap_or(0);
        let whole = Self {
            tensors,
            width,
            own: 0..width,
        };
        let mask = whole.values("attention_mask", 1)?;
        let start = mask.iter().take_while(|&&it| it == 0).count();
        let end = start + mask[start..].iter().take_while(|&&it| it != 0).count();
        match start < end && mask[end..].iter().all(|&it| it == 0) {
            true => Ok(Self {
                own: start..end,
                ..whole
            }),
            false => Err(Error::request("attention_mask", "must be one run of ones")),
        }
    }

    /// The values of a tensor with so many `axes` for each token, one axis after another.
    fn values(&self, name: &str, axes: usize) -> Result<Vec<i64>> {
        let Some(tensor) = self.tensors.get(name) else {
            return Err(Error::request(name, "is missing from an encoded row"));
        };
        let is_one_line = tensor.shape().ends_with(&[1, self.width]);
        match tensor.view::<i64>() {
            Some(all) if is_one_line && all.len() == axes * self.width => {
                let all = all.iter().copied().enumerate();
                let own = all.filter(|(at, _)| self.own.contains(&(at % self.width)));
                Ok(own.map(|(_, value)| value).collect())
            }
            _ => Err(Error::request(
                name,
                format!(
                    "is {} {:?}, and not what one row of {} tokens is encoded to",
                    tensor.dtype(),
                    tensor.shape(),
                    self.width
                ),
            )),
        }
    }

    fn learnt(&self, ids: &[u32]) -> Result<Vec<bool>> {
        if self.tensors.get("labels").is_none() {
            let problem = "is missing: encode the rows with labels";
            return Err(Error::request("labels", problem));
        }
        let is_learnt = |(label, &id): (i64, &u32)| match label {
            IGNORED => Ok(false),
            _ if label == i64::from(id) => Ok(true),
            _ => Err(Error::request(
                "labels",
                "must be -100 or the token's own id",
            )),
        };
        let labels = self.values("labels", 1)?.into_iter();
        labels.zip(ids).map(is_learnt).collect()
    }

    /// The tensors tell how an image spreads, but not how fast a video's time runs.
    fn grid(&self, processor: &Processor, ids: &[u32]) -> Result<Vec<[i64; 3]>> {
        if self.tensors.get("position_ids").is_some() {
            let axes = self.values("position_ids", 3)?;
            let place = |at| [0, 1, 2].map(|axis| axes[axis * ids.len() + at]);
            return Ok((0..ids.len()).map(place).collect());
        } else if self.tensors.get("video_grid_thw").is_some() {
            let problem = "is missing from a row with a video: encode the rows with positions";
            return Err(Error::request("position_ids", problem));
        }
        let patches = self.tensors.array::<i64>("image_grid_thw");
        let patches = Vec::from_iter(patches.iter().flatten().copied());
        let images = processor.model.modality(Kind::Image);
        positions::of_images(ids, images.and_then(|it| it.fill_id), patches.as_chunks().0)
            .ok_or_else(|| Error::request("image_grid_thw", "disagrees with input_ids"))
    }
}

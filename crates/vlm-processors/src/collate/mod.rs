//! Makes one batch of rows that were encoded one by one, such as those of a stored dataset.

mod join;
mod tokens;

use encoding_core::Batch;

use self::join::{Axis, join};
pub(crate) use self::tokens::Stored;
use crate::{
    Packing, Plan, Processor,
    error::{Error, Result},
    family::Stacking,
    plan::OF_TOKENS,
};

impl Processor {
    /// The batch that [`Self::encode`] gives for several requests, or with a `packing` that of
    /// [`Plan::pack_as`], from the tensors that it gave for each alone.
    ///
    /// The options that choose and pad the tensors of tokens apply. Ids and pixels stay as they
    /// are, so a row that is over `max_tokens` or of another `dtype` is refused.
    pub fn collate(&self, rows: &[Batch], packing: Option<Packing>) -> Result<Batch> {
        self.model.require_text("a row of tokens")?;
        let needs_positions = self.options().positions || packing.is_some();
        let read = |(index, tensors)| {
            let row = tokens::read(self, tensors, needs_positions);
            row.map_err(|error| error.in_batch(index, rows.len()))
        };
        let tokens = rows.iter().enumerate().map(read).collect::<Result<_>>()?;
        let mut batch = Plan::of_rows(self, tokens, packing)?.encode()?;
        for (name, _) in rows.iter().flatten() {
            if batch.get(name).is_none() && !self.is_of_tokens(name) {
                let parts = Vec::from_iter(rows.iter().map(|row| row.get(name)));
                let joined = join(&parts, self.axis_of(name, packing.is_some()), name)?;
                self.check_pixel_type(name, joined.dtype())?;
                batch.insert(name, joined);
            }
        }
        Ok(batch)
    }

    fn is_of_tokens(&self, name: &str) -> bool {
        OF_TOKENS.contains(&name) || self.model.spec.token_types == Some(name)
    }

    /// How the tensors of this name go together: as the items of a stack do, or else as the
    /// entries of a table.
    fn axis_of(&self, name: &str, is_packed: bool) -> Axis {
        let of_vision = |vision: &crate::family::Vision| {
            let companion = vision.companion.filter(|it| it.0 == name);
            let padding = companion.map(|(_, what)| what.padding());
            Some((
                vision.stacking,
                padding.or((vision.tensor == name).then_some(0))?,
            ))
        };
        let mut modalities = self.model.modalities.iter();
        match modalities.find_map(|it| of_vision(&it.vision)) {
            Some((Stacking::ByRow, _)) if is_packed => Axis::Exact(1),
            Some((Stacking::ByRow, padding)) => Axis::Rows(padding),
            Some((Stacking::ByImage | Stacking::ByPiece | Stacking::TopLeft, padding)) => {
                Axis::Padded(padding)
            }
            Some((Stacking::SideBySide, _)) => Axis::Exact(3),
            Some((Stacking::Flat | Stacking::ByEqualItem, _)) | None => Axis::Exact(0),
        }
    }

    fn check_pixel_type(&self, name: &str, found: encoding_core::Dtype) -> Result<()> {
        let is_pixels = (self.model.modalities.iter()).any(|it| it.vision.tensor == name);
        match self.options().dtype {
            Some(wanted) if is_pixels && wanted.dtype() != found => Err(Error::Option {
                name: "dtype",
                problem: format!("is {wanted}, but {name} was encoded as {found}"),
            }),
            _ => Ok(()),
        }
    }
}

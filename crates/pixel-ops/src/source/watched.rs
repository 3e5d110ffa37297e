//! A source that can be stopped from outside.

use super::{Cost, Reader, Stream};
use crate::{Error, Size};

pub(super) struct Watched<'a, F> {
    pub inner: Box<dyn Stream + 'a>,
    pub must_stop: F,
}

impl<F: Fn() -> bool + Sync> Stream for Watched<'_, F> {
    fn size(&self) -> Size {
        self.inner.size()
    }

    fn cost(&self) -> Cost {
        self.inner.cost()
    }

    fn reader(&self, first_row: usize) -> Result<Box<dyn Reader + '_>, Error> {
        self.inner.reader(first_row)
    }

    fn whole(&self) -> Option<&[u8]> {
        self.inner.whole()
    }

    fn must_stop(&self) -> bool {
        (self.must_stop)()
    }
}

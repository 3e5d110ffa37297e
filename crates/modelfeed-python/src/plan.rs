//! A batch before its pixels.

use modelfeed::vision::{Output, PlannedImage, Row, geometry::Size};
use pyo3::{prelude::*, types::PyDict};

use crate::{error::of_vision, tensors};

/// Everything about a batch but its pixels.
#[pyclass(frozen, module = "modelfeed._native")]
pub(crate) struct Plan(pub modelfeed::Plan);

/// The fields of `modelfeed.PlannedImage`, as a dict.
#[derive(IntoPyObject)]
struct ImageFields<'a> {
    name: &'a str,
    width: u32,
    height: u32,
    start: usize,
    end: usize,
    tokens: u64,
    resized: (u32, u32),
    grid: (u32, u32),
    bytes: u64,
}

#[pymethods]
impl Plan {
    /// The length of each row without padding.
    fn tokens(&self) -> Vec<usize> {
        self.0.rows().iter().map(Row::len).collect()
    }

    /// The length of each row with its padding.
    fn lengths(&self) -> Vec<usize> {
        self.0.lengths().collect()
    }

    /// The names of the tensors that have a value for each token.
    fn per_token(&self) -> Vec<&str> {
        let outputs = self.0.outputs().iter();
        outputs
            .filter(|it| it.is_per_token())
            .map(Output::name)
            .collect()
    }

    /// The images of each row.
    fn images(&self) -> Vec<Vec<ImageFields<'_>>> {
        let rows = self.0.rows().iter();
        rows.map(|row| row.images().iter().map(fields).collect())
            .collect()
    }

    /// The notices of each row.
    fn notices(&self) -> Vec<Vec<String>> {
        let rows = self.0.rows().iter();
        rows.map(|row| row.notices().iter().map(ToString::to_string).collect())
            .collect()
    }

    fn encode<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        tensors::into_dict(py, py.detach(|| self.0.encode()).map_err(of_vision)?)
    }
}

fn fields(image: &PlannedImage) -> ImageFields<'_> {
    let pair = |size: Size| (size.width, size.height);
    ImageFields {
        name: image.name(),
        width: image.size().width,
        height: image.size().height,
        start: image.span().start,
        end: image.span().end,
        tokens: image.tokens(),
        resized: pair(image.resized()),
        grid: pair(image.grid()),
        bytes: image.pixel_bytes(),
    }
}

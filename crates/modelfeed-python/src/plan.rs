//! A batch before its pixels.

use modelfeed::vision::{Output, PlannedVideo, Row};
use pyo3::{prelude::*, types::PyDict};

use crate::{error::of_vision, tensors};

/// Everything about a batch but its pixels.
#[pyclass(frozen, module = "modelfeed._native")]
pub(crate) struct Plan(pub modelfeed::Plan);

/// What `modelfeed.PlannedImage` and `modelfeed.PlannedVideo` have in common, as a dict.
#[derive(IntoPyObject)]
struct Fields<'a> {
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

/// The rest of `modelfeed.PlannedVideo`.
#[derive(IntoPyObject)]
struct VideoFields {
    frame_count: usize,
    fps: f64,
    frames: Vec<usize>,
    times: Vec<f64>,
}

macro_rules! fields {
    ($item:expr) => {
        Fields {
            name: $item.name(),
            width: $item.size().width,
            height: $item.size().height,
            start: $item.span().start,
            end: $item.span().end,
            tokens: $item.tokens(),
            resized: ($item.resized().width, $item.resized().height),
            grid: ($item.grid().width, $item.grid().height),
            bytes: $item.pixel_bytes(),
        }
    };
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

    /// The name of each tensor, with its type as `Dtype` spells it.
    fn outputs(&self) -> Vec<(&str, String)> {
        let outputs = self.0.outputs().iter();
        outputs
            .map(|it| (it.name(), it.dtype().to_string()))
            .collect()
    }

    /// Decodes the images and the chosen frames, and keeps nothing.
    fn check_images(&self, py: Python) -> PyResult<()> {
        py.detach(|| self.0.check_images()).map_err(of_vision)
    }

    /// The images of each row.
    fn images(&self) -> Vec<Vec<Fields<'_>>> {
        let rows = self.0.rows().iter();
        rows.map(|row| row.images().iter().map(|it| fields!(it)).collect())
            .collect()
    }

    /// The videos of each row.
    fn videos(&self) -> Vec<Vec<(Fields<'_>, VideoFields)>> {
        let rows = self.0.rows().iter();
        rows.map(|row| row.videos().iter().map(video_fields).collect())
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

fn video_fields(video: &PlannedVideo) -> (Fields<'_>, VideoFields) {
    let (frames, times) = video.frames().unzip();
    let own = VideoFields {
        frame_count: video.frame_count(),
        fps: video.fps(),
        frames,
        times,
    };
    (fields!(video), own)
}

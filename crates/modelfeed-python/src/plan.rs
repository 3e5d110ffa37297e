//! A batch before its pixels.

use std::sync::Arc;

use modelfeed::vision::{
    Error, Output, PlannedImage, PlannedVideo, Row,
    bindings::{Effort, Interrupt},
};
use pyo3::{exceptions::PyIndexError, prelude::*, types::PyDict};

use crate::{error::of_vision, signals::run_until, tensors};

/// Everything about a batch but its pixels.
#[pyclass(frozen, module = "modelfeed._native")]
pub(crate) struct Plan(pub Arc<modelfeed::Plan>, pub Interrupt);

/// What `modelfeed.PlannedImage` and `modelfeed.PlannedVideo` have in common, as a dict.
#[derive(IntoPyObject)]
struct Fields {
    name: String,
    width: u32,
    height: u32,
    start: usize,
    end: usize,
    tokens: u64,
    resized: (u32, u32),
    grid: (u32, u32),
    bytes: u64,
    key: Option<String>,
    offset: usize,
    length: usize,
    embedding_mask: Vec<bool>,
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
            name: $item.name().into(),
            width: $item.size().width,
            height: $item.size().height,
            start: $item.span().start,
            end: $item.span().end,
            tokens: $item.tokens(),
            resized: ($item.resized().width, $item.resized().height),
            grid: ($item.grid().width, $item.grid().height),
            bytes: $item.pixel_bytes(),
            key: $item.key()?.map(|key| key.to_string()),
            offset: $item.offset(),
            length: $item.length(),
            embedding_mask: $item.embedding_mask(),
        }
    };
}

#[pymethods]
impl Plan {
    /// The length of each row without padding.
    fn tokens(&self) -> Vec<usize> {
        self.0.rows().iter().map(Row::len).collect()
    }

    /// The ids of each row without padding.
    fn ids(&self) -> Vec<&[u32]> {
        self.0.rows().iter().map(Row::ids).collect()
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
        self.run(py, Effort::of_plan(&self.0), modelfeed::Plan::check_images)
    }

    /// The images of each row.
    fn images(&self, py: Python) -> PyResult<Vec<Vec<Fields>>> {
        self.of_rows(py, |row| row.images().iter().map(image_fields).collect())
    }

    /// The videos of each row.
    fn videos(&self, py: Python) -> PyResult<Vec<Vec<(Fields, VideoFields)>>> {
        self.of_rows(py, |row| row.videos().iter().map(video_fields).collect())
    }

    /// The notices of each row.
    fn notices(&self) -> Vec<Vec<String>> {
        let rows = self.0.rows().iter();
        rows.map(|row| row.notices().iter().map(ToString::to_string).collect())
            .collect()
    }

    fn encode<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let batch = self.run(py, Effort::of_plan(&self.0), modelfeed::Plan::encode)?;
        tensors::into_dict(py, batch)
    }

    fn encode_tokens<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        tensors::into_dict(py, py.detach(|| self.0.encode_tokens()).map_err(of_vision)?)
    }

    /// The tensors of the image or the video at `index` among those of its kind.
    fn encode_item<'py>(
        &self,
        py: Python<'py>,
        is_video: bool,
        index: usize,
    ) -> PyResult<Bound<'py, PyDict>> {
        let effort = match is_video {
            true => Effort::UNBOUNDED,
            false => (self.0.images().nth(index)).map_or(Effort::UNBOUNDED, Effort::of_image),
        };
        let encoded = self.run(py, effort, move |plan| {
            Option::transpose(match is_video {
                true => plan.videos().nth(index).map(|it| plan.encode_video(it)),
                false => plan.images().nth(index).map(|it| plan.encode_image(it)),
            })
        })?;
        tensors::shared_dict(py, encoded.ok_or_else(|| PyIndexError::new_err(index))?)
    }
}

impl Plan {
    fn run<T: Send + 'static>(
        &self,
        py: Python,
        effort: Effort,
        work: impl FnOnce(&modelfeed::Plan) -> Result<T, Error> + Send + 'static,
    ) -> PyResult<T> {
        let plan = self.0.clone();
        run_until(py, effort, &self.1, move || work(&plan))?.map_err(of_vision)
    }

    /// Keys are hashes of whole files, so this may take long.
    fn of_rows<T: Send + 'static>(
        &self,
        py: Python,
        describe: fn(&Row) -> Result<T, Error>,
    ) -> PyResult<Vec<T>> {
        self.run(py, Effort::of_plan(&self.0), move |plan| {
            let rows = plan.rows();
            let each = |(index, row)| describe(row).map_err(|it| it.in_batch(index, rows.len()));
            rows.iter().enumerate().map(each).collect()
        })
    }
}

fn image_fields(image: &PlannedImage) -> Result<Fields, Error> {
    Ok(fields!(image))
}

fn video_fields(video: &PlannedVideo) -> Result<(Fields, VideoFields), Error> {
    let (frames, times) = video.frames().unzip();
    let own = VideoFields {
        frame_count: video.frame_count(),
        fps: video.fps(),
        frames,
        times,
    };
    Ok((fields!(video), own))
}

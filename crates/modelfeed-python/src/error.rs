//! Refusals as the exceptions of `modelfeed._errors`, with their messages unchanged.

use std::{fmt, fmt::Display, io};

use modelfeed::{
    ErrorKind,
    dataset::{self, RowError},
    text, vision,
};
use pyo3::{PyTypeInfo, exceptions::PyIndexError, import_exception, prelude::*};

use crate::values::shown;

import_exception!(modelfeed._errors, BudgetError);
import_exception!(modelfeed._errors, CancelledError);
import_exception!(modelfeed._errors, Error);
import_exception!(modelfeed._errors, ImageError);
import_exception!(modelfeed._errors, LimitError);
import_exception!(modelfeed._errors, ModelError);
import_exception!(modelfeed._errors, OptionError);
import_exception!(modelfeed._errors, RequestError);
import_exception!(modelfeed._errors, VideoError);

/// An exception of type `E`, with that type's `kind`, that says what `cause` says.
pub(crate) fn refuse<E: PyTypeInfo>(cause: impl Display) -> PyErr {
    PyErr::new::<E, _>(cause.to_string())
}

/// As [`refuse`], with the `kind` and the `limit` that Rust gives.
pub(crate) fn refuse_as<E: PyTypeInfo>(kind: ErrorKind, cause: impl Display) -> PyErr {
    let exception = with(refuse::<E>(cause), "kind", kind.to_string());
    match kind {
        ErrorKind::Limit(name) => with(exception, "limit", name),
        _ => exception,
    }
}

pub(crate) fn of_text(error: text::Error) -> PyErr {
    by_kind(error.kind(), error)
}

pub(crate) fn of_image(error: impl Into<vision::ImageError>) -> PyErr {
    let error = error.into();
    refuse_as::<ImageError>(error.kind(), error)
}

/// The exception also gets the `index` of the request at fault, if there were several.
pub(crate) fn of_vision(error: vision::Error) -> PyErr {
    let own = match &error {
        vision::Error::InBatch { cause, .. } => cause,
        alone => alone,
    };
    let exception = match own {
        vision::Error::Image { cause, .. } => match Raised::behind(cause) {
            Some(raised) => raised.saying(&error),
            None => refuse_as::<ImageError>(error.kind(), &error),
        },
        vision::Error::Video { cause, .. } => of_video(cause, &error),
        // Also a budget that is saved with the model.
        vision::Error::Setting { .. } => refuse_as::<ModelError>(error.kind(), &error),
        _ => by_kind(error.kind(), &error),
    };
    with(exception, "index", error.index())
}

pub(crate) fn of_row(error: RowError) -> PyErr {
    match error {
        RowError::Request(cause) => of_vision(cause),
        other => by_kind(other.kind(), other),
    }
}

pub(crate) fn of_dataset(error: dataset::Error) -> PyErr {
    use dataset::Error::{AllRefused, OutOfRange, Processor, Row};
    let (kind, message) = (error.kind(), error.to_string());
    match error {
        Processor(cause) => of_vision(cause),
        Row { row, .. } | AllRefused { first: row, .. } => {
            with(of_row(row.cause), "args", (message,))
        }
        OutOfRange { .. } => refuse::<PyIndexError>(message),
        // A file is at fault, which is no reason to set one row aside.
        _ => refuse_as::<Error>(kind, message),
    }
}

fn of_video(cause: &vision::VideoError, whole: &vision::Error) -> PyErr {
    let raised = match cause {
        vision::VideoError::Image(cause) => Raised::behind(cause),
        _ => None,
    };
    Python::attach(|py| match (raised, whole.kind()) {
        (Some(Raised(foreign)), _) if !foreign.is_instance_of::<ImageError>(py) => {
            foreign.clone_ref(py)
        }
        // A missing FFmpeg is no reason to set the row aside.
        (_, ErrorKind::System) => refuse_as::<Error>(ErrorKind::System, whole),
        (_, kind) => refuse_as::<VideoError>(kind, whole),
    })
}

fn by_kind(kind: ErrorKind, cause: impl Display) -> PyErr {
    match kind {
        ErrorKind::Model => refuse_as::<ModelError>(kind, cause),
        ErrorKind::Option => refuse_as::<OptionError>(kind, cause),
        ErrorKind::Budget => refuse_as::<BudgetError>(kind, cause),
        ErrorKind::Limit(_) | ErrorKind::System => refuse_as::<LimitError>(kind, cause),
        ErrorKind::Cancelled | ErrorKind::Deadline => refuse_as::<CancelledError>(kind, cause),
        _ => refuse_as::<RequestError>(kind, cause),
    }
}

fn with(exception: PyErr, name: &str, value: impl for<'py> IntoPyObject<'py>) -> PyErr {
    let marked = Python::attach(|py| exception.value(py).setattr(name, value));
    marked.err().unwrap_or(exception)
}

/// What Python raised over an image, on its way through the reader.
#[derive(Debug)]
pub(crate) struct Raised(PyErr);

impl Raised {
    pub fn carry(exception: PyErr) -> vision::ImageError {
        io::Error::other(Self(exception)).into()
    }

    fn behind(error: &vision::ImageError) -> Option<&Self> {
        match error {
            vision::ImageError::Read(cause) => cause.get_ref()?.downcast_ref(),
            _ => None,
        }
    }

    /// The exception again. If it is our own refusal, it now says which image it is about.
    fn saying(&self, message: impl Display) -> PyErr {
        Python::attach(|py| match self.0.clone_ref(py) {
            ours if ours.is_instance_of::<ImageError>(py) => {
                with(ours, "args", (message.to_string(),))
            }
            other => other,
        })
    }
}

impl Display for Raised {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Python::attach(|py| f.write_str(&shown(self.0.value(py).str())))
    }
}

impl std::error::Error for Raised {}

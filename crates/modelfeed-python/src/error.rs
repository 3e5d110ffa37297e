//! Refusals as the exceptions of `modelfeed._errors`, with their messages unchanged.

use std::fmt::Display;

use modelfeed::{text, vision};
use pyo3::{PyTypeInfo, import_exception, prelude::*};

import_exception!(modelfeed._errors, BudgetError);
import_exception!(modelfeed._errors, ImageError);
import_exception!(modelfeed._errors, LimitError);
import_exception!(modelfeed._errors, ModelError);
import_exception!(modelfeed._errors, OptionError);
import_exception!(modelfeed._errors, RequestError);

/// An exception of type `E` that says what `cause` says.
pub(crate) fn refuse<E: PyTypeInfo>(cause: impl Display) -> PyErr {
    PyErr::new::<E, _>(cause.to_string())
}

type Refuse = fn(String) -> PyErr;

pub(crate) fn of_text(error: text::Error) -> PyErr {
    text_class(&error)(error.to_string())
}

/// The exception also gets the `index` of the request at fault, if there were several.
pub(crate) fn of_vision(error: vision::Error) -> PyErr {
    let exception = vision_class(&error)(error.to_string());
    let vision::Error::InBatch { index, .. } = error else {
        return exception;
    };
    let marked = Python::attach(|py| exception.value(py).setattr("index", index));
    marked.err().unwrap_or(exception)
}

fn text_class(error: &text::Error) -> Refuse {
    use text::Error::*;
    match error {
        NotSpecial { .. } | NoImageSlots => refuse::<OptionError>,
        TemplateLimit { .. } => refuse::<LimitError>,
        _ => refuse::<RequestError>,
    }
}

fn vision_class(error: &vision::Error) -> Refuse {
    use vision::Error::*;
    match error {
        InBatch { cause, .. } => vision_class(cause),
        Text(cause) => text_class(cause),
        Setting { .. } | NoTemplate { .. } => refuse::<ModelError>,
        Option { .. } => refuse::<OptionError>,
        Image { .. } => refuse::<ImageError>,
        OverBudget { .. } => refuse::<BudgetError>,
        Limit { .. } | OutOfMemory { .. } => refuse::<LimitError>,
        _ => refuse::<RequestError>,
    }
}
